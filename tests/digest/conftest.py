import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from digest import Agent
from tests.support.scripted_server import ScriptedServer

NOTES = {
    "Boat.md": "---\naliases: [Pipit]\n---\n# Boat\n\nThe dinghy is moored at Gull Creek, on buoy seven. %%private%%\n",
    "Garden/Beans.md": "The runner beans were sown on the ninth of May, beside the shed. #garden\n",
    "Glossary.md": "In this house, a sandwich means a meeting that falls between two holidays.\n",
    "Daily/2024-03-05.md": "Varnished the oars and bought copper nails for the [[Boat]].\n",
    "Private/Diary.md": "The safe's combination is quetzal.\n",
    "Secret.md": "#hidden\n\nThe other combination is axolotl.\n",
    ".enzyme/config.toml": 'exclude = ["Private"]\nexclude_tags = ["hidden"]\n',
}

MOORING = "Where is the dinghy moored?"
ABSENT = "Who composed the zarzuela Qwxlorp?"
NO_TOOLS = {"/props": {"default_generation_settings": {"n_ctx": 8192}, "chat_template_caps": {"supports_tools": False}}}


def window(tokens):
    return {"/props": {"default_generation_settings": {"n_ctx": tokens}}}


def answer(agent, prompt):
    *_, last = agent.prompt(prompt)
    return last


def latest(server):
    return server.posts[-1].body["messages"][-1]["content"]


@pytest.fixture
def notes():
    return dict(NOTES)


@pytest.fixture
def vault(compiled, notes):
    return compiled(notes)


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda script=("Noted.",), pages=None: stack.enter_context(ScriptedServer(script, pages))


@pytest.fixture
def chat(serve):
    """chat(vault, script) gives an agent on a scripted endpoint, and the server."""
    with ExitStack() as stack:

        def start(vault, script=("Noted.",), pages=None, **options):
            server = serve(script, pages)
            return stack.enter_context(Agent(vault, "scripted", base_url=server.url, **options)), server

        yield start


@pytest.fixture
def digest():
    def run(*arguments, stdin="", cwd=None, **environment):
        command = [sys.executable, "-m", "digest", *map(str, arguments)]
        done = subprocess.run(
            command, input=stdin, capture_output=True, text=True, cwd=cwd, env=os.environ | environment
        )
        assert "Traceback" not in done.stderr
        return done

    return run
