"""Source text goes in; out comes every word that its writer may have meant as a tag.

Obsidian's rules for tags are narrow, and a slip must not publish a private note. So exclusion looks at the raw
text, whatever markup surrounds the word. Only code, a link's `#fragment`, `\\#escaped` and `C#` are beyond doubt.
"""

import re
from collections.abc import Iterator

from enzyme.vault import syntax

_FRAGMENT = re.compile(r"(?<!#)\[\[[^\[\]|\n]*|\]\([^()\s]*\)")
_HASHTAGS = re.compile(rf"(?<![A-Za-z0-9\\])(?:[#＃]{syntax.TAG_WORD.pattern})+")
_BRACKETED_TAG = re.compile(r"#\[\[([^\[\]\n]+)\]\]")  # Logseq's
_CJK = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Where a tag may have been meant to end: at punctuation or an emoji, or where a script with no spaces begins.
_SHORTER = (re.compile(r"[\w/-]+"), re.compile(rf"[^{_CJK}]+"))

_TAGS_WORD = re.compile(r"tags?[\W_]{0,2}[ \t]*[:=]")  # a quick test for the next
_TAGS_KEY = re.compile(r"""(?:^[ \t>*_-]*+|[{,\[(] *+)["']?tags?["'*_]{0,2}[ \t]*(?:::?|=)(.*)""", re.MULTILINE | re.I)
_OPEN_ENDED = re.compile(r"[ \t*_]*+(?:[#&|>].*|\[[^\]]*|.*,)?[ \t]*")
# Indented lines, list items, and the lines that a merge conflict or a YAML comment puts among them.
_CONTINUATION = re.compile(r"(?:\n(?:[ \t]+\S.*|- .*|[<=>|]{7}.*|#.*(?=\n *- )|\n*+(?: +- .*|- \S+(?=\n))))*+")


def possible_tags(source: str) -> set[str]:
    words = set(_listed(source))
    if marked := "\n".join([line for line in source.split("\n") if "#" in line or "＃" in line]):
        words.update(_BRACKETED_TAG.findall(marked))
        for hashtags in _HASHTAGS.findall(syntax.without_urls(_FRAGMENT.sub(" ", marked))):
            words.update(re.split("[#＃]", hashtags))
    words.update([start[0] for word in words for pattern in _SHORTER if (start := pattern.match(word))])
    words.update([word.strip("_-") for word in words])  # _#private_
    return set(filter(None, map(syntax.as_tag, words)))


def _listed(source: str) -> Iterator[str]:
    """The words after `tags:`, in frontmatter that is broken or misplaced, or in a field in the body."""
    position = 0
    if not _TAGS_WORD.search(source.lower()):
        return
    while key := _TAGS_KEY.search(source, position):
        position = key.end()
        if _OPEN_ENDED.fullmatch(key[1]) and (more := _CONTINUATION.match(source, position)):
            position = more.end()
        listed = source[key.start(1) : position]
        yield from syntax.TAG_WORD.findall(listed)
        yield from re.findall(r"\[\[([^\[\]\n]+)\]\]", listed)
