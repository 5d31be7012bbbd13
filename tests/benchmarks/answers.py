"""First answers from the real test model, beside the same model prompted with 5,000 tokens of plain top-k chunks.

Each question starts a new chat, with the fixed prompt already in the cache on both sides.
"""

import math
import re
import statistics
import time
from collections import Counter
from threading import Event

from digest import Agent, Answer
from enzyme.index import Index
from enzyme.models.chat import choose_model, open_model
from enzyme.models.chat.protocol import Message, Reply
from tests.benchmarks.timing import row
from tests.support.smollm import gguf_path

BASELINE_TOKENS = 5000
CHUNK_CHARACTERS = 1000
LONGEST_ANSWER = 96
BASELINE_SYSTEM = "Answer the question briefly from the user's notes."


def run(vault, queries, count, size):
    """On `count` evenly spaced queries. With no labelled answers there is only time to measure, so fewer will do."""
    labelled = [query for query in queries if query.get("answer")]
    queries, count = (labelled, count) if labelled else (queries, max(1, count // 4))
    chosen = queries[:: max(1, len(queries) // count)][:count]
    with open_model(choose_model(str(gguf_path(size)))) as model:
        ours, plain = (
            summarise(list(map(asker(vault, model), (query["query"] for query in chosen))), chosen)
            for asker in (digest_asker, baseline_asker)
        )
    row(f"SmolLM2-{size}, {len(chosen)} questions", "digest; the baseline")
    for name in ours:
        row(f"  {name}", f"{ours[name]}; {plain[name]}")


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
    figures = {
        "model calls": round(statistics.mean(usage.model_calls for usage in usages), 2),
        "prompt tokens, median": round(statistics.median(usage.prompt_tokens for usage in usages)),
        "prompt tokens, most": max(usage.prompt_tokens for usage in usages),
        "completion tokens, median": round(statistics.median(usage.completion_tokens for usage in usages)),
        "seconds to the first token, median": round(statistics.median(waits), 2),
    }
    if labelled:
        figures["share that contain the labelled answer"] = round(statistics.mean(contains), 2)
        figures["share of its words present"] = round(statistics.mean(recalled), 2)
    return figures
