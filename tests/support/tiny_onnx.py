"""Real ONNX models small enough to write by hand, with the default embedder's tokenizer.

Each looks its tokens up in a table. The numbers below are protobuf field numbers from onnx.proto.
"""

import json

import numpy as np

from enzyme.models.embedder.source import TOKENIZER, Request, find_source
from tests.support.vaults import write_files

FLOAT, INT64 = 1, 7


def tiny_reranker(folder, worth_of_word):
    """A pair's logit is the sum of its words' worths."""
    vocabulary, tokenizer = _tokenizer()
    table = np.zeros((len(vocabulary), 1), np.float32)
    for word, worth in worth_of_word.items():
        table[vocabulary[word]] = worth
    nodes = [_node("Gather", ["table", "input_ids"], "worths"), _node("ReduceSum", ["worths", "axes"], "out")]
    graph = _model(nodes, {"table": table, "axes": np.array([1], np.int64)})
    return write_files(folder, {"onnx/model_quint8_avx2.onnx": graph, TOKENIZER: tokenizer})


def tiny_embedder(folder, other_inputs=None, shared=0.0):
    """Each token has a random vector. `shared` is added to all of them, which raises every cosine."""
    vocabulary, tokenizer = _tokenizer()
    table = np.random.default_rng(0).normal(shared, 1, (len(vocabulary), 64)).astype(np.float32)
    graph = _model([_node("Gather", ["table", "input_ids"], "out")], {"table": table}, other_inputs)
    return write_files(folder, {"onnx/model_quint8_avx2.onnx": graph, TOKENIZER: tokenizer})


def _tokenizer():
    tokenizer = find_source(Request()).files[TOKENIZER]
    return json.loads(tokenizer)["model"]["vocab"], tokenizer


def _model(nodes, tensors, other_inputs=None):
    inputs = [_value("input_ids", INT64, ["batch", "tokens"])]
    inputs += [_value(name, FLOAT, shape) for name, shape in (other_inputs or {}).items()]
    graph = _message(
        *((1, node) for node in nodes),
        (2, "tiny"),
        *((5, _tensor(name, array)) for name, array in tensors.items()),
        *((11, value) for value in inputs),
        (12, _message((1, "out"), (2, _message((1, _message((1, FLOAT))))))),
    )
    return _message((1, 8), (7, graph), (8, _message((2, 13))))  # IR version 8, operator set 13


def _node(operator, inputs, output):
    return _message(*((1, name) for name in inputs), (2, output), (4, operator))


def _tensor(name, array):
    kind = FLOAT if array.dtype == np.float32 else INT64
    return _message(*((1, size) for size in array.shape), (2, kind), (8, name), (9, array.tobytes()))


def _value(name, kind, shape):
    dimensions = _message(*((1, _message((1 if isinstance(size, int) else 2, size))) for size in shape))
    return _message((1, name), (2, _message((1, _message((1, kind), (2, dimensions))))))


def _message(*fields):
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += _varint(number << 3) + _varint(value)
        else:
            content = value.encode() if isinstance(value, str) else value
            encoded += _varint(number << 3 | 2) + _varint(len(content)) + content
    return encoded


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
