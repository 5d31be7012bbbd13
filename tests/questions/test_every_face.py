"""The same questions through `enzyme gather`, `digest` and MCP: what a user or a model is shown by each."""

import asyncio
import json
from datetime import date, timedelta

import mcp
import pytest

import enzyme
from digest import Agent
from enzyme.mcp_server import make_server
from tests.support.scripted_server import ScriptedServer
from tests.support.vaults import run_enzyme, write_files

TODAY = date.today()  # none of the three can be told another day
LAST_MONTH = TODAY.replace(day=1) - timedelta(20)
NINE_DAYS = [f"2022-05-{day:02}" for day in range(1, 27, 3)]
NOVEMBER = [f"2023-11-{day:02}" for day in range(1, 31)]
RECIPES = [f"Recipe {number}" for number in range(1, 25)]
ROWS = "".join(f"| widget {number} | Firm {number} |\n" for number in range(150))
ERRANDS = "".join(f"    - errand {number} in town\n" for number in range(80))
NOTES = {
    "Roof.md": f"The slates slipped. We chose lime mortar.\n\n- [ ] Book the tower 📅 {TODAY}\n- [x] Order lead",
    "Boiler.md": "The boiler passed its service.\n\n- [ ] Bleed the radiators 📅 2099-01-01",
    "Priya Hallam.md": "Priya manages the gauges.\n\n- [ ] Return her ladder",
    "Clippings/Magazine.md": "Lime mortar is the only mortar worth having, says this piece on lime mortar.",
    "Meetings/Meeting 7.md": "---\ndate: 2021-01-04\n---\nWe decided to hire a crane.",
    "Meetings/Meeting 8.md": "---\ndate: 2021-02-01\n---\nWe decided to buy a lathe. [[Priya Hallam]] was late.",
    "Meetings/Meeting 9.md": "---\ndate: 2021-03-01\n---\nWe decided to sell the van.",
    "Meetings/Meeting 10.md": "---\ndate: 2021-04-05\n---\nWe decided nothing.",
    "Films/Tidewater.md": "rating:: 10",
    "Films/Night Bus.md": "rating:: 8",
    "Films/Paper Moons.md": "rating:: 7.5",
    "Parts.md": f"| Part | Supplier |\n|---|---|\n{ROWS}| gudgeon pin | Harrow Marine |\n{ROWS.replace('wid', 'gad')}",
    "Outline.md": f"- Trip to Oban\n  - Day two\n{ERRANDS}    - collect the sextant from Moira",
    "Holiday.md": "We use the [booking page](https://example.org/book/77) for the ferry.",
    "Kiln.md": "# Bought\nIn spring.\n# Firing\nIt fires at cone six.",
    "Wrapper.md": "![[Kiln#Firing]]",
    "Money.md": "The household budget is tight. Account 00944710 pays it.",
    "Wohnung.md": "Die Mietvertragskündigung ging raus.",
    "Papers.md": "My will is in the blue box file.",
    "Daily/2020-01-05.md": "Dad's care is easy: he can stay at home. #family",
    "Daily/2020-06-05.md": "Dad's care is getting harder. #family",
    "Daily/2020-12-05.md": "We picked Larkfield for Dad's care. #family",
    "Daily/2024-03-10.md": "Planted the quince.",
    f"Daily/{LAST_MONTH}.md": "Mended the gate.",
    f"Daily/{TODAY - timedelta(7)}.md": "Swept the chimney.",
    **{f"Daily/{day}.md": "- Ran along the canal." for day in NINE_DAYS},
    **{f"Daily/{day}.md": f"Stacked crate {day[-2:]}." for day in NOVEMBER},
    **{f"{name}.md": f"#recipe {name} feeds four." for name in RECIPES},
}
# For each question, what must be shown and what must not.
CASES = {
    "Summarise [[Roof]]": (["slates slipped", "Order lead"], ["boiler"]),
    "Compare [[Roof]] and [[Boiler]]": (["slates slipped", "boiler passed"], ["Magazine"]),
    "decisions in meeting 8": (["buy a lathe"], ["hire a crane", "sell the van"]),
    "Do my monthly review for November 2023": ([f"crate {day[-2:]}" for day in NOVEMBER], ["quince"]),
    "Review my 2023": (["crate 01", "crate 30"], ["quince", "canal"]),
    "What themes keep coming up?": (["#family"], []),
    "How has my thinking on Dad's care changed?": (["stay at home", "getting harder", "Larkfield"], []),
    "Prepare me for Priya": (["manages the gauges", "was late", "Return her ladder"], ["Book the tower"]),
    "Which notes are tagged #recipe?": (["24 notes", *RECIPES], ["Tidewater"]),
    "Which notes link to [[Priya Hallam]]?": (["1 note", "Meeting 8"], ["Meeting 9"]),
    "Which films are rated 8 or more?": (["Tidewater", "Night Bus"], ["Paper Moons"]),
    "my last three meetings": (["Meeting 8", "Meeting 9", "Meeting 10"], ["Meeting 7"]),
    "How many times did I run in May 2022?": (["9 notes", *NINE_DAYS], []),
    "What tasks are open?": (["3 tasks", "Book the tower", "Bleed the radiators"], ["Order lead"]),
    "What is due this week?": (["Book the tower"], ["Bleed the radiators", "Return her ladder"]),
    "Who supplies the gudgeon pin?": (["Harrow Marine", "Part | Supplier", "[…]"], []),
    "Who do I collect the sextant from?": (["Moira", "Trip to Oban", "Day two"], []),
    "What is the link to the booking page?": (["https://example.org/book/77"], []),
    "Summarise [[Wrapper]]": (["cone six"], ["In spring"]),
    "budg": (["household budget", "taken as budget"], []),
    "Vertrag": (["ging raus", "taken as Mietvertragskündigung"], []),
    "4471": (["pays it", "taken as 00944710"], []),
    "why did we pik Larkfeild": (["We picked Larkfield", "taken as Larkfield"], []),
    "Where is my will?": (["blue box file"], []),
    "letzte Woche": (["Swept the chimney"], ["quince"]),
    "en mars 2024": (["quince"], ["chimney"]),
    "上个月": (["Mended the gate"], ["quince"]),
    "why lime mortar, not clippings": (["We chose lime mortar"], ["worth having"]),
}
UNKNOWN = "Who composed the zarzuela Qwxlorp?"


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    vault = write_files(tmp_path_factory.mktemp("faces"), NOTES)
    enzyme.compile(vault, llm=False)
    return vault


def mcp_gather(vault, calls):
    async def session():
        async with mcp.Client(make_server(enzyme.Index.open(vault))) as client:
            return [(await client.call_tool("gather", arguments)).structured_content for arguments in calls]

    return asyncio.run(session())


def shown_in(evidence):
    results = [f"{result['file_path']} {result['content']}" for result in evidence["results"]]
    return "\n".join([evidence["reading"], evidence["answer"] or "", *results])


def through_the_command(vault):
    lines = run_enzyme("gather", "-p", vault, "--stdin", "--json", stdin="\n".join(CASES)).stdout.splitlines()
    return [shown_in(json.loads(line)) for line in lines]


def through_mcp(vault):
    return [shown_in(evidence) for evidence in mcp_gather(vault, [{"question": question} for question in CASES])]


def through_digest(vault):
    """Its reading, its answer, and the evidence that it sent to the model, if it called one."""
    shown = []
    with ScriptedServer(["Noted."] * len(CASES)) as server:
        for question in CASES:
            calls = len(server.posts)
            with Agent(vault, "scripted", base_url=server.url) as agent:
                events = list(agent.prompt(question))
            readings = [getattr(event, "reading", "") or "" for event in events]
            sent = [post.body["messages"][-1]["content"] for post in server.posts[calls:]]
            shown.append("\n".join([*readings, events[-1].text, *sent]))
    return shown


@pytest.mark.parametrize("face", [through_the_command, through_mcp, through_digest])
def test_each_question_shows_what_it_should(vault, face):
    faults = {}
    for (question, (wanted, unwanted)), text in zip(CASES.items(), face(vault), strict=True):
        if wrong := [it for it in wanted if it not in text] + [it for it in unwanted if it in text]:
            faults[question] = wrong
    assert faults == {}


def test_a_list_cut_by_the_budget_gives_its_total_and_how_to_get_the_rest(vault):
    (cut,) = mcp_gather(vault, [{"question": "notes tagged #recipe", "budget": 50}])
    assert 0 < len(cut["results"]) < cut["total"] == len(RECIPES)
    assert "raise `budget`" in cut["answer"]


def test_weak_matches_are_shown_and_marked(vault):
    (weak,) = mcp_gather(vault, [{"question": UNKNOWN}])
    assert (weak["familiarity"], bool(weak["results"])) == ("none", True)
    run = run_enzyme("gather", "-p", vault, UNKNOWN)
    assert "weak match" in run.stdout
    assert "only weak matches" in run.stderr


def test_a_folder_is_the_scope_whatever_the_question_says(vault):
    (tasks, fact) = mcp_gather(vault, [{"question": it, "folder": "Clippings"} for it in ("open tasks", "mortar")])
    assert (tasks["total"], [result["file_path"] for result in fact["results"]]) == (0, ["Clippings/Magazine.md"])
    assert "Roof" not in run_enzyme("gather", "-p", vault, "--folder", "Clippings", "mortar").stdout
