"""How fast the real test model writes catalysts, and what they do for retrieval."""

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

ENTITIES = 16


def rates(vault):
    """Against one plain request after another: the same prompts and schema, each sent whole and awaited."""
    import httpx2
    from llama_cpp import Llama

    enzyme.compile(vault, llm=False)
    writer = CatalystWriter(Job(vault, Request(), True, "", lambda *_: None, Outcome("")), "benchmark")
    requests = [assignment.prompt for assignment in writer.assignments()][:ENTITIES]
    system, file = prompts().system("", QUESTIONS), str(gguf_path("360M"))
    chats = [[{"role": "system", "content": system}, {"role": "user", "content": it}] for it in requests]
    settings = {"max_tokens": MAX_REPLY_TOKENS, "temperature": 0.2, "seed": 1}
    settings["response_format"] = {"type": "json_object", "schema": SCHEMA}

    def compare(name, choice, plain):
        with open_model(choice) as model:
            ours = 60 * len(requests) / timed(list, model.write_json(system, requests, SCHEMA, MAX_REPLY_TOKENS))
        theirs = 60 * len(requests) / timed(plain)
        row(
            name,
            f"{ours:.0f} entities a minute; plain requests {theirs:.0f}, {ours / theirs:.1f}x",
            ours >= 2 * theirs,
            "2x",
        )

    llama = Llama(file, n_ctx=2048, n_threads=usable_cores(), n_threads_batch=usable_cores(), verbose=False)
    compare("in process", choose_model(file), lambda: [llama.create_chat_completion(it, **settings) for it in chats])
    if llama_server.installed():
        with llama_server.llama_server(file) as url, llama_server.llama_server(file) as cold:

            def plain():
                for chat in chats:
                    body = {"messages": chat, **settings}
                    httpx2.post(f"{cold}/chat/completions", json=body, timeout=600, trust_env=False).raise_for_status()

            compare("llama-server", choose_model(None, url), plain)


def effect(set_folder):
    indexes = list(quality.opened(set_folder, model=str(gguf_path("360M"))))
    count = sum(len(index.tables.catalysts) for index, _ in indexes)
    before, after = quality.scores(indexes, without="catalysts"), quality.scores(indexes)
    for name in after:
        harmless = after[name] >= before[name] - 0.005
        row(f"{name}, {count} catalysts", f"{before[name]:.3f} without, {after[name]:.3f} with", harmless, "-0.005")
