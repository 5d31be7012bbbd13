"""How fast the real test model writes catalysts, and what they do for retrieval."""

import json

import enzyme
from enzyme.compiler.catalysts.write import MAX_REPLY_TOKENS, QUESTIONS, SCHEMA, CatalystWriter, prompts
from enzyme.compiler.job import Job, Outcome
from enzyme.models.chat import choose_model, open_model
from enzyme.models.embedder.source import Request
from enzyme.system import usable_cores
from tests.benchmarks import quality
from tests.benchmarks.timing import row, timed
from tests.support import llama_server
from tests.support.smollm import gguf_path

SETTINGS = {"max_tokens": MAX_REPLY_TOKENS, "temperature": 0.2, "seed": 1}


def rates(vault):
    """Against one request after another: a plain one, and our own, which shows what running together adds."""
    import httpx2
    from llama_cpp import Llama

    enzyme.compile(vault, llm=False)
    writer = CatalystWriter(Job(vault, Request(), True, "", lambda *_: None, Outcome("")), "benchmark")
    assignments, template, text = list(writer.assignments()), prompts(), enzyme.Index.open(vault).tables.passage_text
    short = [it.prompt for it in assignments]
    whole = [template.request(it.blank.entity, map(text.text, it.sources), QUESTIONS) for it in assignments]
    any_strings = json.loads(json.dumps(SCHEMA), object_hook=lambda it: {k: v for k, v in it.items() if k != "pattern"})
    system, file = template.system("", QUESTIONS), str(gguf_path("360M"))

    def compare(name, choice, send):
        def in_turn(requests, schema):
            for request in requests:
                send(
                    messages=[{"role": "system", "content": system}, {"role": "user", "content": request}],
                    response_format={"type": "json_object", "schema": schema},
                    **SETTINGS,
                )

        with open_model(choice) as model:
            ours = 60 * len(short) / timed(list, model.write_json(system, short, SCHEMA, MAX_REPLY_TOKENS))
        plain, same = (60 * len(short) / timed(in_turn, *it) for it in ((whole, any_strings), (short, SCHEMA)))
        row(
            name,
            f"{ours:.0f} entities a minute; plain requests {plain:.0f}, {ours / plain:.1f}x",
            ours >= 2 * plain,
            "2x",
        )
        row("  our own requests, one after another", f"{same:.0f}, {ours / same:.1f}x")

    llama = Llama(file, n_ctx=2048, n_threads=usable_cores(), n_threads_batch=usable_cores(), verbose=False)
    compare("in process", choose_model(file), llama.create_chat_completion)
    if llama_server.installed():
        with llama_server.llama_server(file) as url, llama_server.llama_server(file) as other:

            def post(**body):
                httpx2.post(f"{other}/chat/completions", json=body, timeout=600, trust_env=False).raise_for_status()

            compare("llama-server", choose_model(None, url), post)


def effect(set_folder):
    indexes = list(quality.opened(set_folder, model=str(gguf_path("360M"))))
    count = sum(len(index.tables.catalysts) for index, _ in indexes)
    before, after = quality.scores(indexes, without="catalysts"), quality.scores(indexes)
    for name in after:
        harmless = after[name] >= before[name] - 0.005
        row(f"{name}, {count} catalysts", f"{before[name]:.3f} without, {after[name]:.3f} with", harmless, "-0.005")
