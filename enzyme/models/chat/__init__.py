"""Chat models: a GGUF in this process, or an OpenAI-compatible endpoint. Importing this loads neither."""

import os

from enzyme.errors import EnzymeError
from enzyme.models.chat.choice import Endpoint, ModelChoice, choose_model
from enzyme.models.chat.protocol import ChatModel, ModelError

__all__ = ["ChatModel", "ModelChoice", "ModelError", "choose_model", "open_model"]

_WAYS_TO_A_MODEL = """
There are three ways. Searching with `enzyme catalyze` needs none of them.

1. Use an app that runs models on this computer. Your notes stay here.
     Ollama:     --base-url http://localhost:11434/v1 --model NAME
     LM Studio:  --base-url http://localhost:1234/v1 --model NAME

2. Run the model inside this program. Your notes stay here. In the folder that you installed from:
     pip install ".[local]"
   That needs a C++ compiler and about five minutes. docs/installing.md has prebuilt routes.

3. Use an online service. Your questions, and excerpts of your notes, are sent to it.
     --base-url https://openrouter.ai/api/v1 --model NAME --api-key-env OPENROUTER_API_KEY

Then `enzyme doctor`, with the same flags, tries your choice and shows how to keep it."""


def open_model(choice: ModelChoice, *, may_ask: bool = False, max_context: int | None = None) -> ChatModel:
    """The model, to use in a `with` block. `may_ask` allows a question at the terminal before a download."""
    if isinstance(choice.source, Endpoint):
        from enzyme.models.chat.remote.model import EndpointModel

        return EndpointModel(choice.source, max_context)

    # By default llama.cpp's idle threads spin for long, which slows it severely when another program wants a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    try:
        from enzyme.models.chat.local.model import LocalModel
    except ModuleNotFoundError as error:
        if error.name != "llama_cpp":
            raise
        raise _no_backend(choice) from None
    from enzyme.models.chat.local.download import fetch

    return LocalModel(fetch(choice.source, named=choice.named, may_ask=may_ask), max_context)


def _no_backend(choice: ModelChoice) -> EnzymeError:
    need = f"Nothing here can run {choice.name}" if choice.named else "No language model is set up yet"
    error = EnzymeError(f"{need}: name a server with --base-url, or install the `local` extra.")
    error.add_note(_WAYS_TO_A_MODEL)
    return error
