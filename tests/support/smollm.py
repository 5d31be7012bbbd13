"""The test models, fetched as safetensors and converted to GGUF files under .models/.

python -m tests.support.smollm [135M|360M|1.7B|3B]   prints the file's path

Tests and the demo use SmolLM2. SmolLM3-3B is the benchmarks' reference model.
"""

import json
import sys
from pathlib import Path

from filelock import FileLock

MODELS = Path(__file__).resolve().parents[2] / ".models"
# Each size's name at its publisher, and its quantisation.
VARIANTS = {
    "135M": ("SmolLM2-135M-Instruct", "Q8_0"),
    "360M": ("SmolLM2-360M-Instruct", "Q8_0"),
    "1.7B": ("SmolLM2-1.7B-Instruct", "Q4_0"),
    "3B": ("SmolLM3-3B", "Q4_0"),
}
SIZES = tuple(VARIANTS)
ALWAYS_8_BIT = ("embed_tokens", "k_proj", "v_proj")  # the weights that lose most in 4 bits
PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}


def gguf_path(size="135M"):
    name, quantisation = VARIANTS[size]
    path = MODELS / f"{name}-{quantisation}.gguf"
    MODELS.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            from huggingface_hub import snapshot_download

            wanted = [
                "config.json",
                "tokenizer.json",
                "tokenizer_config.json",
                "chat_template.jinja",
                "model*.safetensors",
            ]
            source = snapshot_download(f"HuggingFaceTB/{name}", allow_patterns=wanted)
            draft = path.with_suffix(".draft")
            convert(Path(source), draft, quantisation)
            draft.replace(path)
    return path


def local_model():
    """The smallest, in process. Without llama-cpp-python, the test that asks for it skips."""
    import pytest

    pytest.importorskip("llama_cpp", reason="llama-cpp-python, the `local` extra, is not installed")
    from enzyme.models.chat.local.model import LocalModel

    return LocalModel(gguf_path())


def convert(source, target, quantisation="Q8_0"):
    import gguf

    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(writer, source, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights in read_bfloat16(source):
        role = name.split(".")[-2]
        if heads := rotated.get(role):
            # llama.cpp rotates neighbouring pairs; transformers rotates a head's two halves.
            weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType[
            "F32" if weights.ndim == 1 else "Q8_0" if role in ALWAYS_8_BIT else quantisation
        ]
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_tokenizer(writer, source, config):
    from gguf import TokenType

    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    types = {
        token["content"]: TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(token, TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([it if isinstance(it, str) else " ".join(it) for it in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    template = json.loads((source / "tokenizer_config.json").read_text(encoding="utf-8")).get("chat_template")
    writer.add_chat_template(template or (source / "chat_template.jinja").read_text(encoding="utf-8"))


def read_bfloat16(folder):
    import numpy as np
    from safetensors import deserialize

    for shard in sorted(folder.glob("model*.safetensors")):
        for name, tensor in sorted(deserialize(shard.read_bytes())):
            widened = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
            yield name, widened.view(np.float32).reshape(tensor["shape"])


if __name__ == "__main__":
    size = sys.argv[1] if len(sys.argv) > 1 else "135M"
    if size not in SIZES:
        sys.exit(f"The size is one of {', '.join(SIZES)}.")
    print(gguf_path(size))
