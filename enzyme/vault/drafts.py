"""A note that a model wrote is marked with a hash of its body. Editing the body, or removing the mark, adopts it."""

import re
import unicodedata

import xxhash

from enzyme.errors import EnzymeError
from enzyme.vault.readers.markdown.frontmatter import split_frontmatter
from enzyme.vault.source import newline_of, split_source, with_properties

DRAFT_PROPERTY = "digest-draft"

# Found without parsing, so that a slip elsewhere in the frontmatter does not adopt the note.
_MARK = re.compile(rf"""["']?{DRAFT_PROPERTY}["']?[ \t]*:\s*(?:- +)?["']?(xxh3-[0-9a-f]+)["']?,?[ \t]*(?:\r?\n)?""")


def as_draft(text: str) -> str:
    """`text` with the mark among its properties, in place of any earlier one."""
    text = adopted(text)
    head, body = split_source(text)
    try:
        return with_properties(head, _mark_for(body), newline_of(text)) + body
    except EnzymeError:  # its own frontmatter is broken, so it becomes part of the body
        body = text.removeprefix("\ufeff")
        return with_properties("", _mark_for(body), newline_of(text)) + body


def is_draft(text: str) -> bool:
    frontmatter, body, _ = split_frontmatter(text)
    mark = _MARK.search(frontmatter) if DRAFT_PROPERTY in frontmatter else None
    return mark is not None and mark[1] == _hash_of(body)


def adopted(text: str) -> str:
    """`text` without the mark, and without its frontmatter if that held nothing else."""
    head, body = split_source(text)
    rest = _MARK.sub("", head)
    if rest != head and not split_frontmatter(rest)[0].strip():
        rest = "\ufeff" if head.startswith("\ufeff") else ""
    return rest + body


def _mark_for(body: str) -> str:
    return f"{DRAFT_PROPERTY}: {_hash_of(body)}\n"


def _hash_of(body: str) -> str:
    """Editors and sync tools change white space and the encoding of accents by themselves, so those do not count."""
    words = unicodedata.normalize("NFC", body).replace("\0", "\ufffd").split()
    return "xxh3-" + xxhash.xxh3_64_hexdigest(" ".join(words).encode(errors="replace"))
