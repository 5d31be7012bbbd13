"""Seeded vaults of any size, in which no two passages are alike. The prose is word salad with themes."""

import json
import random
from datetime import date, timedelta
from itertools import accumulate

from enzyme.models.embedder.source import TOKENIZER, Request, find_source

GLUE = ["the", "of", "and", "to", "in", "with", "was", "for", "on", "after", "we", "it"]
THEMES = 400


def generate(part, notes, queries=200, seed=1):
    """Writes part/vault and part/queries.jsonl. A query is a few words out of one note."""
    chance = random.Random(seed)
    tokens = json.loads(find_source(Request()).files[TOKENIZER])["model"]["vocab"]
    words = [word for word in tokens if word.isalpha() and word.isascii() and len(word) > 3]
    zipf = list(accumulate(1 / (rank + 5) for rank in range(len(words))))
    themes = [chance.sample(words, 40) for _ in range(THEMES)]

    def sentence(theme):
        picked = [
            *chance.choices(words, cum_weights=zipf, k=6),
            *chance.choices(theme, k=3),
            *chance.choices(GLUE, k=4),
        ]
        return " ".join(chance.sample(picked, len(picked))).capitalize() + "."

    labelled = []
    for number in range(notes):
        theme = chance.choice(themes)
        paragraphs = [
            " ".join(sentence(theme) for _ in range(chance.randint(1, 4))) for _ in range(chance.randint(2, 6))
        ]
        links = " ".join(f"[[Note {int(notes * chance.random() ** 3)}]]" for _ in range(chance.randint(0, 4)))
        day = date(2020, 1, 1) + timedelta(chance.randrange(2500))
        path = f"Area {number % 12}/Shelf {number % 97}/Note {number}.md"
        (part / "vault" / path).parent.mkdir(parents=True, exist_ok=True)
        body = "\n\n".join(paragraphs)
        (part / "vault" / path).write_text(f"---\ncreated: {day}\ntags: [{theme[0]}]\n---\n{body} {links}\n")
        if number % max(1, notes // queries) == 0:
            text = chance.choice(paragraphs)
            query = " ".join(chance.sample(text.replace(".", "").split(), 7))
            labelled.append({"query": query, "relevant": [path], "evidence": [{"path": path, "text": text}]})
    (part / "queries.jsonl").write_text("".join(json.dumps(query) + "\n" for query in labelled))
    return part / "vault", labelled
