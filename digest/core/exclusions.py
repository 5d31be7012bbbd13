"""Whether what a chat has already shown the model may be sent again."""

from collections.abc import Iterable

from digest.core.sources import Source, version_on_disk
from enzyme.index import Index

_TELLING_CHARACTERS = 500


def may_still_send(sources: Iterable[Source], index: Index) -> bool:
    policy = index.snapshot.visibility.policy
    if policy is None:
        return True
    for path, source in {source.file_path: source for source in sources}.items():
        if not policy.allows_file(path):
            return False
        if policy.has_rules and not (policy.vault / path).exists() and not _was_renamed(source, index):
            return False  # it may have been moved to where a rule excludes it
    return True


def _was_renamed(source: Source, index: Index) -> bool:
    """Whether the very same file is now at a path that the rules allow."""
    found = index.catalyze(source.content[:_TELLING_CHARACTERS]).results if source.version else []
    return any(version_on_disk(index.vault, result.file_path) == source.version for result in found)
