"""Types questions into a chat, and prints the seconds from Enter to each answer's first text.

    python typist.py VAULT MODEL QUESTION ...

It uses only the documented API, so that it can time an older release too.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from digest import Agent, Text

CHARACTERS_PER_SECOND = 5
IDLE_CPU_SHARE = 0.1


def wait_until_idle():
    """The user is in no hurry to start, so the model has read the fixed prompt by then."""
    used = -1
    while time.process_time() - used > IDLE_CPU_SHARE:
        used = time.process_time()
        time.sleep(1)


def type_in(agent, question, worker):
    reading = None
    for length in range(1, len(question) + 1):
        time.sleep(1 / CHARACTERS_PER_SECOND)
        gained_a_word = not question[length - 1].isalnum()
        if gained_a_word and hasattr(agent, "anticipate") and (reading is None or reading.done()):
            reading = worker.submit(agent.anticipate, question[:length])


def main(vault, model, *questions):
    with Agent(vault, model) as agent, ThreadPoolExecutor(1) as worker:
        search = getattr(agent.index, "gather", agent.index.catalyze)
        search(questions[0])  # loads the embedder and any reranker
        for question in questions:
            agent.reset()
            agent.warm()
            wait_until_idle()
            type_in(agent, question, worker)
            entered, seconds = time.perf_counter(), None
            for event in agent.prompt(question):
                if isinstance(event, Text) and seconds is None:
                    seconds = time.perf_counter() - entered
                    agent.cancel()
            read = event.usage.prompt_tokens - event.usage.cached_tokens
            print(json.dumps({"query": question, "seconds": seconds, "tokens_read": read}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
