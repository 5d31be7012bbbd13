"""The published index goes in, in whatever state it is; what a new build can reuse of it comes out."""

import os
from contextlib import suppress
from typing import NamedTuple

from enzyme.artifact.container import Container, Damaged, NotAnIndex
from enzyme.artifact.records import CatalystSet, Gist, Header
from enzyme.artifact.tables import Tables
from enzyme.compiler import workspace
from enzyme.compiler.job import Job
from enzyme.vault.location import index_path


class Previous(NamedTuple):
    tables: Tables | None  # only if all of it is sound
    header: Header | None
    sets: list[CatalystSet]
    gists: list[Gist]


def open_previous(job: Job) -> Previous:
    path, header, sets, gists = index_path(job.vault), None, [], []
    if not path.exists():
        return Previous(None, None, [], [])
    try:
        with suppress(Damaged):
            remains = Tables(Container(path, may_be_cut=True))
            header = remains.container.header
            sets = list(remains.catalyst_sets)
            packed = remains.gist_record.all_bytes() if remains.has_gists else []
            gists = [remains.container.unpack(record, Gist) for record in packed]
            tables = Tables(Container(path))
            tables.check_columns()
            return Previous(tables, header, sets, gists)
    except NotAnIndex:
        aside = workspace.set_aside_file(job.vault)
        os.replace(path, aside)
        job.outcome.warnings.append(
            f"{path} was not an index, and has been rebuilt. It is set aside as {aside.name} until exclusions change."
        )
    else:
        job.outcome.warnings.append(
            f"{path} was damaged, and has been rebuilt with {len(gists)} gists and {len(sets)} sets of catalysts saved."
        )
    return Previous(None, header, sets, gists)
