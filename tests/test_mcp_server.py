import asyncio
import os

import mcp

import enzyme
from tests.support.catalysts import NOTES
from tests.support.vaults import enzyme_command, write_files

LONG = "\n\n".join(
    f"Paragraph {number} goes on about the weather at some length, as the others do too." for number in range(40)
)


def test_the_sdk_client_over_stdio(compiled):
    vault = compiled(NOTES | {"Long.md": LONG, "Jam.md": "---\njars: 4\n---\n- [ ] Label them 📅 2026-01-05"})
    program, *arguments = enzyme_command("mcp", "-p", vault)

    async def session():
        async with mcp.Client(
            mcp.StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
        ) as client:

            async def call(name, **arguments):
                reply = await client.call_tool(name, arguments)
                return reply.content[0].text if reply.is_error else reply.structured_content

            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {"gather", "list", "tasks", "search", "petri", "related", "read"}
            assert all(tool.annotations.read_only_hint and tool.output_schema for tool in tools)

            results = (await call("search", query="kiln", budget=50, tag="pottery", since="2001-01-01"))["results"]
            assert results[0]["file_path"] == "Work/Kiln.md"
            assert sum(len(result["content"]) for result in results) <= 200
            assert 1 <= len((await call("petri", budget=100))["entities"]) < len((await call("petri"))["entities"])
            assert (await call("related", note="Kiln"))["results"][0]["file_path"] == "Work/Glaze.md"

            assert (await call("gather", question="how many jars in total?"))["value"] == 4
            assert (await call("list", where=["jars > 3"]))["notes"][0]["properties"] == {"jars": 4}
            assert (await call("tasks", due_before="2026-01-06"))["tasks"][0]["line"] == 4

            pages = [await call("read", note="Long", budget=300)]
            while start := pages[-1]["next_start"]:
                pages.append(await call("read", note="Long", budget=300, start=start))
            assert len(pages) > 2
            assert "\n".join(it["content"] for page in pages for it in page["passages"]) == LONG.replace("\n\n", "\n")

            write_files(vault, {".enzymeignore": "Work/", "New.md": "Quinces ripen late."})
            assert "no note called" in await call("read", note="Kiln")
            enzyme.compile(vault, llm=False)
            assert (await call("search", query="quince"))["results"][0]["file_path"] == "New.md"

    asyncio.run(session())
