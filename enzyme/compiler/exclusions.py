"""What changes when the set of excluded notes does: notes that enter are announced, and leftovers are purged."""

import posixpath
from collections.abc import Iterable

from enzyme.compiler import workspace
from enzyme.vault.hashes import path_key
from enzyme.vault.memory import LAST_EXCLUDED, recall, remember
from enzyme.vault.scan import Scan


class ExclusionLog:
    """The notes that the last build left out. Each is a token: the hashes of its path and of its file name."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        last = recall(scan.policy.vault, LAST_EXCLUDED)
        self._last = {field: str(last.get(field, "")) for field in ("rules", "by_path", "by_tag")}

    def were_excluded(self, paths: Iterable[str]) -> list[str]:
        """Those of these paths that were left out, or that have the name of one that has since moved."""
        last = self._last_tokens()
        if not last:
            return []
        moved = last - set(map(_token, (*self._scan.files, *self._scan.excluded)))
        moved_names = {token.partition(":")[2] for token in moved}
        return [path for path in paths if (it := _token(path)) in last or it.partition(":")[2] in moved_names]

    def update(self, by_tag: Iterable[str] | None = None) -> bool:
        """Record this build's. Returns whether more may be excluded now, in which case the leftovers are gone.

        A note that is absent may have moved to where it is excluded, so no leftover is worth the doubt.
        """
        scan, last = self._scan, self._last
        now = {
            "rules": scan.policy.fingerprint,
            "by_path": " ".join(map(_token, scan.excluded)),
            "by_tag": last["by_tag"] if by_tag is None else " ".join(map(_token, by_tag)),
        }
        is_tighter = now["rules"] != last["rules"]
        if now != last and not is_tighter:
            is_tighter = not {*now["by_path"].split(), *now["by_tag"].split()} <= self._last_tokens()
        if is_tighter:
            workspace.discard_leftovers(scan.policy.vault)
        if now != last or any(now.values()):
            remember(scan.policy.vault, LAST_EXCLUDED, now, also_outside=bool(now["by_path"] or now["by_tag"]))
        return is_tighter

    def _last_tokens(self) -> set[str]:
        return {*self._last["by_path"].split(), *self._last["by_tag"].split()}


def _token(path: str) -> str:
    return f"{path_key(path):x}:{path_key(posixpath.basename(path)):x}"
