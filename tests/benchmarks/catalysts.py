"""How fast the real test model writes catalysts, and what they do for retrieval."""

import json
from unittest.mock import patch

import enzyme
from enzyme.compiler.catalysts import plan
from enzyme.compiler.catalysts.write import MAX_REPLY_TOKENS, QUESTIONS, SCHEMA, CatalystWriter, prompts
from enzyme.compiler.job import Job, Outcome
from enzyme.models.chat import choose_model, open_model
from enzyme.models.embedder.source import Request
from enzyme.system import usable_cores
from tests.benchmarks import quality
from tests.benchmarks.timing import row, timed
from tests.support import llama_server
from tests.support.smollm import gguf_path

ENTITIES = 48
SETTINGS = {"max_tokens": MAX_REPLY_TOKENS, "temperature": 0.2, "seed": 1}


def rates(vault):
    """Against plain requests, one after another: four whole passages each, and any three strings in reply."""
    import httpx2
    from llama_cpp import Llama

    enzyme.compile(vault, llm=False)
    writer = CatalystWriter(Job(vault, Request(), True, "", lambda *_: None, Outcome("")), "benchmark")
    template, text = prompts(), enzyme.Index.open(vault).snapshot.tables.passage_text
    short = [it.prompt for it in writer.assignments()][:ENTITIES]
    with patch.object(plan, "SOURCES", 4):
        whole = [
            template.request(it.blank.entity, map(text.text, it.sources), QUESTIONS) for it in writer.assignments()
        ]
    any_strings = json.loads(json.dumps(SCHEMA), object_hook=lambda it: {k: v for k, v in it.items() if k != "pattern"})
    system, file = template.system("", QUESTIONS), str(gguf_path("360M"))

    def in_turn(send, requests):
        for request in requests:
            messages = [{"role": "system", "content": system}, {"role": "user", "content": request}]
            send(messages=messages, response_format={"type": "json_object", "schema": any_strings}, **SETTINGS)

    def compare(send, choices):
        """Half of the plain requests go before ours and half after, in case the machine's speed drifts."""
        seconds, rates = timed(in_turn, send, whole[:ENTITIES:2]), {}
        for name, choice in choices.items():
            with open_model(choice) as model:
                rates[name] = 60 * len(short) / timed(list, model.write_json(system, short, SCHEMA, MAX_REPLY_TOKENS))
        plain = 60 * len(short) / (seconds + timed(in_turn, send, whole[1:ENTITIES:2]))
        for name, ours in rates.items():
            row(name, f"{ours:.0f} entities a minute; plain {plain:.0f}, {ours / plain:.1f}x", ours >= 2 * plain, "2x")

    llama = Llama(file, n_ctx=2048, n_threads=usable_cores(), n_threads_batch=usable_cores(), verbose=False)
    compare(llama.create_chat_completion, {"in process": choose_model(file)})
    if llama_server.installed():
        with (
            llama_server.llama_server(file) as for_plain,
            llama_server.llama_server(file) as usual,
            llama_server.llama_server(file, "--parallel", 16, window=32768) as wide,
        ):

            def post(**body):
                httpx2.post(f"{for_plain}/chat/completions", json=body, timeout=600, trust_env=False).raise_for_status()

            urls = {"llama-server": usual, "llama-server --parallel 16": wide}
            compare(post, {name: choose_model(None, url) for name, url in urls.items()})


def effect(set_folder):
    indexes = list(quality.opened(set_folder, model=str(gguf_path("360M"))))
    count = sum(len(index.snapshot.tables.catalysts) for index, _ in indexes)
    before, after = quality.scores(indexes, without="catalysts"), quality.scores(indexes)
    for name in after:
        harmless = after[name] >= before[name] - 0.005
        row(f"{name}, {count} catalysts", f"{before[name]:.3f} without, {after[name]:.3f} with", harmless, "-0.005")
