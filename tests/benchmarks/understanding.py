"""How fast a real model reads a vault, and what its gists and catalysts each do for the scores."""

import math
import shutil

import enzyme
from enzyme.compiler.gists.sections import Unread
from enzyme.compiler.gists.write import FORM, GistRequest
from enzyme.models.chat import choose_model, open_model
from enzyme.system import performance_cores
from tests.benchmarks import quality
from tests.benchmarks.scoring import parts
from tests.benchmarks.timing import row, timed
from tests.support.smollm import gguf_path

SECTIONS, PLAIN_SECTIONS = 12, 4
SUMMARY_BUDGETS = (400, 1000)
TIGHT_SUMMARY_GAIN, SEVERAL_GAIN, VAGUE_THEMES = 1.25, 0.04, 0.45


def rates(vault, size):
    """Against plain requests, one after another, of each whole section and with no grammar."""
    from llama_cpp import Llama

    enzyme.compile(vault, llm=False)
    tables, file = enzyme.Index.open(vault).snapshot.tables, str(gguf_path(size))
    unread = Unread(tables)
    sections = [section for note in unread.notes for section in unread.sections_of(note)][:SECTIONS]
    prompts = [GistRequest(tables, section).prompts[0] for section in sections]
    with open_model(choose_model(file)) as model:
        ours = timed(list, model.write_json(FORM.system, prompts, FORM.schema, FORM.max_tokens))

    threads = performance_cores()
    llama = Llama(file, n_ctx=2048, n_threads=threads, n_threads_batch=threads, verbose=False)
    no_thought = "<think>\n\n</think>\n" if "<think>" in llama.metadata["tokenizer.chat_template"] else ""
    sampled, plain = range(0, len(sections), math.ceil(len(sections) / PLAIN_SECTIONS)), 0
    for at in sampled:
        label, *_, instruction = prompts[at].split("\n\n")
        request = "\n\n".join([label, *map(tables.passage_text.text, sections[at]), instruction])
        turns = (("system", FORM.system), ("user", request))
        prompt = "".join(f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in turns)
        plain += timed(llama, f"{prompt}<|im_start|>assistant\n{no_thought}", max_tokens=FORM.max_tokens, temperature=0)

    ours /= sum(map(unread.bytes_in, sections))
    plain /= sum(unread.bytes_in(sections[at]) for at in sampled)
    figure = f"{1e3 * ours:.1f}; plain {1e3 * plain:.1f}, {plain / ours:.1f}x"
    row("seconds to read 1,000 bytes", figure, plain >= 1.5 * ours, "1.5x")


def effect(set_folder, size):
    for vault, _ in parts(set_folder):
        shutil.rmtree(vault / ".enzyme", ignore_errors=True)
    before = _scores(list(quality.opened(set_folder, llm=False)))
    indexes = list(quality.opened(set_folder, model=str(gguf_path(size)), time_limit=math.inf))
    tables = [index.snapshot.tables for index, _ in indexes]
    statements = sum(len(gist.statements) for it in tables for gist in it.gists)
    row("statements; catalysts", f"{statements}; {sum(len(it.catalysts) for it in tables)}")
    gists, catalysts, both = (_scores(indexes, without) for without in ("catalysts", "gists", None))
    for name, score in both.items():
        wanted = _target(set_folder.name, name, before[name])
        shares = "" if name.startswith("points") else f" (gists {gists[name]:.3f}, catalysts {catalysts[name]:.3f})"
        row(name, f"{before[name]:.3f} without, {score:.3f} with{shares}", score >= wanted, f"{wanted:.3f}")


def _scores(indexes, without=None):
    labels = indexes[0][1][0]
    if "reference" in labels:
        return {name: score for it in SUMMARY_BUDGETS for name, score in quality.summary_scores(indexes, it).items()}
    found = quality.scores(indexes, budgets=(), without=without)  # which also sets the weights for `gather`
    gathered = quality.evidence_scores(indexes, 500) if "evidence" in labels else {}
    return found | {name: score for name, score in gathered.items() if name.startswith("evidence")}


def _target(set_name, measure, before):
    if measure == "points@400":
        return TIGHT_SUMMARY_GAIN * before
    if measure.endswith("several"):
        return before + SEVERAL_GAIN
    return VAGUE_THEMES if set_name == "example-themes" else before
