"""The two measures of retrieval. Standard library only, because the peers' environment imports it too."""

import json
import math
from pathlib import Path
from statistics import mean

GRAM = 12
CHARACTERS_PER_TOKEN = 4


def parts(set_folder):
    """A labelled set holds PART/vault/ and PART/queries.jsonl."""
    for part in sorted(Path(set_folder).iterdir()):
        lines = (part / "queries.jsonl").read_text(encoding="utf-8").splitlines()
        yield part / "vault", [json.loads(line) for line in lines]


def ndcg10(paths, relevant):
    """Over notes, in the order in which they first appear."""
    notes = list(dict.fromkeys(paths))[:10]
    gain = sum(1 / math.log2(rank + 2) for rank, note in enumerate(notes) if note in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(relevant))))


def evidence(excerpts, wanted, budget):
    """The share of the labelled evidence in the (path, text) excerpts that fit. Paths are charged too."""
    room, shown = budget * CHARACTERS_PER_TOKEN, {}
    for path, text in excerpts:
        room -= len(path)
        if room <= 0:
            break
        shown[path] = shown.get(path, "") + letters(text[:room])
        room -= len(text)

    def found(item):
        text = letters(item["text"])
        grams = [text[at : at + GRAM] for at in range(max(1, len(text) - GRAM + 1))]
        return mean(gram in shown.get(item["path"], "") for gram in grams)

    return mean(found(item) for item in wanted)


def letters(text):
    return "".join(character for character in text.casefold() if character.isalnum())
