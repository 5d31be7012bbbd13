"""A note's sentences in; out, the note with the one word mended that the model finds misspelt.

Asked to correct a sentence, a small model often copies it, mistake and all. Asked to point at a word, it does better.
"""

import difflib
import re
from itertools import groupby

from digest.core.writing.job import TEXT, Job
from digest.core.writing.note import Note
from digest.core.writing.sentences import Sentence

WORD_TOKENS = 60
LEAST_LIKENESS = 0.6  # difflib's ratio between a word and its correction: "teh" and "the" have 0.67

# A word is group 1. The other branches pass over links, addresses, tags and code.
_WORD = re.compile(r"\[\[.*?\]\]|\]\(.*?\)|`.*?`|\S*[/@#_\d]\S*|([^\W\d_]{3,})")


def is_respelling(old: str, new: str) -> bool:
    """Whether every word that differs stands for one much like it. A doubled word may go."""
    before, after = ([word for word, _ in groupby(text.split())] for text in (old, new))
    runs = difflib.SequenceMatcher(None, before, after).get_opcodes()
    pairs = ((" ".join(before[start:end]), " ".join(after[first:last])) for _, start, end, first, last in runs)
    return all(difflib.SequenceMatcher(None, *pair).ratio() >= LEAST_LIKENESS for pair in pairs)


def with_word_respelt(job: Job, note: Note, sentences: list[Sentence]) -> str | None:
    """None if the model finds no such word."""
    prose = [sentence for sentence in sentences if sentence.line.is_prose]
    places: dict[str, list[int]] = {}
    for sentence in prose:
        for word in _WORD.finditer(sentence.text):
            if word[1]:
                places.setdefault(word[1], []).append(sentence.start + word.start())
    if not places:
        return None
    text = "\n".join(sentence.text for sentence in prose)
    prompt = (
        f'{text}\n\nOne word above is spelled wrongly. Give it as "misspelled", and its right spelling as "correct".'
    )
    reply = job.ask(prompt, {"misspelled": TEXT | {"enum": list(places)}, "correct": TEXT}, WORD_TOKENS)
    old, new = reply["misspelled"], reply["correct"].strip()
    if old not in places or not new.isalpha() or old.casefold() == new.casefold() or not is_respelling(old, new):
        return None
    for start in reversed(places[old]):
        note = note.with_text(note.spliced(start, start + len(old), new))
    return note.text
