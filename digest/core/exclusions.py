"""What a chat has drawn on, and the vault's rules as they are now, in; out, whether the chat may be sent again."""

from digest.core.sources import Source, version_on_disk
from digest.core.transcript import Transcript
from enzyme import Index

_TELLING_CHARACTERS = 500


class ExclusionGuard:
    """A turn costs one look at each note's file times. Only a note that has changed or gone is read or searched for."""

    def __init__(self) -> None:
        self._renamed: dict[str, str] = {}

    def may_still_send(self, transcript: Transcript, index: Index) -> bool:
        files = index.files
        if files is None or not files.has_rules:
            return True
        sources = transcript.ledger.by_number.values()
        notes: dict[str, Source | None] = dict.fromkeys(transcript.mentioned.union(*(it.notes for it in sources)))
        notes |= {source.file_path: source for source in sources}
        for shown_as, source in notes.items():
            path = self._renamed.get(shown_as, shown_as)
            if index.shows(path):
                continue
            if not files.allows(path):
                return False
            if not files.file(path).exists():  # it may have been moved to where a rule excludes it
                new_path = source and _path_now(source, index)
                if not new_path:
                    return False
                self._renamed[shown_as] = new_path
        return True


def _path_now(source: Source, index: Index) -> str | None:
    """Where the very same file is now, if that is a path that the rules allow."""
    found = index.catalyze(source.content[:_TELLING_CHARACTERS]).results if source.version else []
    return next((it.file_path for it in found if version_on_disk(index, it.file_path) == source.version), None)
