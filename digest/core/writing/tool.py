"""A chat's writer: the WriteFile tool, and the way in for requests that code directs."""

from collections.abc import Callable, Sequence
from threading import Event

from digest.core.context import Context
from digest.core.tools import BadArguments, Tool, ToolError, ToolOutput
from digest.core.writing.changes import appended, check_properties, edited, replaced
from digest.core.writing.directing import direct
from digest.core.writing.disk import Change, Consent, change_note, create_note, no_need_to_ask, writable_path
from digest.core.writing.job import NOTHING_WRITTEN, TEXT, Job, Outcome
from digest.core.writing.note import Note
from digest.core.writing.requests import read_request
from digest.core.writing.source import has_read_whole
from digest.core.writing.ticking import tick_numbers
from enzyme import Index, Vault, inert

__all__ = ["Change", "Consent", "NoteWriter", "Outcome"]

_DONE = {"append": "Appended to", "edit": "Edited", "replace": "Replaced"}
_MAY_ONLY_ASK_FOR_A_REPLY = (
    "give",
    "make",
    "turn",
    "take",
    "check",
    "remind",
    "tag",
    "link",
    "complete",
    "close",
    "sort",
    "shorten",
    "simplify",
)


class NoteWriter:
    """`written` lists the notes that it has written, the latest last. Without `consent`, no existing note changes."""

    def __init__(self, index: Callable[[], Index], context: Context, consent: Consent | None) -> None:
        self._index, self._context, self._consent = index, context, consent
        self.written: list[str] = []
        self._writes_before_turn = 0
        self._was_called = False
        self._own_texts: dict[str, bytes] = {}  # notes that the model wrote whole, and so need not read

    @property
    def wrote_this_turn(self) -> bool:
        return len(self.written) > self._writes_before_turn

    def carry_out(
        self,
        prompt: str,
        stop: Event,
        *,
        folders: Sequence[str] = (),
        tags: Sequence[str] = (),
        open_note: str | None = None,
    ) -> Outcome | None:
        """Begins each turn. None if the prompt is not a request to write that code can direct."""
        self._writes_before_turn, self._was_called = len(self.written), False
        request = read_request(prompt)
        if request is None:
            return None
        job = Job(self._index(), self.files, self._context, self._consent, self.written, stop, folders, tags, open_note)
        return direct(job, request)

    def closing_notice(self, prompt: str) -> str | None:
        """For the end of a turn that the model ran, since its reply may claim a write that never happened."""
        request = read_request(prompt)
        was_asked = request is not None and request.verb not in _MAY_ONLY_ASK_FOR_A_REPLY
        if self.wrote_this_turn or not (was_asked or self._was_called):
            return None
        if request and (request.action == "create" or request.verb == "write"):
            return f'{NOTHING_WRITTEN} To keep this reply, say "save that as a note".'
        return f"{NOTHING_WRITTEN} To change a note, name it, as in [[Title]]."

    def tick(self, numbers: Sequence[int]) -> list[str]:
        """Tick tasks by their numbers in the last list, without asking, and return their words."""
        job = Job(self._index(), self.files, self._context, no_need_to_ask, self.written, Event())
        tick_numbers(job, numbers)
        return [line.strip() for excerpt in job.excerpts for line in excerpt.content.split("\n")]

    def tool(self) -> Tool:
        mode = TEXT | {"enum": ["create", *_DONE]}
        properties = {"path": TEXT, "content": TEXT, "mode": mode, "old": TEXT}
        parameters = {"type": "object", "properties": properties, "required": ["path", "content"]}
        description = "Write a Markdown note at a relative path. Mode edit puts content in place of the exact text old."
        return Tool("WriteFile", description, parameters, self.write)

    def write(self, path: str, content: str, mode: str = "create", old: str = "") -> ToolOutput:
        self._was_called = True
        if old and mode != "edit":
            raise BadArguments("old is only for mode edit.")
        if not content.strip() and mode != "edit":
            raise BadArguments("content is empty.")
        content = inert(content)  # so that the diff shows every character that is written
        note = None if mode == "create" else self._existing(path)
        if note is None and mode == "edit":
            raise BadArguments("There is no such note to edit. Give its path inside the vault.")
        if note is None:
            path = create_note(self.files, path, content, by_model=True)
            self._wrote(path, is_all_its_own=True)
            return ToolOutput(f"Created {path}.", notice=f"Created {path}, as a draft.")

        is_its_own = self._own_texts.get(note.path) == note.data
        if mode == "replace" and not (is_its_own or has_read_whole(note, self._context.transcript.visible_sources())):
            raise BadArguments(
                f"You have not read all of {note.path} as it is now, so it was left alone. "
                "Use mode edit, or first read every page of it with source true."
            )
        if mode == "edit":
            changed = edited(note, old, content)
            check_properties(note, changed)
        else:
            changed = replaced(note, content) if mode == "replace" else appended(note, content)
        backup = change_note(self.files, note, changed, mode, self._consent)
        self._wrote(note.path, is_all_its_own=is_its_own or mode == "replace")
        done = f"{_DONE[mode]} {note.path}."
        return ToolOutput(done, notice=f"{done} The old text is in {backup}")

    @property
    def files(self) -> Vault:
        files = self._index().files
        if files is None:
            raise ToolError("This index has no vault to write in.")
        return files

    def _wrote(self, path: str, *, is_all_its_own: bool) -> None:
        self.written.append(path)
        self._own_texts.pop(path, None)
        if is_all_its_own:
            self._own_texts[path] = self.files.file(path).read_bytes()

    def _existing(self, name: str) -> Note | None:
        """The note with this path, or else the one that was shown or written under this name."""
        path = writable_path(self.files, name)
        if self.files.file(path).is_file():
            return Note.load(self.files, path)
        shown = [source.file_path for source in reversed(self._context.transcript.ledger.by_number.values())]
        known = [*reversed(self.written), *shown]
        namesake = self._index().resolve(name, among=known)
        if namesake in known:
            return Note.load(self.files, writable_path(self.files, namesake))
        if namesake:  # a guess could change a note that the model has never seen
            raise BadArguments(f"{path} does not exist: give its path if you mean {namesake}, or use mode create.")
        return None
