import json
import os
import shutil
import subprocess
import sysconfig

import pytest

import enzyme
from tests.support.catalysts import NOTES, catalyst_server
from tests.support.reference import reference
from tests.support.schemas import check_against
from tests.support.systems import IS_WINDOWS, needs_pty
from tests.support.vaults import ROOT, enzyme_command, enzyme_json, run_enzyme, write_files

FAULTY = {
    "Index.md": "---\ntitle: a: b\n---\n[[Kiln]] [[Nowhere]]\n[[the teacher]] [[Hidden]] ![[photo.png]]",
    "People/Ada.md": "---\naliases: [the teacher]\n---\nAda lends us her wheel.",
    "Hidden.md": "[[Also nowhere]]",
    ".enzymeignore": "Hidden.md",
    "Binary.md": b"\0",
    "Evil.md"
    if IS_WINDOWS
    else "Evil\x1b[2J.md": "Boo \x1b]0;title\x07 \x9b31m kiln [red]{x}[/red] #t\x1bag [[L\x1b[1mink]]",
}


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    vault = write_files(tmp_path_factory.mktemp("vault"), NOTES | FAULTY)
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url)
    return vault


def at_a_terminal(*arguments, **environment):
    import pty

    ours, theirs = pty.openpty()
    subprocess.run(enzyme_command(*arguments), stdout=theirs, check=True, env=os.environ | environment)
    return os.read(ours, 1 << 16).decode()


@pytest.mark.parametrize(
    ("schema", "command"),
    [
        ("catalyze", ["catalyze", "kiln in 2020", "--explain"]),
        ("catalyze", ["catalyze", "kiln", "--budget", "60", "--since", "2020"]),
        ("related", ["related", "Kiln"]),
        ("build", ["refresh", "--no-llm"]),
        *((name, [name]) for name in ("petri", "inspect", "check", "status", "verify")),
        ("export", ["export", "copy.enzyme"]),
    ],
)
def test_json_output_fits_its_schema(vault, tmp_path, schema, command):
    lines = run_enzyme(*command, "-p", vault, "--json", status=int(schema == "check"), cwd=tmp_path).stdout.splitlines()
    assert lines
    for line in lines:
        check_against(schema, json.loads(line))


def test_the_header_fits_its_schema(vault):
    check_against("header", enzyme_json("verify", "-p", vault)["header"])


def test_check_reports_like_a_compiler(vault):
    lines = [line for line in run_enzyme("check", "-p", vault, status=1).stdout.splitlines() if "Evil" not in line]
    assert [line.partition(": ")[0] for line in lines] == ["Binary.md:1", "Index.md:2", "Index.md:4", "Index.md:5"]
    assert lines[2].endswith("broken link [[Nowhere]]")
    assert lines[3].endswith("write [[Ada|the teacher]]")


def test_stdin_gives_a_line_for_each_line(vault):
    lines = "\ufeffglaze\r\n\ncompost\n".replace(os.linesep, "\n")  # Windows adds the carriage return itself
    output = run_enzyme("catalyze", "--stdin", "--json", "-n", "1", "-p", vault, stdin=lines).stdout
    firsts = [[result["file_path"] for result in json.loads(line)["results"]] for line in output.splitlines()]
    assert firsts == [["Work/Glaze.md"], [], ["Garden/Compost.md"]]


def test_the_vault_is_found_upward_or_from_the_environment(vault, tmp_path):
    assert "Work/Glaze.md:1" in run_enzyme("catalyze", "celadon", cwd=vault / "Garden").stdout
    assert (
        "Work/Glaze.md:1"
        in run_enzyme("catalyze", "celadon", cwd=tmp_path, env={"ENZYME_VAULT_ROOT": str(vault)}).stdout
    )


@needs_pty
def test_matches_are_highlighted_unless_colour_is_off(vault):
    assert "\x1b[1mceladon" in at_a_terminal("catalyze", "celadon", "-n", "1", "-p", vault, NO_COLOR="", TERM="xterm")
    for command in (["catalyze", "boo", "-n", "2"], ["petri"], ["related", "Kiln"], ["inspect"], ["status"]):
        assert not {"\x1b", "\x07", "\x9b"} & set(at_a_terminal(*command, "-p", vault, NO_COLOR="1"))


def test_under_cron_success_is_silent(make_vault):
    run = run_enzyme("refresh", make_vault({"é.md": "明天"}), "--quiet", env={"LC_ALL": "C"})
    assert (run.stdout, run.stderr) == ("", "")


def test_under_cron_nothing_is_downloaded(make_vault, tmp_path):
    bare = {"HF_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    assert "not on this machine" in run_enzyme("refresh", make_vault(NOTES), "--quiet", env=bare, status=1).stderr


@pytest.mark.parametrize(
    ("command", "status", "cure"),
    [
        (["catalyze", "x"], 1, "Run `enzyme init`"),
        (["status"], 1, "Run `enzyme init`"),
        (["init"], 1, "has no notes"),
        (["init", "absent"], 1, "is not a folder"),
        (["init", "--guide", "absent.md"], 1, "No such file"),
        (["catalyze"], 2, "QUERY"),
        (["catalyze", "x", "--since", "01/02/2024"], 2, "YYYY-MM-DD"),
    ],
)
def test_a_failure_names_its_cure_and_leaves_nothing_behind(tmp_path, command, status, cure):
    assert cure in run_enzyme(*command, cwd=tmp_path, status=status).stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe_ends_quietly(vault):
    process = subprocess.Popen(enzyme_command("inspect", "-p", vault), stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert process.stderr.read() == b""


def test_version_and_completion():
    program = shutil.which("enzyme", path=sysconfig.get_path("scripts"))
    assert subprocess.check_output([program, "--version"], text=True).startswith("enzyme, version 0.")
    asking = os.environ | {"_ENZYME_COMPLETE": "bash_complete", "COMP_WORDS": "enzyme cat", "COMP_CWORD": "1"}
    assert subprocess.check_output([program], env=asking, text=True) == "plain,catalyze\n"


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8") == reference(), "run `make docs`"
