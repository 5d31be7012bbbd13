"""The least that any program on these libraries would have to do. Nothing of enzyme is imported.

python floors.py MODEL_FOLDER              import the libraries, load the model, embed one query
python floors.py MODEL_FOLDER TEXTS.json   embed these texts on every core, and print the seconds that took
"""

import json
import os
import sys
import time

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import click  # noqa: F401
import faiss  # noqa: F401
import msgpack  # noqa: F401
import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(f"{sys.argv[1]}/onnx/model_quantized.onnx", options, ["CPUExecutionProvider"])
tokenizer = Tokenizer.from_file(f"{sys.argv[1]}/tokenizer.json")
tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=256)
tokenizer = tokenizer.compile()


def embed(text):
    ids = np.array([tokenizer.encode(text).ids])
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return session.run(None, feed)[0][0].mean(axis=0)


if len(sys.argv) == 2:
    embed("what did I decide about the boat")
else:
    from concurrent.futures import ThreadPoolExecutor

    with open(sys.argv[2]) as file, ThreadPoolExecutor(int(os.environ["CORES"])) as pool:
        texts, started = json.load(file), time.perf_counter()
        list(pool.map(embed, texts))
        print(time.perf_counter() - started)
