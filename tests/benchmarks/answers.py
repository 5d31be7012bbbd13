"""First answers from the real test model, beside the same model prompted with 5,000 tokens of plain top-k chunks.

python -m tests.benchmarks.answers VAULT QUERIES.jsonl [--count N] [--size 135M|360M] [--only digest|baseline]

The vault must be compiled. Each question starts a new chat, with the fixed prompt already in the cache on both sides.
"""

import argparse
import json
import math
import re
import statistics
import time
from collections import Counter
from pathlib import Path
from threading import Event

from digest import Agent, Answer
from enzyme.models.chat import choose_model, open_model
from enzyme.models.chat.protocol import Message, Reply
from enzyme.search.index import Index
from tests.support.smollm import SIZES, gguf_path

BASELINE_TOKENS = 5000
CHUNK_CHARACTERS = 1000
LONGEST_ANSWER = 96
BASELINE_SYSTEM = "Answer the question briefly from the user's notes."


def run(vault, queries, count, *, size="135M", sides=("digest", "baseline")):
    """Figures for `count` evenly spaced queries: dicts with a "query" and, where labelled, an "answer"."""
    chosen = queries[:: max(1, len(queries) // count)][:count]
    figures = {"model": f"SmolLM2-{size}", "questions": len(chosen)}
    with open_model(choose_model(str(gguf_path(size)))) as model:
        for side in sides:
            ask = {"digest": digest_asker, "baseline": baseline_asker}[side](Path(vault), model)
            figures[side] = summarise([ask(query["query"]) for query in chosen], chosen)
    return figures


def digest_asker(vault, model):
    agent = Agent(Index.open(vault), model)
    agent.warm()
    prime(model, agent.context.system, agent.context.tools)

    def ask(question):
        agent.reset()
        written = ""
        for event in agent.prompt(question):
            if isinstance(event, Answer):
                return event.text, event.usage, event.first_text_seconds or event.seconds
            written += getattr(event, "text", "")
            if model.count_text(written) >= LONGEST_ANSWER:
                agent.cancel()
        raise AssertionError("a turn ends with an answer")

    return ask


def baseline_asker(vault, model):
    """BM25, the best plain retriever on journals, over fixed-size chunks that carry their file's name."""
    chunks = [
        f"{path.relative_to(vault)}\n{text[start : start + CHUNK_CHARACTERS]}"
        for path in sorted(vault.rglob("*.md"))
        for text in [path.read_text(errors="replace")]
        for start in range(0, len(text), CHUNK_CHARACTERS)
    ]
    bags = [Counter(words(chunk)) for chunk in chunks]
    holders = Counter(word for bag in bags for word in bag)
    mean_length = statistics.mean(bag.total() for bag in bags)
    prime(model, BASELINE_SYSTEM, ())

    def bm25(asked, bag):
        damping = 1.5 * (0.25 + 0.75 * bag.total() / mean_length)
        return sum(math.log(1 + len(bags) / holders[w]) * bag[w] / (bag[w] + damping) for w in asked if w in bag)

    def ask(question):
        started, asked, notes = time.monotonic(), set(words(question)), ""
        for position in sorted(range(len(chunks)), key=lambda position: -bm25(asked, bags[position])):
            if model.count_text(notes + chunks[position]) > BASELINE_TOKENS:
                break
            notes += f"{chunks[position]}\n\n"
        messages = [Message("system", BASELINE_SYSTEM), Message("user", f"{notes}Question: {question}")]
        first = None
        for part in model.reply(messages, (), max_tokens=LONGEST_ANSWER, may_call=False, stop=Event()):
            first = first or time.monotonic() - started
            if isinstance(part, Reply):
                return part.message.content, part.usage, first
        raise AssertionError("a reply ends with a Reply")

    return ask


def prime(model, system, tools):
    messages = [Message("system", system), Message("user", "?")]
    list(model.reply(messages, tools, max_tokens=1, may_call=False, stop=Event()))


def words(text):
    return re.findall(r"\w+", str(text).casefold())


def summarise(outcomes, queries):
    texts, usages, waits = zip(*outcomes, strict=True)
    labelled = [(words(text), words(q["answer"])) for text, q in zip(texts, queries, strict=True) if q.get("answer")]
    contains = [f" {' '.join(label)} " in f" {' '.join(answer)} " for answer, label in labelled]
    recalled = [len(set(label) & set(answer)) / len(set(label)) for answer, label in labelled if label]
    return {
        "model_calls": round(statistics.mean(usage.model_calls for usage in usages), 2),
        "prompt_tokens": round(statistics.median(usage.prompt_tokens for usage in usages)),
        "most_prompt_tokens": max(usage.prompt_tokens for usage in usages),
        "completion_tokens": round(statistics.median(usage.completion_tokens for usage in usages)),
        "first_token_seconds": round(statistics.median(waits), 2),
        "contains_answer": round(statistics.mean(contains), 3) if contains else None,
        "answer_words_present": round(statistics.mean(recalled), 3) if recalled else None,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vault", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--size", choices=SIZES, default="135M")
    parser.add_argument("--only", choices=("digest", "baseline"))
    given = parser.parse_args()
    listed = [json.loads(line) for line in given.queries.read_text().splitlines()]
    wanted = [given.only] if given.only else ["digest", "baseline"]
    print(json.dumps(run(given.vault, listed, given.count, size=given.size, sides=wanted), indent=2))
