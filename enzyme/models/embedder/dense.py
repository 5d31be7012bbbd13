"""The linear layers that some sentence models apply after pooling, and that their ONNX files leave out."""

import json
from collections.abc import Callable, Mapping

import numpy as np

from enzyme.errors import EnzymeError
from enzyme.models.embedder.base import Floats
from enzyme.models.embedder.identity import DENSE_FILE

Layer = Callable[[Floats], Floats]

_ACTIVATIONS: dict[str, Layer] = {"Identity": lambda x: x, "Tanh": np.tanh, "ReLU": lambda x: x.clip(0)}


def dense_layers(files: Mapping[str, bytes], model: str) -> list[Layer]:
    """In order: their folders are numbered, as in 2_Dense."""
    folders = {name.partition("/")[0] for name in files if DENSE_FILE.fullmatch(name)}
    return [_layer(files, folder, model) for folder in sorted(folders, key=lambda it: int(it.partition("_")[0]))]


def _layer(files: Mapping[str, bytes], folder: str, model: str) -> Layer:
    from safetensors import SafetensorError
    from safetensors.numpy import load

    try:
        config = json.loads(files[f"{folder}/config.json"])
        activate = _ACTIVATIONS[config["activation_function"].rpartition(".")[2]]
        tensors = load(files[f"{folder}/model.safetensors"])
        weight, bias = tensors["linear.weight"], tensors.get("linear.bias", 0)
    except (KeyError, ValueError, TypeError, SafetensorError) as error:
        raise EnzymeError(
            f"Cannot apply the layer {folder} of {model} ({error}). It needs a model.safetensors, and no activation "
            "but Tanh or ReLU. Use an ONNX export that has a sentence_embedding output."
        ) from None
    return lambda vector: activate((weight @ vector + bias).astype(np.float32))
