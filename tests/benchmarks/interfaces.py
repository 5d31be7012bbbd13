"""Every other command, the Python interface and MCP, on one vault."""

import asyncio
import time
from statistics import median

import mcp

import enzyme
from tests.benchmarks.timing import ENZYME, process_seconds, row, timed


def run(vault, queries, scratch):
    enzyme.compile(vault, llm=False)
    query, note = queries[0]["query"], queries[0]["relevant"][0]
    commands = [
        ["petri"],
        ["petri", "--html", scratch / "map.html"],
        ["related", note],
        ["inspect", note],
        ["inspect", "--json"],
        ["check"],
        ["verify"],
        ["export", scratch / "copy.enzyme"],
    ]
    for command in commands:
        seconds = process_seconds(ENZYME, *command, "-p", vault, runs=3, check=command != ["check"])
        row(" ".join(["enzyme", *(it for it in command if str(it).strip("-").isalpha())]), f"{seconds:.2f} s")

    index = enzyme.Index.open(vault)
    calls = {
        "Index.open": lambda: enzyme.Index.open(vault),
        "catalyze, budget 500": lambda: index.catalyze(query, budget=500),
        "catalyze, in a folder": lambda: index.catalyze(query, folders=[note.split("/")[0]]),
        "catalyze, with a date": lambda: index.catalyze(f"{query} in March 2024"),
        "gather, a fact": lambda: index.gather(query),
        "gather, a summary": lambda: index.gather(f"Summarise [[{note}]]"),
        "list": lambda: index.list(limit=100),
        "tasks": index.tasks,
        "petri": index.petri,
        "related": lambda: index.related(note),
        "read": lambda: index.read(note),
    }
    for name, call in calls.items():
        row(f"Python {name}", f"{1e3 * median(timed(call) for _ in range(15)):.1f} ms")
    tools = {"search": {"query": query}, "gather": {"question": query}, "list": {}, "tasks": {}, "petri": {}}
    asyncio.run(over_mcp(vault, tools | {"related": {"note": note}, "read": {"note": note}}))


async def over_mcp(vault, calls):
    started = time.perf_counter()
    async with mcp.Client(mcp.StdioServerParameters(command=ENZYME, args=["mcp", "-p", str(vault)])) as client:
        row("MCP start", f"{time.perf_counter() - started:.2f} s")
        for name, arguments in calls.items():
            times = []
            for _ in range(15):
                started = time.perf_counter()
                assert not (await client.call_tool(name, arguments)).is_error
                times.append(time.perf_counter() - started)
            row(f"MCP {name}", f"{1e3 * median(times):.1f} ms")
