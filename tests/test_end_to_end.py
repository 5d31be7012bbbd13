"""A real GGUF through both programs."""

import json
import subprocess
import sys

from tests.support.catalysts import NOTES
from tests.support.smollm import gguf_path
from tests.support.systems import needs_llama_cpp
from tests.support.vaults import enzyme_json


@needs_llama_cpp
def test_compile_with_catalysts_then_ask(make_vault):
    vault, model = make_vault(NOTES | {"Dog.md": "Ada's dog is called Biscuit. [[Ada]]"}), str(gguf_path("135M"))
    built = enzyme_json("init", vault, "--model", model)
    assert (built["model_calls"] > 0, built["catalysts_due"], built["catalyst_error"]) == (True, 0, None)
    command = [
        sys.executable,
        "-m",
        "digest",
        "ask",
        "What is Ada's dog called?",
        "-p",
        vault,
        "--model",
        model,
        "--json",
    ]
    reply = json.loads(subprocess.check_output(command))
    assert "Biscuit" in reply["answer"]
    assert reply["sources"][0]["file_path"] == "Dog.md"
    assert reply["usage"]["model_calls"] == 1
