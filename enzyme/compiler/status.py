"""`enzyme status`: an index against its vault, from the header and two small sections."""

import time
from pathlib import Path
from typing import Any

from enzyme.artifact.container import Container
from enzyme.artifact.freshness import is_stale
from enzyme.artifact.records import CatalystSet, Report
from enzyme.vault.location import index_and_vault
from enzyme.vault.policy import Policy
from enzyme.vault.scan import Scan


def status_of(place: Path) -> dict[str, Any]:
    path, vault = index_and_vault(place)
    index = Container(path)
    header, scan = index.header, Scan(Policy.load(vault)) if vault else None
    report: Report = index.unpack(index.section("report"), Report)
    sets: list[CatalystSet] = index.unpack(index.section("catalyst_sets"), list[CatalystSet])

    def is_shown(file: str) -> bool:
        if not scan or file in scan.policy.closed_vaults:
            return True
        return scan.policy.allows_folder(file) if file.endswith("/") else scan.policy.allows_file(file)

    def listed(reasons: dict[str, str]) -> list[dict[str, str]]:
        return [{"file_path": file, "reason": reason} for file, reason in reasons.items() if is_shown(file)]

    losses = [f"{file}: {message}" for file, message in scan.losses()] if scan else []
    return {
        "index": str(path),
        "format_version": index.version,
        "size_bytes": index.stat.st_size,
        "built": time.strftime("%Y-%m-%d %H:%M", time.localtime(index.stat.st_mtime)),
        "stale": is_stale(index, scan) if scan else None,
        **{table: header.counts.get(table, 0) for table in ("notes", "passages", "entities", "catalysts")},
        "catalysts_due": header.catalysts_due,
        "gists": header.counts.get("gists", 0),
        "gists_due": header.gists_due,
        "catalyst_models": sorted({it.model for it in sets}),
        "embedder": header.embedder._asdict(),
        "skipped": listed(report.skipped),
        "unreadable": listed(report.unreadable),
        "unread_types": dict(scan.unread_types.most_common()) if scan else {},
        "problems": [
            {"file_path": it, "line": line, "reason": why} for it, line, why in report.problems if is_shown(it)
        ],
        "warnings": losses + report.warnings,
    }
