"""Obsidian's small syntaxes, wherever they appear: tags, link targets, and text not meant for reading."""

import re
import string
import unicodedata
from urllib.parse import unquote

MAX_NAME_CHARACTERS = 300

# Anything but whitespace, ASCII punctuation other than _ - /, and the general punctuation blocks.
_TAG_BODY = r"(?:[^\s\x00-\x1f!-,.:-@\[-^`{-\x7f\u2000-\u206f\u2e00-\u2e7f]|\u200c|\u200d)+"
TAG_WORD = re.compile(_TAG_BODY)
_INLINE_TAG = re.compile(rf"(?<=\s)#({_TAG_BODY})")
PROPERTY_LINK = re.compile(r"!?\[\[([^\[\]|]+)(?:\|([^\[\]]*))?\]\]|!?\[([^\[\]]*)\]\(<?([^()<>\[]+)>?\)")

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_PICTURE = re.compile(r"\.(png|jpe?g|gif|bmp|svg|webp|avif|heic|tiff?|ico)$", re.IGNORECASE)
_ATTACHMENT = re.compile(
    rf"{_PICTURE.pattern}|\.(mp[34]|wav|m4[av]|og[gv]|opus|flac|3gp|webm|mov|mkv|avi|pdf"
    r"|base|docx?|xlsx?|pptx?|od[tsp]|epub|csv|zip|txt|html?|css|json)$",
    re.IGNORECASE,
)
BLOCK_ID = re.compile(r"(?<!\S)\^[A-Za-z0-9-]+$", re.MULTILINE)
_NOTION_ID = re.compile(r"(?<=\S) [0-9a-f]{32}$")
URL = re.compile(r"(?:\b[a-z]{2,16}://|\bwww\.|\bdata:[a-z]+/)[!#-;=?-~]*[\w/=#]", re.ASCII | re.IGNORECASE)
_PAYLOAD = re.compile(r"(?<![\w+/=])[A-Za-z0-9+/=]{200,}|(?:^[A-Za-z0-9+/=]{60,}\n){3,}[A-Za-z0-9+/=]*$", re.MULTILINE)
_SHORTEST_PAYLOAD = 180  # characters
_BASE64 = (string.ascii_letters + string.digits + "+/=").encode()
_BASE64_AS_A = bytes.maketrans(_BASE64, b"A" * len(_BASE64))
_BASE64_LINE = b"A" * 60


def as_tag(word: str) -> str | None:
    tag = word.lower().rstrip("/")
    return tag if 0 < len(tag) <= MAX_NAME_CHARACTERS and not tag.isdigit() else None


def tags_in(prose: str) -> list[str]:
    """A tag at the very start counts only if `prose` is given a space before it."""
    return list(filter(None, map(as_tag, _INLINE_TAG.findall(prose))))


def wikilink_target(destination: str) -> str | None:
    """The note that `[[destination]]` names; None for an attachment or a place in the same note."""
    return _note_target(destination.partition("#")[0].rstrip("\\").strip())


def _note_target(target: str) -> str | None:
    target = target.replace("\u00a0", " ").replace("\u202f", " ")
    if target.lower().endswith((".md", ".markdown")):
        target = target.rpartition(".")[0]
    elif _ATTACHMENT.search(target):
        return None
    return target if target.rpartition("/")[2].strip(".") and len(target) <= MAX_NAME_CHARACTERS else None


def markdown_link_target(destination: str) -> str | None:
    if _SCHEME.match(destination):
        return None
    return _note_target(unicodedata.normalize("NFC", unquote(destination.partition("#")[0])).strip())


def wikilink_label(destination: str) -> str:
    """What a reader sees of a link that has no display text."""
    target, _, fragment = destination.partition("#")
    name = without_notion_id(target.rpartition("/")[2].removesuffix(".md"))
    return " > ".join(part for part in (name, fragment) if part and part[0] != "^")


def is_picture(target: str) -> bool:
    return bool(_PICTURE.search(target))


def without_block_ids(text: str) -> str:
    if "^" not in text:
        return text
    lines = (BLOCK_ID.sub("", line).rstrip() for line in text.split("\n"))
    return "\n".join(filter(None, lines))


def without_notion_id(name: str) -> str:
    """Notion's export ends each file's name with 32 hexadecimal digits."""
    return _NOTION_ID.sub("", name)


def without_payloads(text: str) -> str:
    """Drop encoded data, keeping the line count."""
    if len(text) < _SHORTEST_PAYLOAD or _BASE64_LINE not in text.encode(errors="replace").translate(_BASE64_AS_A):
        return text  # the usual case, and many times faster than the pattern
    return _PAYLOAD.sub(lambda match: "\n" * match[0].count("\n"), text)


def without_urls(text: str) -> str:
    if "://" in text or "www." in (folded := text.lower()) or "data:" in folded:
        return URL.sub("", text)
    return text
