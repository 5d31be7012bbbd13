"""A request for a new note in; out, that note, with links to the notes that it was written from."""

import re
from datetime import datetime
from pathlib import PurePosixPath

from digest.core.tools import ToolError
from digest.core.transcript import Exchange
from digest.core.writing.disk import writable_path
from digest.core.writing.job import REPORT_OPENINGS, TEXT, Job
from digest.core.writing.material import Material, material_for
from digest.core.writing.mentions import without
from digest.core.writing.requests import Request, hide_quotes
from digest.core.writing.words import stems, unquoted

DRAFT_TOKENS = 1200
DRAFT_WORDS = 200  # given no length, a small model can run on to its limit
TITLE_CHARACTERS = 60
LEAST_BORROWED_WORDS = 3  # that a draft takes from a searched note for it to count as a source

_ASK_FOR_A_TITLE = 'Give a short title of its own as "path". '
_NAME_END = (
    r"(?= *$|[,;]| +(?:with|from|about|that|which|containing|listing|saying|summari[sz]ing|based|using)\b"
    r"| +and (?:add|put|list|write)\b| +in (?:the |my |\S+ *$))"
)
_SAYING = re.compile(r'(?i)\b(?:saying|that says|with the (?:text|words|content)|(?:with|containing)(?= +["“])) +(.+)')
_TITLE = re.compile(
    rf"(?i)\b(?:called|named|titled|entitled|call it|name it) +(?P<name>_+|.+?{_NAME_END})"
    rf"|\b(?:as|to|into|in) +(?P<link>_+|\S+\.md)(?!\w)"
    rf"|^(?:it|that|this|them|the \w+|your \w+) +as +(?!an? )(?P<saved>.+?{_NAME_END})"
    r"|(?:^|\b(?:note|file) +)(?P<bare>_+|\S+\.md)(?!\w)"
)
_FOLDER = re.compile(r"(?i)\b(?:in|under|into) +(?:the +|my +)?(?:folder +)?(?P<name>_+|[\w/-]+)(?P<said>/| +folder)?")
_REFERENCE = re.compile(
    r"(?i)(it|that|this|them|those|the above|(that|this|the|your)( last| previous)? (answer|reply|list|summary|result))"
    r"( +(as|in|into|to)\b.*)?"
)
_MARKER = re.compile(r" ?\[\d{1,3}(?:[,–-] ?\d{1,3})*\](?!\()")
_LINK = re.compile(r"!?\[\[([^\[\]|#]+)[^\[\]]*\]\]")


def create(job: Job, request: Request) -> str:
    title, words = _title(request.rest)
    folder, words = _folder(job, words)
    path = writable_path(job.files, f"{folder}{title}") if title else ""
    if path and job.files.file(path).exists():
        raise ToolError(f"{path} already exists: choose another name, or ask to add to it.")

    if refers_back(words) and not (request.describes_first or request.statement):
        title, text = _last_exchange(job).prompt, last_answer(job)
        return job.create(path or _free_path(job, folder, title), text, by_model=True)
    if given := _given_text(request, words):
        return job.create(path or _free_path(job, folder, given), given, by_model=False)
    if path and not request.lead and not stems(words) - {"new", "empti", "blank", "page", "file"}:
        return job.create(path, f"# {PurePosixPath(path).stem}", by_model=False)

    material = material_for(job, request, besides=path)
    prompt = (
        f"{material.text}Request: {request.text}\n\n"
        f'Write it. {"" if path else _ASK_FOR_A_TITLE}Give its text in Markdown as "content".'
        f"{' Draw on every note above.' if len(material.named) > 1 else ''}"
        f" Keep it under {DRAFT_WORDS} words, unless the request asks for more."
    )
    reply = job.ask(prompt, {"content": TEXT} if path else {"path": TEXT, "content": TEXT}, DRAFT_TOKENS)
    text = without_dead_links(job, reply["content"]).strip()
    if not stems(text):
        raise ToolError("The model wrote nothing.")
    text += _source_links(job, _sources(material, request, text))
    return job.create(path or _free_path(job, folder, PurePosixPath(reply["path"]).name), text, by_model=True)


def refers_back(words: str) -> bool:
    return bool(_REFERENCE.fullmatch(words))


def last_answer(job: Job) -> str:
    """With links to its sources in place of their numbers, which mean nothing outside the chat."""
    transcript, last = job.context.transcript, _last_exchange(job)
    paths = [transcript.ledger.by_number[number].file_path for number in last.sources] if last.cited else []
    return _MARKER.sub("", last.answer).strip() + _source_links(job, paths)


def without_dead_links(job: Job, text: str) -> str:
    """A link that the model made up becomes plain words."""
    return _LINK.sub(lambda link: link[0] if job.index.resolve(link[1]) else link[1], text)


def _last_exchange(job: Job) -> Exchange:
    """Passing over reports of writes, which are not what "that" means."""
    answers = (it for it in reversed(job.context.transcript.exchanges) if not it.answer.startswith(REPORT_OPENINGS))
    last = next(answers, None)
    if last is None:
        raise ToolError("There is no answer to save yet: ask something first.")
    return last


def _title(words: str) -> tuple[str, str]:
    """The name that the request gives, if any, and its other words."""
    found = _TITLE.search(hide_quotes(words))
    if found is None:
        return "", words
    start, end = found.span(found.lastgroup or 0)
    phrase_start = start - len("as ") if found["saved"] else start if found["bare"] else found.start()
    return unquoted(words[start:end]).strip("[]"), without(words, phrase_start, end)


def _folder(job: Job, words: str) -> tuple[str, str]:
    for found in _FOLDER.finditer(hide_quotes(words)):
        name = unquoted(words[found.start("name") : found.end("name")]).strip("/")
        is_said = found["said"] or "folder" in found[0] or found["name"].endswith("/")
        if is_said or (not name.startswith(".") and job.files.file(name).is_dir()):
            return f"{name}/", without(words, *found.span())
    return "", words


def _given_text(request: Request, words: str) -> str | None:
    """The note's very words, if the request holds them."""
    describes = re.search(r"(?i)\b(about|from|based|summari[sz]ing|using)\b", words)
    if request.dictated:
        return None if describes else unquoted(request.dictated)
    if refers_back(words) and request.statement:
        return request.statement
    saying = _SAYING.search(words)
    is_a_message = re.search(r"(?i)\bnote to\b", words)  # "a note to Dana saying thanks" is still to be written
    return unquoted(saying[1]) if saying and not is_a_message else None


def _free_path(job: Job, folder: str, title: str) -> str:
    """A title that code or the model chose is made fit for a file name, and gives way to any note that has it."""
    name = " ".join(re.sub(r"[^\w ,'’()&+-]", " ", title.removesuffix(".md").replace("_", " ")).split())
    if len(name) > TITLE_CHARACTERS:
        name = name[:TITLE_CHARACTERS].rpartition(" ")[0]
    names = [name, f"{name} (draft)"] if name else []
    free = (it for it in names if not job.index.resolve(it) and not job.files.file(f"{folder}{it}.md").exists())
    dated = f"{name or 'Draft'} {datetime.now():%Y-%m-%d %H%M%S}"
    return f"{folder}{next(free, dated)}.md"


def _sources(material: Material, request: Request, text: str) -> list[str]:
    own_words = stems(text) - stems(request.text)
    drawn_on = [path for path, shown in material.found.items() if len(own_words & stems(shown)) >= LEAST_BORROWED_WORDS]
    return [*material.named, *drawn_on]


def _source_links(job: Job, paths: list[str]) -> str:
    links = []
    for path in dict.fromkeys(paths):
        name = PurePosixPath(path).name.removesuffix(".md")
        links.append(f"[[{name if job.index.resolve(name) == path else path.removesuffix('.md')}]]")
    return f"\n\nSources: {', '.join(links)}" if links else ""
