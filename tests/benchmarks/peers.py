"""What a Python user would assemble instead. Runs in an environment of its own (peers.txt).

    python peers.py SET_FOLDER

LlamaIndex chunks (256 tokens, 20 overlapping) go into Chroma, embedded by all-MiniLM-L6-v2 through fastembed, and
into bm25s. The hybrid fuses the two rankings by reciprocal rank. Prints one line of JSON. Then, for each line
of input, it runs the last vault's queries again and prints their times, so that both sides can be timed in turns.
"""

import json
import os
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

import bm25s
import chromadb
import Stemmer
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from llama_index.core.node_parser import SentenceSplitter
from scoring import evidence, ndcg10, parts

MODEL = "Xenova/all-MiniLM-L6-v2"
STEMMER = Stemmer.Stemmer("english")


def words(texts):
    return bm25s.tokenize(texts, stopwords="en", stemmer=STEMMER, return_ids=False, show_progress=False)


class Stack:
    def __init__(self, vault, model, folder):
        splitter = SentenceSplitter(chunk_size=256, chunk_overlap=20)
        self.model = model
        self.chunks = [
            (file.relative_to(vault).as_posix(), chunk)
            for file in sorted(vault.rglob("*.md"))
            for chunk in splitter.split_text(file.read_text(encoding="utf-8"))
        ]
        texts = [f"{Path(path).stem}\n{chunk}" for path, chunk in self.chunks]
        client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
        self.store = client.create_collection("notes", embedding_function=None, metadata={"hnsw:space": "cosine"})
        for start in range(0, len(texts), 4000):
            batch = texts[start : start + 4000]
            ids = [str(start + at) for at in range(len(batch))]
            self.store.add(ids, list(model.embed(batch, batch_size=32)), documents=batch)
        self.lexical = bm25s.BM25()
        self.lexical.index(words(texts), show_progress=False)

    def search(self, query):
        count = min(50, len(self.chunks))
        dense = [int(it) for it in self.store.query(list(self.model.embed([query])), n_results=count)["ids"][0]]
        sparse = self.lexical.retrieve(words([query]), k=count, show_progress=False)[0][0].tolist()
        fused = defaultdict(float)
        for ranking in (dense, sparse):
            for rank, chunk in enumerate(ranking):
                fused[chunk] += 1 / (60 + rank)
        return {"dense": dense, "bm25": sparse, "hybrid": sorted(fused, key=fused.get, reverse=True)}


def main(set_folder, scratch):
    TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), 384)
    model = TextEmbedding(MODEL, threads=int(os.environ["CORES"]))
    model.model.tokenizer.enable_truncation(256)
    scores, build = defaultdict(list), 0.0
    for vault, queries in parts(set_folder):
        started = time.perf_counter()
        stack = Stack(vault, model, tempfile.mkdtemp(dir=scratch))
        build += time.perf_counter() - started
        for query in queries:
            for name, ranking in stack.search(query["query"]).items():
                shown = [stack.chunks[chunk] for chunk in ranking]
                scores[f"{name} ndcg10"].append(ndcg10([path for path, _ in shown], query["relevant"]))
                for budget in (500, 2000) if "evidence" in query else ():
                    scores[f"{name} evidence@{budget}"].append(evidence(shown, query["evidence"], budget))
    means = {name: round(mean(values), 3) for name, values in scores.items()}
    print(json.dumps({"build_s": build, "scores": means}), flush=True)
    for _ in sys.stdin:
        print(json.dumps([milliseconds(stack.search, query["query"]) for query in queries]), flush=True)


def milliseconds(search, query):
    started = time.perf_counter()
    search(query)
    return 1e3 * (time.perf_counter() - started)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], temporary)
