"""What shortens the wait in process: saved states, reading ahead, and a cache that grows."""

import os
from threading import Event

import numpy as np
import pytest

pytest.importorskip("llama_cpp", reason="llama-cpp-python, the `local` extra, is not installed")

from enzyme.models.chat.local import prompt_cache, saved_states
from enzyme.models.chat.local.model import LocalModel
from enzyme.models.chat.local.sampling import Sampler
from enzyme.models.chat.protocol import Message
from tests.support.smollm import gguf_path

RULES = "Answer from the notes in one short sentence. Keep names and dates as they are written, and add nothing. "
EVIDENCE = "Notes: Odile Marchetti keeps a brown lurcher called Pilchard, who sleeps under the kiln.\n"


def turn(system=RULES, user="Who is Pilchard?"):
    return [Message("system", system), Message("user", user)]


def ask(model, messages, max_tokens=1):
    return list(model.reply(messages, (), max_tokens=max_tokens, may_call=False, stop=Event()))[-1]


@pytest.fixture(params=["transformer", "recurrent"])
def path(request):
    return request.getfixturevalue("plain_gguf" if request.param == "transformer" else "hybrid_gguf")


@pytest.fixture
def logits(monkeypatch):
    """Those that each token was chosen from."""
    seen, choose = [], Sampler.choose
    monkeypatch.setattr(Sampler, "choose", lambda sampler, row: seen.append(row.copy()) or choose(sampler, row))
    return seen


def in_a_new_process(path, folder, messages):
    with LocalModel(path) as model:
        model.keep_state_in(folder)
        return ask(model, messages).usage.cached_tokens


def test_the_fixed_prompt_is_read_once_and_gives_the_same_logits_from_disk(path, tmp_path, logits):
    assert in_a_new_process(path, tmp_path, turn()) == 0
    assert in_a_new_process(path, tmp_path, turn()) > len(RULES)
    in_a_new_process(path, None, turn(system="Other rules."))
    assert np.allclose(logits[0], logits[1], atol=0.02)
    assert not np.allclose(logits[0], logits[2], atol=0.02)


def test_a_saved_state_is_private_and_holds_nothing_of_the_users_turn(path, tmp_path):
    with LocalModel(path) as model:
        model.keep_state_in(tmp_path)
        ask(model, turn(user=EVIDENCE))
        [saved] = model._saved.listed()
        text = "".join(map(model._vocabulary.text_of, saved.tokens))
        assert RULES in text
        assert "Notes:" not in text
        assert os.name == "nt" or saved.path.stat().st_mode & 0o077 == 0
        model.purge_state()
    assert list(tmp_path.iterdir()) == []


def test_a_prompt_whose_end_changes_daily_reuses_its_start(path, tmp_path, logits):
    cached = [
        in_a_new_process(path, tmp_path, turn(f"{RULES}Today is {day}.")) for day in ("Monday", "Friday", "Sunday")
    ]
    in_a_new_process(path, None, turn(f"{RULES}Today is Sunday."))
    assert len(RULES) < cached[2] < len(RULES) + 20
    assert np.allclose(logits[2], logits[3], atol=0.02)


@pytest.mark.parametrize("damage", [lambda it: it[:-1] + bytes([it[-1] ^ 1]), lambda it: it[:900], lambda it: it[:5]])
def test_a_damaged_state_is_replaced(plain_gguf, tmp_path, damage):
    in_a_new_process(plain_gguf, tmp_path, turn())
    [file] = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert in_a_new_process(plain_gguf, tmp_path, turn()) == 0
    assert in_a_new_process(plain_gguf, tmp_path, turn()) > 0


def test_another_models_state_is_not_used(plain_gguf, tmp_path):
    twin = tmp_path / "twin.gguf"
    twin.write_bytes(plain_gguf.read_bytes())
    in_a_new_process(plain_gguf, tmp_path / "states", turn())
    assert in_a_new_process(twin, tmp_path / "states", turn()) == 0


def test_only_a_few_states_are_kept(plain_gguf, tmp_path):
    for number in range(saved_states.MOST_FILES + 2):
        in_a_new_process(plain_gguf, tmp_path, turn(f"{number} {RULES}"))
    assert len(list(tmp_path.iterdir())) == saved_states.MOST_FILES


def test_evidence_is_read_ahead_and_a_changed_aim_keeps_what_it_shares(path, logits):
    question = turn(user=f"{EVIDENCE * 2}It is old.\nWho is Pilchard?")
    with LocalModel(path) as model:
        for start in (f"{EVIDENCE * 2}Another note, which turns out not to matter.", f"{EVIDENCE * 2}It is old.\n", ""):
            evaluated = model._cache.evaluated
            model.warm(question[:1], (), start)
            model._read_ahead.wait()
            assert not evaluated or model._cache.evaluated - evaluated < len(EVIDENCE)
        usage = ask(model, question).usage
    in_a_new_process(path, None, question)
    assert usage.prompt_tokens - usage.cached_tokens < 40
    assert np.allclose(logits[0], logits[1], atol=0.02)


def test_a_reply_takes_over_from_reading_ahead_of_something_else(path, logits):
    with LocalModel(path) as model:
        for number in range(20):
            model.warm(turn()[:1], (), f"{number} {EVIDENCE * 10}")
        ask(model, turn())
    in_a_new_process(path, None, turn())
    assert np.allclose(logits[0], logits[1], atol=0.02)


def test_the_cache_grows_without_changing_what_the_model_sees(path, logits, monkeypatch):
    in_a_new_process(path, None, turn(user=EVIDENCE * 7))
    monkeypatch.setattr(prompt_cache, "FIRST_CAPACITY_TOKENS", 256)
    in_a_new_process(path, None, turn(user=EVIDENCE * 7))
    assert np.allclose(logits[0], logits[1], atol=0.02)


def test_a_model_can_be_closed_while_it_loads_or_reads_ahead():
    model = LocalModel(gguf_path())
    model.warm(turn()[:1], (), EVIDENCE * 50)
    model.close()
    assert not model._read_ahead._thread
