from datetime import date

import pytest

import enzyme
from tests.support.vaults import write_files

TODAY = date(2026, 3, 11)  # a Wednesday
RUN = "- Ran round the reservoir."
NOTES = {
    "Films/Films.md": "An index of what I have seen.",
    "Films/Tidewater.md": "---\nrating: 9\nyear: 1994\nwatched: 2026-01-04\ngenre: [drama]\nrewatch: true\n---\n",
    "Films/Night Bus.md": "---\nrating: 10\nyear: 2011\nwatched: 2025-12-20\ngenre: [comedy]\nrewatch: false\n"
    "---\nWith [[Ada Quill]].",
    "Films/The Last Mile.md": "---\nrating: 7.5\nyear: 1999\nwatched: 2026-02-14\ngenre: [drama, sport]\n---\n",
    "Films/Paper Moons.md": "---\nyear: 2024\ngenre: [comedy]\n---\nNot seen yet.",
    "Ada Quill.md": "---\naliases: [Ada]\n---\nAda has two children, and keeps bees.\n\n- [ ] Return her ladder",
    "Roof.md": (
        "The slates on the north side slipped in the storm. We chose lime mortar over cement.\n\n"
        "- Scaffolding\n  - [ ] Book the tower 📅 2026-03-13\n- [ ] Pay the slater [due:: 2026-03-02]\n"
        "- [x] Order slates ✅ 2026-03-03\n- [-] Hire a crane\n- [ ] Ask [[Ada Quill]] about gutters 📅 2026-04-01"
    ),
    "Boiler.md": "The boiler was serviced and passed. Its pressure should stay near one bar.",
    "Clippings/Mortar.md": "Lime mortar lets old slates breathe, says a magazine about mortar.",
    "Daily/2026-02-02.md": f"{RUN}\n- Coffee [spent:: £3.20]\n- Train [spent:: £12]",
    "Daily/2026-02-09.md": f"{RUN}\n- Lunch with [[Ada Quill]].\n- [ ] Buy stamps",
    "Daily/2026-02-10.md": "- No run today, my knee hurts.\n- Coffee [spent:: £2.80]",
    "Daily/2026-02-16.md": f"{RUN}\n- [ ] Ring [[Ada Quill]]",
    "Daily/2026-03-02.md": RUN,
}


@pytest.fixture(scope="session")
def notes_vault(tmp_path_factory):
    """Shared between tests: copy it before changing it."""
    vault = write_files(tmp_path_factory.mktemp("questions"), NOTES)
    enzyme.compile(vault, llm=False)
    return vault


@pytest.fixture(scope="session")
def index(notes_vault):
    return enzyme.Index.open(notes_vault)


@pytest.fixture
def ask(index):
    """The evidence for the last of a conversation's questions."""

    def gather(*questions, of=index, **options):
        thread = []
        for question in questions:
            evidence = of.gather(question, earlier=thread, today=TODAY, **options)
            thread = evidence.thread
        return evidence

    return gather
