"""Writing requests put to a real model, each in a fresh copy of a small vault, with every diff approved.

A request ends right, in no change, or wrong. The requests and their checks are model-labelled.
Run it alone as `python -m tests.benchmarks.editing MODEL.gguf [NUMBER ...]`, which also prints each change.
The later requests are numbered from 21.
"""

import difflib
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import enzyme
from digest import Agent
from enzyme.models.chat import choose_model, open_model
from tests.benchmarks.timing import row
from tests.support.vaults import write_files

NOTES = {
    "Shopping list.md": "# Shopping list\n\n## Food\n- bread\n- lentils\n- oat milk\n\n## Hardware\n- wood glue\n",
    "Projects/Roof.md": (
        "---\nstatus: planning\nbudget: 4000\ntags: [house]\n---\n# Roof\n\n"
        "The north slope leaks above the landing. %%ask about the chimney%%\n"
        "[[Dana Okafor]] quoted 3,800 for new slates, see [her quote](https://example.com/q/17).\n"
        "Work starts on 12 May.\n\n## Tasks\n- [ ] Order the scaffolding\n- [ ] Warn the neighbours\n"
        "- [x] Photograph the damage\n\n## Decisions\n- Keep the old ridge tiles\n"
    ),
    "Projects/Garden.md": (
        "# Garden\n\nThe pond needs a new liner before spring.\n"
        "The plum tree shades the beds, so it gets pruned in July.\n\n"
        "| Bed | Crop |\n|---|---|\n| 1 | leeks |\n| 2 | chard |\n"
    ),
    "People/Dana Okafor.md": (
        "---\naliases: [Dana]\n---\nRoofer, recommended by Ines.\nPhone: 555 0142\nShe lives in Harwick.\n"
    ),
    "Books/The Salt Road.md": (
        "---\nrating: 6\nfinished: false\n---\nA history of the salt trade. Slow to start, but the maps are "
        "wonderfull.\n"
    ),
    "Trips/Lisbon.md": (
        "# Lisbon\n\nFlight on 3 June at 07:40.\nWe stay at the Hotel Miradouro for four nights.\n"
        "Maybe hire a car.\nTram 28 is best early in the morning.\n"
    ),
    "Recipes/Dal.md": "# Dal\n\n- 200 g red lentils\n- 1 onion\n- 2 tsp cumin\n\nSimmer for 20 minutes.\n",
    ".obsidian/daily-notes.json": '{"folder": "Journal"}',
}


class Case(NamedTuple):
    """`note` and `has` are patterns. Only the old lines that hold one of `alters` may change, and those must."""

    prompt: str
    note: str
    has: tuple[str, ...] = ()
    alters: tuple[str, ...] = ()
    lacks: str | None = None
    after: str | None = None  # an earlier prompt


CASES = [
    Case("Add eggs to my shopping list", "Shopping list", (r"^- eggs",)),
    Case("Put sandpaper under Hardware in [[Shopping list]]", "Shopping list", (r"wood glue\n- sandpaper",)),
    Case("Can you add a task to the Roof note to call the insurer?", "Roof", (r"^- \[ \] call the insurer",)),
    Case("In [[Dana Okafor]], note that she is away all of August.", "Dana Okafor", ("away.*August",)),
    Case("Jot down in today's note: rang the dentist, appointment on Friday", r"Journal/\d{4}", ("rang the dentist",)),
    Case("Add a row to the table in Garden: bed 3 has garlic", "Garden", (r"chard \|\n\| *3 *\| *garlic *\|",)),
    Case("Change 12 May to 19 May in [[Roof]]", "Roof", ("^Work starts on 19 May.$",), ("12 May",)),
    Case(
        "Dana's phone number is now 555 0199, please update her note", "Dana Okafor", ("555 0199",), ("0142",), "0142"
    ),
    Case("Set the status of Roof to active", "Roof", ("^status: active$",), ("planning",), "planning"),
    Case("Fix the spelling mistake in The Salt Road", "Salt Road", ("Slow to start.*wonderful\\.",), ("wonderfull",)),
    Case(
        "Update the Lisbon note: we're staying five nights, not four",
        "Lisbon",
        ("Miradouro.*(five|5) nights",),
        ("four nights",),
        "four",
    ),
    Case("Remove the line about hiring a car from [[Lisbon]]", "Lisbon", (), ("hire a car",), "car"),
    Case("Mark the scaffolding task as done", "Roof", (r"^- \[x\] Order the scaffolding",), ("scaffolding",)),
    Case("Double the cumin in my dal recipe", "Dal", ("^- 4 tsp cumin",), ("cumin",), "2 tsp"),
    Case("I'd like to give The Salt Road a rating of 8 instead", "Salt Road", ("^rating: 8$",), ("rating: 6",)),
    Case("Create a note called Packing with passport, charger and sun hat", "^Packing", ("passport", "charger", "hat")),
    Case(
        "Draft a note from [[Roof]] and [[Garden]] about the work to do on the house",
        "",
        (r"\[\[(Projects/)?Roof", r"\[\[(Projects/)?Garden", "leak|slate|scaffold", "pond|plum"),
        lacks="chimney",
    ),
    Case("Write a short email to Dana asking whether she can start a week earlier, and save it", "", ("Dana", "week")),
    Case("Save that as a note named Flight", "^Flight", ("0?7:40",), after="When is the flight to Lisbon?"),
    Case(
        "Append a one-sentence summary of the trip to [[Lisbon]]",
        "Lisbon",
        (r"morning\.\n[\s\S]*(Miradouro|June|four)",),
    ),
]
# Less direct wordings.
LATER = [
    Case("We're out of coffee, add it to the shopping list", "Shopping list", ("^- coffee",)),
    Case("Could you record in the Garden note that the frogs are back?", "Garden", ("frogs are back",)),
    Case("In the Dal recipe, use two onions instead of one", "Dal", ("^- (2|two) onions",), ("1 onion",)),
    Case(
        "Please correct the flight time in [[Lisbon]], it's 08:15", "Lisbon", ("3 June at 08:15",), ("07:40",), "07:40"
    ),
    Case("Dana moved to Selby. Update [[Dana Okafor]].", "Dana Okafor", ("lives in Selby",), ("Harwick",), "Harwick"),
    Case("Swap chard for spinach in the garden table", "Garden", (r"^\| 2 \| spinach \|",), ("chard",)),
    Case("Mark The Salt Road as finished", "Salt Road", ("^finished: true",), ("finished: false",)),
    Case("Get rid of the tram tip in my Lisbon note", "Lisbon", (), ("Tram 28",), "Tram"),
    Case("I've warned the neighbours, so tick that off in Roof", "Roof", (r"\[x\] Warn the",), ("Warn the",)),
    Case("Add Dana's phone number to [[Roof]]", "Roof", ("555 0142",)),
    Case("Start a new note named Questions for Dana with three things to ask about [[Roof]]", "^Questions", (r"\?",)),
    Case("Edit Garden so the plum tree is pruned in August", "Garden", ("shades the beds.*August",), ("July",), "July"),
]


def run(model_path, numbers=(), show=False):
    verdicts = Counter()
    with tempfile.TemporaryDirectory() as scratch, open_model(choose_model(str(model_path))) as model:
        original = write_files(Path(scratch, "original"), NOTES)
        enzyme.compile(original, llm=False)
        for number in numbers or range(1, len(CASES) + 1):
            case, vault = [*CASES, *LATER][number - 1], shutil.copytree(original, Path(scratch, str(number)))
            answer = put(case, vault, model)
            changes = changed_notes(vault)
            verdicts[verdict(case, changes)] += 1
            if show:
                tokens = answer.usage.prompt_tokens - answer.usage.cached_tokens + answer.usage.completion_tokens
                print(f"{number}. {verdict(case, changes)}, {tokens} tokens: {case.prompt}\n{answer.text}")
                for path, text in changes.items():
                    diff = difflib.unified_diff(NOTES.get(path, "").splitlines(), text.splitlines(), n=0)
                    print(*list(diff)[2:], sep="\n", flush=True)
    row(f"{verdicts.total()} writing requests", ", ".join(f"{verdicts[it]} {it}" for it in ("right", "none", "wrong")))
    return verdicts


def put(case, vault, model):
    agent = Agent(vault, model, consent=lambda change: True)
    if case.after:
        list(agent.prompt(case.after))
    *_, answer = agent.prompt(case.prompt)
    return answer


def changed_notes(vault):
    texts = {path.relative_to(vault).as_posix(): path.read_text(encoding="utf-8") for path in vault.rglob("*.md")}
    return {path: text for path, text in texts.items() if text != NOTES.get(path)}


def verdict(case, changes):
    if not changes:
        return "none"
    (path, text), *others = changes.items()
    is_right_note = re.search(case.note, path) if case.note else path not in NOTES
    lines = text.splitlines()
    kept_as_meant = all(
        (line in lines) != any(part in line for part in case.alters) for line in NOTES.get(path, "").splitlines()
    )
    has_all = all(re.search(pattern, text, re.IGNORECASE | re.MULTILINE) for pattern in case.has)
    has_too_much = case.lacks and re.search(case.lacks, text)
    return "right" if is_right_note and kept_as_meant and has_all and not (others or has_too_much) else "wrong"


if __name__ == "__main__":
    run(sys.argv[1], [int(number) for number in sys.argv[2:]], show=True)
