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


def ask_about_excerpts(request):
    excerpts = re.findall(r"^- (.*?)\.", request.body["messages"][-1]["content"], re.MULTILINE)
    return json.dumps({"questions": [f"How come {excerpt}?" for excerpt in excerpts]})


def catalyst_server(script=ask_about_excerpts):
    return ScriptedServer(script)


def catalysts_of(index):
    return sorted(text for _, text in index.snapshot.tables.catalysts)
