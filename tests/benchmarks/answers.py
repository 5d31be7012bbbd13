"""Whole answers from a real model: how right they are, how often they decline, and how long they take.

    python -m tests.benchmarks.answers SET_FOLDER [STEP ...] [--size 3B] [--each 20] [--save FILE] [--against FOLDER]

    ours     `digest --json` on evenly spaced questions of each vault: one process a vault, a new chat a question
    foreign  the same on the next vault's questions, which it should decline
    plain    the same model on the best BM25 chunks, up to 2,000 tokens, straight through llama-cpp-python
    wait     the first text of a new process, and of a chat while typing; also of the older tree in --against

Both sides are told to answer in a few words, digest through its memory file. F1 is word overlap with the labelled
answer, as LoCoMo scores it but with five-letter stems. Recall is the share of the labelled answer's words present.
"""

import argparse
import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import mean, median

from enzyme.system import usable_cores
from tests.benchmarks.scoring import CHARACTERS_PER_TOKEN, parts
from tests.benchmarks.timing import ENVIRONMENT, row
from tests.support.smollm import SIZES, gguf_path
from tests.support.vaults import ROOT, write_files

STEPS = ("ours", "foreign", "plain", "wait")
BRIEF = "Answer in a few words, not a sentence. Give dates as dates, such as 7 May 2023."
PLAIN_TOKENS = 2000
CHUNK_CHARACTERS = 1000
K1, B = 1.5, 0.75
WAIT_QUESTIONS = 3
TREES = ("now", "before")


def run(set_folder, size="3B", each=20, steps=STEPS, against=None, only=None, save=None):
    """`only` names some of the set's vaults. Each record is appended to the file `save` as it comes."""
    model, vaults, records = gguf_path(size), list(parts(set_folder)), []
    for at, (vault, queries) in enumerate(vaults):
        if only and vault.parent.name not in only:
            continue
        picked, foreign = (evenly(it, each) for it in (queries, vaults[(at + 1) % len(vaults)][1]))
        streams = {
            "ours": by_digest(vault, picked, model),
            "foreign": by_digest(vault, foreign if len(vaults) > 1 else [], model),
            "plain": by_plain_retrieval(vault, picked, model),
            "wait": waits(vault, evenly(picked, WAIT_QUESTIONS) if only or at == 0 else [], model, against),
        }
        for step in steps:
            for record in streams[step]:
                records.append({"step": step, "vault": vault.parent.name} | record)
                if save:
                    with open(save, "a", encoding="utf-8") as file:
                        print(json.dumps(records[-1]), file=file)
    report(records)


def evenly(queries, count):
    return [queries[len(queries) * at // count] for at in range(count)] if count < len(queries) else queries


def overlap(given, wanted):
    def stems(text):
        found = re.findall(r"\w+", re.sub(r"\[\d+\]", " ", str(text).casefold()))
        return Counter(word[:5] for word in found if word not in ("a", "an", "the", "and"))

    given, wanted = stems(given), stems(wanted)
    shared = (given & wanted).total()
    return {"f1": 2 * shared / max(1, given.total() + wanted.total()), "recall": shared / max(1, wanted.total())}


def scored(query, given, seconds):
    labels = {"query": query["query"], "kind": query.get("kind"), "wanted": query["answer"]}
    return labels | {"given": given, "seconds": seconds} | overlap(given, query["answer"])


def compiled_copy(source, scratch, tree):
    """A copy of the vault, compiled by the code in `tree`, and the environment that runs that code."""
    vault = shutil.copytree(source, Path(scratch, "vault"), ignore=shutil.ignore_patterns(".enzyme"))
    write_files(vault, {".digest/memory/MEMORY.md": BRIEF})
    environment = ENVIRONMENT | {"PYTHONPATH": str(tree), "XDG_DATA_HOME": str(Path(scratch, "data"))}
    options = {"env": environment, "cwd": scratch, "encoding": "utf-8", "stdout": subprocess.PIPE}
    subprocess.run([sys.executable, "-m", "enzyme", "init", vault, "--quiet", "--no-llm"], check=True, **options)
    return vault, options


def by_digest(source, queries, model):
    """The first answer's time includes starting the process and loading the model."""
    if not queries:
        return
    with tempfile.TemporaryDirectory() as scratch:
        vault, options = compiled_copy(source, scratch, ROOT)
        script = Path(scratch, "script")
        script.write_text("".join(f"{query['query']}\n/new\n" for query in queries), encoding="utf-8")
        waiting, started = {query["query"].strip(): query for query in queries}, time.perf_counter()
        command = [sys.executable, "-m", "digest", "-p", vault, "--json", "--model", model]
        with script.open("rb") as stdin, subprocess.Popen(command, stdin=stdin, **options) as process:
            for reply in map(json.loads, process.stdout):
                seconds, started = time.perf_counter() - started, time.perf_counter()
                details = {name: reply[name] for name in ("declined", "flags", "usage", "want", "weak")}
                yield scored(waiting.pop(reply["prompt"]), reply["answer"], seconds) | details
        for query in waiting.values():  # a failure scores nothing
            yield scored(query, "", 0) | {"declined": False, "flags": []}


def by_plain_retrieval(vault, queries, model):
    from llama_cpp import Llama

    started, best_chunks = time.perf_counter(), bm25_search(vault)
    llama = Llama(str(model), n_ctx=8192, n_threads=usable_cores(), n_threads_batch=usable_cores(), verbose=False)
    no_thought = "<think>\n\n</think>\n" if "<think>" in llama.metadata["tokenizer.chat_template"] else ""
    for query in queries:
        notes = "\n\n".join(best_chunks(query["query"]))[: PLAIN_TOKENS * CHARACTERS_PER_TOKEN]
        prompt = (
            f"<|im_start|>system\nAnswer from the user's notes. {BRIEF}<|im_end|>\n"
            f"<|im_start|>user\n{notes}\n\nQuestion: {query['query']}<|im_end|>\n<|im_start|>assistant\n{no_thought}"
        )
        reply = llama(prompt, max_tokens=200, temperature=0)
        seconds, started = time.perf_counter() - started, time.perf_counter()
        yield scored(query, reply["choices"][0]["text"], seconds) | {"usage": reply["usage"]}


def bm25_search(vault):
    """BM25 is the best plain retriever on journals. Each chunk carries its file's name."""

    def terms(text):
        return [word[:5] for word in re.findall(r"\w+", text.casefold())]

    texts = {path.relative_to(vault): path.read_text(encoding="utf-8") for path in sorted(vault.rglob("*.md"))}
    chunks = [
        f"{path}\n{text[start : start + CHUNK_CHARACTERS]}"
        for path, text in texts.items()
        for start in range(0, len(text), CHUNK_CHARACTERS)
    ]
    bags = {chunk: Counter(terms(chunk)) for chunk in chunks}
    holders = Counter(term for bag in bags.values() for term in bag)
    mean_length = mean(bag.total() for bag in bags.values())

    def score(asked, bag):
        damping = K1 * (1 - B + B * bag.total() / mean_length)
        return sum(math.log(1 + len(bags) / holders[it]) * bag[it] / (bag[it] + damping) for it in asked if it in bag)

    return lambda question: sorted(chunks, key=lambda chunk: -score(set(terms(question)), bags[chunk]))


def waits(source, queries, model, against):
    """Seconds to the first text. The vault has been asked one thing before, as by anyone who uses it."""
    trees = {"now": ROOT} | ({"before": Path(against).resolve()} if against else {})
    questions = [query["query"] for query in queries]
    for name, tree in trees.items() if queries else ():
        with tempfile.TemporaryDirectory() as scratch:
            vault, options = compiled_copy(source, scratch, tree)
            typist = [sys.executable, Path(__file__).with_name("typist.py"), vault, model, *questions]
            with subprocess.Popen(typist, **options) as process:
                for line in process.stdout:
                    yield {"tree": name, "how": "typing"} | json.loads(line)
            for question in questions:
                command = [sys.executable, "-m", "digest", "ask", question, "-p", vault, "--json", "--model", model]
                started = time.perf_counter()
                with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
                    reply = json.loads(process.stdout.readline())
                    seconds = time.perf_counter() - started - (reply["seconds"] - reply["first_text_seconds"])
                read = reply["usage"]["prompt_tokens"] - reply["usage"]["cached_tokens"]
                yield {"tree": name, "how": "process", "query": question, "seconds": seconds, "tokens_read": read}


def report(records):
    ours, foreign, plain, timed = ([record for record in records if record["step"] == step] for step in STEPS)

    def average(name, of):
        return mean(record[name] for record in of)

    if ours:
        f1, recall, declined = (average(name, ours) for name in ("f1", "recall", "declined"))
        row(f"digest, {len(ours)} questions: F1", f"{f1:.3f}", f1 >= 0.4, "0.40")
        row("  recall", f"{recall:.3f}", recall >= 0.62, "0.62")
        row("  seconds an answer", f"{average('seconds', ours):.1f}")
        row("  declined", f"{declined:.0%}", declined < 0.05, "under 5%")
        row("  answers with a flag", sum(bool(record["flags"]) for record in ours))
    if foreign:
        declined = average("declined", foreign)
        row(f"another vault's {len(foreign)} questions: declined", f"{declined:.0%}", declined >= 0.8, "80%")
    if plain:
        figures = f"{average('f1', plain):.3f}; {average('recall', plain):.3f}; {average('seconds', plain):.1f}"
        row(f"plain, {len(plain)} questions: F1; recall; seconds", figures)
    if ours and plain:
        sooner = average("seconds", plain) / average("seconds", ours)
        row("  digest is sooner by", f"{sooner:.1f}×", sooner >= 5, "5×")
    for how, label, target in (("process", "of a new process", 2.5), ("typing", "after Enter in a chat", 3)):
        now, before = ([it["seconds"] for it in timed if (it["how"], it["tree"]) == (how, tree)] for tree in TREES)
        if now:
            row(f"first text {label}", f"{median(now):.1f} s")
        if now and before:
            sooner = median(before) / median(now)
            row(f"  against {median(before):.1f} s", f"{sooner:.1f}× sooner", sooner >= target, f"{target}×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set_folder", type=Path)
    parser.add_argument("steps", nargs="*", choices=STEPS)
    parser.add_argument("--size", choices=SIZES, default="3B")
    parser.add_argument("--each", type=int, default=20, help="questions from each vault")
    parser.add_argument("--only", action="append", metavar="PART", help="one of the set's vaults")
    parser.add_argument("--save", type=Path, help="a file to which each answer is appended as JSON")
    parser.add_argument("--against", type=Path, help="a copy of an older release")
    arguments = parser.parse_args()
    run(**vars(arguments) | {"steps": arguments.steps or STEPS})
