"""A scripted catalyst model, and notes for it to write about."""

import json
import re

from tests.support.scripted_server import ScriptedServer

NOTES = {
    "Garden/Beans.md": "The runner beans climbed the fence and flowered scarlet in July. #garden",
    "Garden/Compost.md": "The compost heap steams on cold mornings since we added straw. #garden",
    "Work/Kiln.md": "The kiln cracked its shelf during the stoneware firing. #pottery [[Ada]]",
    "Work/Glaze.md": "The celadon glaze crawls wherever the bisque was dusty. #pottery [[Ada]]",
    "People/Ada.md": "Ada teaches the evening class and lends us her wheel.",
}


def is_for_gist(request):
    return request.body["messages"][-1]["content"].startswith("Note: ")


def ask_about_excerpts(request):
    """For a pair of entries, a question that joins them. For a section, each paragraph's first sentence."""
    prompt = request.body["messages"][-1]["content"]
    if is_for_gist(request):
        openings = re.findall(r"^(.*?)\.", prompt.split("\n\n")[1], re.MULTILINE)
        return json.dumps(
            {"summary": [f"The note says {it}." for it in openings], "underlying_issues": ["paying attention"]}
        )
    entries = re.findall(r"^- [^:]*: (.*?)\.", prompt, re.MULTILINE)
    return json.dumps({"story": f"Overall, {'; '.join(entries)}.", "question": f"Why {', while '.join(entries)}?"})


def catalyst_server(script=ask_about_excerpts):
    return ScriptedServer(script)


def catalysts_of(index):
    return sorted(text for _, text in index.snapshot.tables.catalysts)
