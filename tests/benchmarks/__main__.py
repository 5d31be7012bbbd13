"""`make bench`. Run it on an idle machine. docs/benchmarks.md describes the parts."""

import argparse
import json
import shutil
import tempfile
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import enzyme
from tests.benchmarks import (
    answers,
    editing,
    interfaces,
    prompts,
    quality,
    questions,
    scale,
    serving,
    speed,
    understanding,
)
from tests.benchmarks.generate import generate
from tests.benchmarks.scoring import parts
from tests.benchmarks.timing import Peer, row
from tests.support.smollm import SIZES, gguf_path
from tests.support.vaults import EXAMPLE_VAULT, ROOT

QUICK_PARTS = ("quality", "speed", "interfaces", "ablation", "questions", "serving", "prompts", "scale")
MODEL_PARTS = ("reading", "understanding", "answers", "editing")  # these take hours on a CPU
PARTS = QUICK_PARTS + MODEL_PARTS


def labelled_sets(folder, scratch):
    """Copies, since they get compiled and edited, and the example vault's two kinds of query."""
    sets = scratch / "sets"
    if folder:
        shutil.copytree(folder, sets, ignore=shutil.ignore_patterns(".enzyme"))
    else:
        generate(sets / "generated" / "all", 1500)
    lines = (ROOT / "tests/search/example_queries.jsonl").read_text().splitlines(keepends=True)
    for kind in ("fact", "theme"):
        part = sets / f"example-{kind}s" / "all"
        shutil.copytree(EXAMPLE_VAULT, part / "vault", ignore=shutil.ignore_patterns(".enzyme"))
        (part / "queries.jsonl").write_text("".join(line for line in lines if json.loads(line)["kind"] == kind))
    return sorted(sets.iterdir())


def main(options, scratch, cleanup):
    sets = labelled_sets(options.sets, scratch)

    @cache
    def peer(set_folder):
        return cleanup.enter_context(closing(Peer(options.peers, set_folder)))

    for part in options.parts or QUICK_PARTS:
        for set_folder in (it for it in sets if applies(part, it)):
            print(f"{part}: {set_folder.name}", flush=True)
            vault, queries = next(parts(set_folder))
            match part:
                case "quality":
                    quality.run(set_folder, peer(set_folder))
                case "speed":
                    speed.run(set_folder, peer(set_folder), scratch)
                case "interfaces":
                    interfaces.run(vault, queries, scratch)
                case "ablation":
                    quality.ablate(set_folder)
                case "questions":
                    questions.on_vault(vault, queries)
                case "serving":
                    enzyme.compile(vault, llm=False)
                    serving.run(vault)
                case "reading":
                    understanding.rates(vault, options.size)
                case "understanding":
                    understanding.effect(set_folder, options.size)
                case "answers":
                    answers.run(set_folder, options.size, options.questions, against=options.against)
                case "prompts" if options.llama_cpp:
                    enzyme.compile(vault, llm=False)
                    prompts.run(vault, queries, options.llama_cpp)
                case "prompts":
                    row("not run", "set LLAMA_CPP to a checkout of llama.cpp")
        if part in ("questions", "editing", "scale"):
            print(f"{part}: its own vaults", flush=True)
        match part:
            case "questions":
                questions.accuracy(scratch)
            case "editing":
                editing.run(gguf_path(options.size))
            case "scale":
                scale.run(scratch)
                questions.at_scale(scratch)


def applies(part, set_folder):
    (_, (labels, *_)), *other_vaults = parts(set_folder)
    name = set_folder.name
    is_one_searched_vault = not other_vaults and "reference" not in labels and "evidence" not in labels
    return {
        "quality": True,
        "speed": is_one_searched_vault and not name.startswith("example"),
        "interfaces": is_one_searched_vault and name != "example-themes",
        "ablation": "reference" not in labels,
        "questions": is_one_searched_vault and not name.startswith("example"),
        "serving": name == "example-facts",
        "reading": name == "journal",
        "understanding": name in ("journal", "months", "minutes") or name.startswith("example"),
        "answers": name == "journal",
        "prompts": name in ("journal", "hub", "example-facts"),
    }.get(part, False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--peers", required=True, help="a Python that has the packages in peers.txt")
    parser.add_argument("--sets", type=Path, help="a folder of SET/PART/vault and SET/PART/queries.jsonl")
    parser.add_argument("--questions", type=int, default=20, help="how many to put to the model, in each vault")
    parser.add_argument("--size", choices=SIZES, default="3B", help="of the model that reads, answers and edits")
    parser.add_argument("--against", type=Path, help="a copy of an older release, to compare the wait with")
    parser.add_argument("--llama-cpp", type=Path, help="a checkout of llama.cpp, for its vocabularies and templates")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        main(arguments, Path(folder), stack)
