"""WriteFile: the only code in digest that changes a vault."""

import difflib
import re
import stat
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from digest.core.context import Context
from digest.core.private_files import new_private_file
from digest.core.sources import version_of
from digest.core.tools import BadArguments, Tool, ToolError, ToolOutput
from enzyme.errors import EnzymeError
from enzyme.index import Index
from enzyme.models.chat.protocol import Finish, Usage
from enzyme.search.results import Excerpt
from enzyme.system import write_atomically
from enzyme.terminal import inert
from enzyme.vault.policy import Policy

_FRONTMATTER = re.compile(rb"\A((?:\xef\xbb\xbf)?---[ \t]*\r?\n)(.*?)^---[ \t]*\r?\n", re.DOTALL | re.MULTILINE)
_PROPERTY_START = re.compile(rb"^(?=[^\s#-][^\n]*:)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Change:
    """An edit of an existing note, put to the user."""

    file_path: str
    mode: str
    diff: str


@dataclass(frozen=True, slots=True)
class Outcome:
    """`text` is code's own account of what was written. `excerpts` are what a model was shown."""

    text: str
    usage: Usage = field(default_factory=Usage)
    finish: Finish = "stop"
    excerpts: Sequence[Excerpt] = ()


Consent = Callable[[Change], bool]


def create_note(vault: Path, name: str, content: str) -> str:
    """The new note's vault-relative path. An existing file is never touched."""
    file_path = _writable_path(vault, name)
    target = vault / file_path
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.touch(exist_ok=False)  # claims the name, which a rename alone would not
    except FileExistsError:
        raise BadArguments(f"{file_path} already exists: choose another name, or append to it.") from None
    try:
        write_atomically(target, [_ending_a_line(content).encode(errors="replace")], mode=0o666)
    except OSError:
        target.unlink()
        raise
    return file_path


class NoteWriter:
    """`written` holds each note that it wrote, and the version of it that the model knows."""

    def __init__(self, index: Callable[[], Index], context: Context, consent: Consent | None) -> None:
        self._index, self._context, self._consent = index, context, consent
        self.written: dict[str, str] = {}

    def carry_out(self, prompt: str, stop: Event) -> Outcome | None:
        """None if this is not a request to write that code can direct."""
        return None

    def closing_notice(self, prompt: str) -> str | None:
        return None

    def tool(self) -> Tool:
        mode = {"type": "string", "enum": ["create", "append", "replace"]}
        properties = {"path": {"type": "string"}, "content": {"type": "string"}, "mode": mode}
        parameters = {"type": "object", "properties": properties, "required": ["path", "content"]}
        return Tool("WriteFile", "Write a Markdown note at a relative path, such as Title.md.", parameters, self.write)

    def write(self, path: str, content: str, mode: str = "create") -> ToolOutput:
        vault = self._index().vault
        assert vault is not None
        if not content.strip():
            raise BadArguments("content is empty.")
        content = inert(content)  # so that the diff shows every character that is written
        file_path = None if mode == "create" else self._existing(vault, path)
        if file_path is None:
            file_path = create_note(vault, path, content)
            self.written[file_path] = version_of((vault / file_path).read_bytes())
            return ToolOutput(f"Created {file_path}.", notice=f"Created {file_path}.")

        target = vault / file_path
        permissions = stat.S_IMODE(target.stat().st_mode)
        if not permissions & stat.S_IWUSR:
            raise ToolError(f"{file_path} is read-only.")
        old = target.read_bytes()
        has_changed = self._changed_since_read(file_path, target, old)
        if mode == "replace" and has_changed:
            raise ToolError(f"{file_path} has changed since it was read, so it was left alone. Read all of it again.")
        new = _edited(old, content, mode)

        if not self._consent or not self._consent(Change(file_path, mode, _diff(old, new, file_path))):
            raise ToolError(f"The user did not allow this change, so {file_path} was left alone.")
        backup = new_private_file("backups", vault, ".md")
        write_atomically(backup, [old])
        if _writable_path(vault, file_path) != file_path or target.read_bytes() != old:
            raise ToolError(f"{file_path} changed while the user was deciding, so it was left alone.")
        write_atomically(target, [new], mode=permissions)
        target.chmod(permissions)
        self.written[file_path] = "" if has_changed else version_of(new)
        done = f"{'Appended to' if mode == 'append' else 'Replaced'} {file_path}."
        return ToolOutput(done, notice=f"{done} The old text is in {backup}")

    def _existing(self, vault: Path, name: str) -> str | None:
        """The note with this path, or else the one that was shown under this name."""
        shown = self._context.transcript.ledger.latest(name)
        for spelling in (name, shown.file_path) if shown else (name,):
            if (vault / (file_path := _writable_path(vault, spelling))).is_file():
                return file_path
        try:
            namesake = self._index().read(name).file_path
        except EnzymeError:
            return None
        # A guess could change a note that the model has never seen.
        raise BadArguments(f"{file_path} does not exist: give its path if you mean {namesake}, or use mode create.")

    def _changed_since_read(self, file_path: str, target: Path, content: bytes) -> bool:
        version, index = version_of(content), self._index()
        if self.written.get(file_path) == version:
            return False
        # The model reads the index, which may be behind the disk.
        if target.stat().st_mtime_ns > index.path.stat().st_mtime_ns and index.is_stale():
            return True
        shown = [it for it in self._context.transcript.ledger.by_number.values() if it.file_path == file_path]
        if file_path not in self.written and all(source.version == version for source in shown):
            return False
        # An excerpt of the new text is not enough: the model must have seen all of it.
        seen = {line for source in shown if source.version == version for line in source.content.split("\n")}
        passages = index.read(file_path).passages
        return not all(seen.issuperset(passage.content.split("\n")) for passage in passages)


def _writable_path(vault: Path, name: str) -> str:
    name = name.strip().removeprefix("./")
    if not name.endswith(".md") and not re.search(r"\.[A-Za-z]{1,10}$", name):
        name += ".md"
    parts = name.split("/")
    if not name.endswith(".md") or name != inert(name) or re.search(r'[\\:*?"<>|\n\t]', name) or len(name) > 240:
        raise BadArguments("path must be a short, plain name that ends in .md, such as Folder/Title.md.")
    if not all(parts) or name.startswith("~") or any(part.strip().startswith(".") for part in parts):
        raise BadArguments("path must be relative to the vault, such as Title.md, and in no dot-folder.")
    if any((vault / part).is_symlink() for part in (name, *map(str, Path(name).parents[:-1]))):
        raise ToolError("path goes through a link, and links are not followed.")
    if not Policy.load(vault).allows_file(name):
        raise ToolError("That path is excluded by the vault's rules.")
    return name


def _edited(old: bytes, content: str, mode: str) -> bytes:
    """Keeps the note's line endings, and the properties that the model was not shown."""
    if old.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise ToolError("The note is not UTF-8, so it was left alone.")
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    added = _ending_a_line(content).encode().replace(b"\n", newline)
    if mode == "append":
        return old + (newline if old and not old.endswith(b"\n") else b"") + added
    before, after = _FRONTMATTER.match(old), _FRONTMATTER.match(added)
    if not before or not after:
        return before[0] + added if before else added
    # The model's properties update the note's, and remove none.
    merged = {it.partition(b":")[0].lower(): it for text in (before[2], after[2]) for it in _PROPERTY_START.split(text)}
    return before[1] + b"".join(merged.values()) + added[after.end(2) :]


def _ending_a_line(text: str) -> str:
    return text if text.endswith("\n") else f"{text}\n"


def _diff(old: bytes, new: bytes, file_path: str) -> str:
    before, after = (text.decode(errors="replace").splitlines() for text in (old, new))
    return "\n".join(difflib.unified_diff(before, after, file_path, file_path, lineterm=""))
