"""Seven fictional vaults, each organised in its own way, which the model-labelled questions are about.

`VAULTS` maps a vault's name to its files' paths and texts. Questions are asked on `TODAY`; weeks start on Monday.
The facts are in the tables beside this file, one row for each note or task.
"""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

TODAY = date(2025, 6, 18)  # a Wednesday

HABITS = {
    "Ran 5k along the canal.": 0.3,
    "Went swimming at the lido.": 0.15,
    "Practised piano for half an hour.": 0.35,
    "Had a migraine in the afternoon.": 0.1,
    "Called Mum.": 0.14,
    "Yoga class in the evening.": 0.12,
    "Baked sourdough.": 0.08,
}
EVENTS = {
    "2025-04-24": "Planted six tomato seedlings and two courgettes on the balcony.",
    "2025-04-29": "Got a haircut at Marlow's.",
    "2025-05-06": "Dentist: Dr Okafor did two fillings, which cost 180 pounds.",
    "2025-05-09": "Lunch with [[Priya Nair]] at the noodle bar.",
    "2025-05-13": "Took the car to the garage. They replaced the brake pads and the wipers.",
    "2025-05-17": "Eleven people came to the barbecue. We served halloumi, corn and lamb.",
    "2025-05-22": "Coffee with [[Tom Becker]], who recommended the podcast Slow Burn.",
    "2025-05-27": "Descaled the kettle. It takes 50 grams of citric acid.",
    "2025-06-03": "Got a haircut, shorter this time.",
    "2025-06-05": "Walked home with [[Priya Nair]] and talked about her move.",
    "2025-06-12": "The vet says Biscuit weighs 14 kilos and should lose two.",
}


def _tables():
    """Each table in tables.txt starts with `== name`, then its header. Empty cells are left out of a row."""
    tables = {}
    for section in Path(__file__).with_name("tables.txt").read_text(encoding="utf-8").split("== ")[1:]:
        name, *lines = section.strip().splitlines()
        rows = csv.DictReader(lines, delimiter="|", quoting=csv.QUOTE_NONE)
        tables[name] = [{key: cell for key, cell in row.items() if cell} for row in rows]
    return tables


def _days():
    chance = random.Random(7)
    for back in range(60, -1, -1):
        day = (TODAY - timedelta(back)).isoformat()
        if day in EVENTS or back < 10 or chance.random() > 0.1:
            lines = [line for line, share in HABITS.items() if chance.random() < share]
            lines += [EVENTS[day]] if day in EVENTS else []
            yield {
                "name": day,
                "mood": str(chance.randint(2, 9)),
                "sleep": str(chance.randint(10, 18) / 2),
                "steps": str(chance.randint(2000, 15000)),
                "meditated": chance.choice(["true", "false"]),
                "text": "\n".join(f"- {line}" for line in lines or ["A quiet day."]),
            }


def _tracked_days():
    chance = random.Random(11)
    for back in range(48, -1, -1):
        yield {
            "name": (TODAY - timedelta(back)).isoformat(),
            "workout": chance.choice(["gym", "run", "none", "none"]),
            "water": str(chance.randint(3, 9)),
            "weight": f"{chance.randint(790, 830) / 10} kg",
            "screen-time": f"{chance.randint(4, 24) * 10} min",
            "alcohol": chance.choice(["yes", "no", "no"]),
            "text": "".join(f"- [{chance.choice('x ')}] {habit}\n" for habit in ("Stretch", "Floss")),
        }


TABLES = _tables() | {"days": list(_days()), "tracked days": list(_tracked_days())}


def _fields(row):
    return {key: value for key, value in row.items() if key not in ("name", "text")}


def _with_frontmatter(row):
    properties = "".join(f"{key}: {value}\n" for key, value in _fields(row).items())
    return (f"---\n{properties}---\n" if properties else "") + row["text"] + "\n"


def _with_inline_fields(row, tag):
    fields = "".join(f"{key}:: {value}\n" for key, value in _fields(row).items())
    return f"# {row['name']}\n\n#{tag}\n\n{fields}\n{row['text']}\n"


def _in_folders(**tables):
    return {
        f"{folder}/{row['name']}.md": _with_frontmatter(row)
        for folder, table in tables.items()
        for row in TABLES[table]
    }


def _with_tasks(files, table, due_form, done_form):
    for task in TABLES[table]:
        if "## Tasks" not in files[task["path"]]:
            files[task["path"]] += "\n## Tasks\n\n"
        due = due_form.format(task["due"]) if "due" in task else ""
        done = done_form.format(task["done"]) if "done" in task else ""
        files[task["path"]] += f"- [{task.get('mark', ' ')}] {task['text']}{due}{done}\n"
    return files


_FOLDERS = _in_folders(
    Books="books",
    Films="films",
    Recipes="recipes",
    Meetings="meetings",
    People="people",
    Projects="projects",
    Trips="trips",
)
_FLAT = {
    f"{row['name']}.md": _with_inline_fields(row, tag)
    for tag in ("paper", "expense", "plant", "restaurant", "idea", "person", "project")
    for row in TABLES[f"#{tag}"]
}
_DAILY = _in_folders(Daily="days", Meetings="work meetings", People="colleagues", Projects="work projects")


def _typed(folder, table, kind):
    return {f"{folder}/{row['name']}.md": _with_frontmatter({"type": kind} | row) for row in TABLES[table]}


def _outline(row):
    """A Logseq page. In the table, semicolons part its blocks."""
    fields = "".join(f"{key}:: {value}\n" for key, value in _fields(row).items())
    return (fields and fields + "\n") + "".join(f"- {block}\n" for block in row["text"].split(";"))


_DATAVIEW = (
    {f"Library/{row['name']}.md": _with_inline_fields(row, "book") for row in TABLES["library"]}
    | {f"Journal/2025/{row['name']}.md": _with_inline_fields(row, "daily") for row in TABLES["tracked days"]}
    | _in_folders(**{"Media/Video Games": "games"})
)
_PARA = (
    _typed("1 Projects", "para projects", "project")
    | _typed("2 Areas", "para areas", "area")
    | _typed("3 Resources/Contacts", "para people", "person")
    | _typed("4 Archive", "para archive", "project")
    | _typed("Meetings", "para meetings", "meeting")
)
_LOGSEQ = {"logseq/config.edn": "{}"} | {
    f"{folder}/{row['name']}.md": _outline(row)
    for folder in ("pages", "journals")
    for row in TABLES[f"logseq {folder}"]
}
_STUDENT = _in_folders(**{"Zettelkasten": "slips", "Uni/Assignments": "assignments", "Uni/Textbooks": "textbooks"})

VAULTS = {
    "folders": _with_tasks(_FOLDERS, "folders tasks", " 📅 {}", " ✅ {}"),
    "flat": _with_tasks(_FLAT, "flat tasks", " [due:: {}]", " [completion:: {}]"),
    "daily": _with_tasks(_DAILY, "daily tasks", " 📅 {}", " ✅ {}"),
    "dataview": _DATAVIEW,
    "para": _with_tasks(_PARA, "para tasks", " 📅 {}", " ✅ {}"),
    "logseq": _LOGSEQ,
    "student": _STUDENT,
}
