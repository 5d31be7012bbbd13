"""The measures of retrieval. Standard library only, because the peers' environment imports it too."""

import json
import math
import re
from collections import Counter
from pathlib import Path
from statistics import mean

GRAM = 12
STEM_LETTERS = 5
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


def fitting(excerpts, budget):
    """By path, the text of the (path, text) excerpts that fit. Paths are charged too."""
    room, shown = budget * CHARACTERS_PER_TOKEN, {}
    for path, text in excerpts:
        room -= len(path)
        if room <= 0:
            break
        shown[path] = shown.get(path, "") + text[:room] + "\n"
        room -= len(text)
    return shown


def evidence(excerpts, wanted, budget):
    """The share of the labelled evidence that is in the excerpts that fit."""
    shown = {path: letters(text) for path, text in fitting(excerpts, budget).items()}

    def found(item):
        text = letters(item["text"])
        grams = [text[at : at + GRAM] for at in range(max(1, len(text) - GRAM + 1))]
        return mean(gram in shown.get(item["path"], "") for gram in grams)

    return mean(found(item) for item in wanted)


def letters(text):
    return "".join(character for character in text.casefold() if character.isalnum())


def points(excerpts, query, idf, budget):
    """The share of a reference summary's words, weighted by idf, that is in the excerpts that fit."""
    shown = stems(" ".join(text for path, text in fitting(excerpts, budget).items() if path in query["relevant"]))
    wanted = stems(query["reference"]) & idf.keys()
    return sum(idf[stem] for stem in wanted & shown) / sum(idf[stem] for stem in wanted)


def idf_of_stems(vault):
    notes = (note.read_text(encoding="utf-8") for note in vault.rglob("*.md"))
    paragraphs = [stems(paragraph) for note in notes for paragraph in note.split("\n\n")]
    frequencies = Counter(stem for paragraph in paragraphs for stem in paragraph)
    return {stem: math.log(len(paragraphs) / frequency) for stem, frequency in frequencies.items()}


def stems(text):
    return {word[:STEM_LETTERS] for word in re.findall(r"[^\W\d_]{4,}", text.casefold())}
