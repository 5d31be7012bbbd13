import os
import re
import select
import subprocess
import sys
import threading

import pytest

from digest.core.private_files import private_folder
from digest.terminal.live import split_finished_blocks
from tests.support.scripted_server import calls, delta, says, stream
from tests.support.systems import needs_pty

# Makes the pseudo-terminal the controlling one, so that Ctrl-C is a signal as it is for a user.
LAUNCH = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSCTTY); from digest.cli import main; main()"


class Terminal:
    def __init__(self, *arguments):
        self.keyboard, screen = pytest.importorskip("pty").openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-c", LAUNCH, *map(str, arguments)],
            stdin=screen,
            stdout=screen,
            stderr=screen,
            start_new_session=True,
            env=os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30", "PROMPT_TOOLKIT_NO_CPR": "1"},
        )
        os.close(screen)
        self.shown, self.read_to = "", 0

    def expect(self, text):
        while (found := self.shown.find(text, self.read_to)) < 0:
            assert select.select([self.keyboard], [], [], 60)[0], f"{text!r} never came:\n{self.shown}"
            self.shown += os.read(self.keyboard, 65536).decode(errors="replace")
        self.read_to = found + len(text)

    def type(self, keys):
        self.expect("\x1b[?2004h")  # the line editor is listening
        self.press(keys)

    def press(self, keys):
        os.write(self.keyboard, keys.encode())


@needs_pty
def test_a_whole_chat_at_a_terminal(serve, vault):
    release = threading.Event()
    append = ("WriteFile", {"path": "Glossary.md", "content": "More.", "mode": "append"})
    create = ("WriteFile", {"path": "New.md", "content": "New."})
    script = [says("At **Gull", " Creek** [1].\x1b[2J"), stream(delta(content="Slowly"), release.wait)]
    server = serve([*script, calls(append), "Declined.", calls(append), "Added.", calls(append, create), "[1]: Afresh"])
    terminal = Terminal(vault, "--base-url", server.url)
    try:
        terminal.type("Where is the dinghy moored? [[Glo")
        terminal.expect("Glossary")
        terminal.press("\t")
        terminal.expect("]]")
        terminal.press("\r")
        terminal.expect("1 call")
        assert "moored? [[Glossary]]" in server.posts[0].text
        assert re.search(r"\x1b\[1mGull Creek", terminal.shown)
        assert "\x1b[2J" not in terminal.shown

        terminal.type("Go on\r")
        terminal.expect("Slowly")
        terminal.press("\x03")
        terminal.expect("Stopped.")

        for reply, outcome in (("\r", "Declined."), ("y\r", "Added.")):
            terminal.type("Add more\r")
            terminal.expect("+More.")
            terminal.type(reply)
            terminal.expect(outcome)
            assert (vault / "Glossary.md").read_text().endswith("More.\n") == (outcome == "Added.")

        terminal.type("Add more, and a new note\r")
        terminal.expect("+More.")
        terminal.type("\x03")
        terminal.expect("Stopped.")
        assert not (vault / "New.md").exists()
        assert "^C" not in terminal.shown

        terminal.type("")
        (vault / ".enzymeignore").write_text("Glossary.md\n")
        terminal.press("/help\r")
        terminal.expect("a new chat starts")
        terminal.type("Hello\r")
        terminal.expect("[1]: Afresh")
        terminal.type("\x04")
        assert terminal.process.wait(60) == 0
        assert len(list(private_folder("chats", vault).glob("*.json"))) == 2
    finally:
        release.set()
        terminal.process.kill()
        os.close(terminal.keyboard)


@pytest.mark.parametrize(
    ("text", "finished"),
    [("One.\n\nTwo.\n\nTh", "One.\n\nTwo."), ("One.\n\n```\na\n\nb", "One."), ("- a\n\n  b", ""), ("One.\n\n", "")],
)
def test_only_whole_blocks_are_printed_for_good(text, finished):
    assert split_finished_blocks(text)[0] == finished
