"""`make bench`. Run it on an idle machine. docs/benchmarks.md describes the parts."""

import argparse
import json
import shutil
import tempfile
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import enzyme
from tests.benchmarks import answers, catalysts, interfaces, prompts, quality, scale, speed
from tests.benchmarks.generate import generate
from tests.benchmarks.scoring import parts
from tests.benchmarks.timing import Peer, row
from tests.support.smollm import SIZES, gguf_path
from tests.support.vaults import EXAMPLE_VAULT, ROOT

PARTS = ("quality", "speed", "interfaces", "ablation", "writing", "catalysts", "answers", "prompts", "scale")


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

    for part in options.parts or PARTS:
        for set_folder in () if part == "scale" else sets:
            (vault, queries), *others = parts(set_folder)
            is_example, is_themes = set_folder.name.startswith("example"), set_folder.name == "example-themes"
            has_questions = set_folder.name in ("journal", "hub", "example-facts")
            skipped = {
                "speed": others or is_example,
                "interfaces": others or is_themes,
                "writing": not is_themes and set_folder.name != "hub",
                "answers": not has_questions,
                "prompts": not has_questions,
            }
            if skipped.get(part):
                continue
            print(f"{part}: {set_folder.name}", flush=True)
            match part:
                case "quality":
                    quality.run(set_folder, peer(set_folder))
                case "speed":
                    speed.run(set_folder, peer(set_folder), scratch)
                case "interfaces":
                    interfaces.run(vault, queries, scratch)
                case "ablation":
                    quality.ablate(set_folder)
                case "writing":
                    catalysts.rates(vault)
                case "catalysts":
                    catalysts.effect(set_folder)
                case "answers":
                    enzyme.compile(vault, llm=False)
                    answers.run(vault, queries, options.questions, options.size)
                case "prompts" if options.llama_cpp:
                    enzyme.compile(vault, model=str(gguf_path(options.size)))
                    prompts.run(vault, queries, options.llama_cpp)
                case "prompts":
                    row("not run", "set LLAMA_CPP to a checkout of llama.cpp")
        if part == "scale":
            print("scale: generated vaults", flush=True)
            scale.run(scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--peers", required=True, help="a Python that has the packages in peers.txt")
    parser.add_argument("--sets", type=Path, help="a folder of SET/PART/vault and SET/PART/queries.jsonl")
    parser.add_argument("--questions", type=int, default=20, help="how many to put to the model, on each set")
    parser.add_argument("--size", choices=SIZES, default="360M", help="of the test model that answers them")
    parser.add_argument("--llama-cpp", type=Path, help="a checkout of llama.cpp, for its vocabularies and templates")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        main(arguments, Path(folder), stack)
