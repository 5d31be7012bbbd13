"""A GGUF's tokenizer and settings, which load in a fraction of the time that its weights take."""

import ctypes
import logging
import os
from pathlib import Path
from typing import Any

import llama_cpp as llama

from enzyme.errors import EnzymeError
from enzyme.models.chat.control_tokens import encodable

_LONGEST_PIECE_BYTES = 1024


def start_backend() -> None:
    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL + 1)
    llama.llama_backend_init()


def load_gguf(path: Path, parameters: Any) -> Any:
    if model := llama.llama_model_load_from_file(os.fsencode(path), parameters):
        return model
    raise EnzymeError(
        f"llama.cpp cannot load {path}: check that it is a whole GGUF, that it fits in memory, "
        f"and that its model is not newer than llama-cpp-python {llama.__version__}."
    )


class Vocabulary:
    """Any thread may use it."""

    def __init__(self, path: Path) -> None:
        parameters = llama.llama_model_default_params()
        parameters.vocab_only = True
        self._model: Any = load_gguf(path, parameters)
        self.handle: Any = llama.llama_model_get_vocab(self._model)
        self.size = llama.llama_vocab_n_tokens(self.handle)
        self.bos, self.eos = llama.llama_vocab_bos(self.handle), llama.llama_vocab_eos(self.handle)
        self.needs_bos = bool(llama.llama_vocab_get_add_bos(self.handle))
        self.chat_template = (llama.llama_model_chat_template(self._model, None) or b"").decode(errors="replace")
        self.trained_window = int(self._metadata(f"{self._metadata('general.architecture')}.context_length") or 0)
        self.special_tokens = self._special_tokens()

    def tokenize(self, text: str) -> list[int]:
        """Control tokens in `text` are read as such, so untrusted text must be defused first."""
        encoded = encodable(text).encode()
        tokens = (llama.llama_token * (len(encoded) + 8))()
        count = llama.llama_tokenize(self.handle, encoded, len(encoded), tokens, len(tokens), False, True)
        return list(tokens[:count])

    def piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(_LONGEST_PIECE_BYTES)
        length = llama.llama_token_to_piece(self.handle, llama.llama_token(token), buffer, len(buffer), 0, True)
        return buffer.raw[: max(length, 0)]

    def text_of(self, token: int) -> str:
        return self.piece(token).decode(errors="replace") if token >= 0 else ""

    def ends_reply(self, token: int) -> bool:
        return bool(llama.llama_vocab_is_eog(self.handle, token))

    def close(self) -> None:
        if self._model:
            llama.llama_model_free(self._model)
            self._model = None

    def _special_tokens(self) -> dict[int, str]:
        special = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_USER_DEFINED
        attributes_of, handle = llama.llama_vocab_get_attr, self.handle
        return {token: self.text_of(token) for token in range(self.size) if attributes_of(handle, token) & special}

    def _metadata(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(_LONGEST_PIECE_BYTES)
        llama.llama_model_meta_val_str(self._model, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace")
