"""An answer in; out, what it offers as quotations, in a form that ignores case, markup and punctuation."""

import re
from collections.abc import Iterator

from enzyme import Span, fold, without_additions

_EXCERPT_LABEL = r"(?:\S+ ){0,3}\S+\.md\b[^\n.]*|Written on [\w ]+:?"
_QUOTATION_FORMS = [
    re.compile(r'(?<!\w)"(?=\S)([^"\n]+)(?:"|$)', re.MULTILINE),  # a reply that was cut may not close it
    re.compile(r"[“„]([^“”„]+)[”“]"),
    re.compile(r"[«「『]([^«»「」『』]+)[»」』]"),
    re.compile(r"(?<!\w)['‘](?=[^\W\d])((?:[^'‘’\n]|(?<=\w)['’](?=\w))+)['’](?!\w)"),
    re.compile(r"^ {0,3}> ?(.+)", re.MULTILINE),
    # What follows a line in the form that heads an excerpt is offered as that excerpt.
    re.compile(rf"^(?:\[\d+\] )?(?:{_EXCERPT_LABEL})\n((?:(?!\[\d).+\n?)+)", re.MULTILINE),
]
_OMISSION = re.compile(r"\.\.\.|…|\[[^\[\]]*\](?!\])|\n")


def quotations(text: str) -> Iterator[tuple[Span, list[str]]]:
    """Each with its runs of words between omissions, which `wording` of its source must hold."""
    for form in _QUOTATION_FORMS:
        for match in form.finditer(text):
            runs = [wording(run) for run in _OMISSION.split(without_additions(match[1]))]
            yield (match.start(1), match.start(1) + len(match[1].rstrip())), [run for run in runs if run]


def wording(text: str) -> str:
    """Its letters and digits alone, so that case, markup, spacing and punctuation do not count."""
    return "".join(re.findall(r"[^\W_]+", fold(text)))
