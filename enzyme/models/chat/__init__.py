"""Chat models: a GGUF in this process, or an OpenAI-compatible endpoint. Importing this loads neither."""

import os

from enzyme.errors import EnzymeError
from enzyme.models.chat.choice import Endpoint, ModelChoice, choose_model
from enzyme.models.chat.protocol import ChatModel, ModelError

__all__ = ["ChatModel", "ModelChoice", "ModelError", "choose_model", "open_model"]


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
        raise EnzymeError(
            "Running a model in process needs llama-cpp-python: install again from the clone as '.[local]', "
            "or name an endpoint with --base-url."
        ) from None
    from enzyme.models.chat.local.download import fetch

    return LocalModel(fetch(choice.source, named=choice.named, may_ask=may_ask), max_context)
