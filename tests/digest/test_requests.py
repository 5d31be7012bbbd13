"""Which prompts are taken for orders to write."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from digest.core.writing.changes import appended
from digest.core.writing.note import Note
from digest.core.writing.requests import read_request

ORDERS = {
    "add": [
        "Add eggs to my list",
        "could you please put milk on the list?",
        "In [[Roof]], note that it leaks.",
        "I rang Dana. Jot that down in her note",
        "Make a note that the boiler is due",
        "Add a note to Roof: it leaks",
        "Summarise [[A]] and add it to [[B]]",
        "Remind me to call Dana",
    ],
    "create": [
        "Draft a note from [[A]] and [[B]]",
        "Write a new note about bees",
        "Turn that into a note",
        "Save that",
        "Write a poem and save it as Rain",
        "New note: bees swarm in May",
    ],
    "change": [
        "Roof: change 4 to 5",
        "I'd like you to fix the typo in Roof",
        "Her number changed, so update her note",
        "In Dal, use ghee instead of oil",
    ],
    "remove": ["Take eggs off the list", "delete the last line of [[Roof]]"],
    "tick": ["tick 3", "Mark 2 and 4 as done", "check off the second one"],
    "untick": ["Mark 2 as not done", "reopen 1"],
}
NOT_ORDERS = [
    "Did I add eggs to the list?",
    "How do I change a tyre, and fix a puncture?",
    "What did I write in [[Roof]]?",
    "Should I remove the tiles, or keep them?",
    "If it rains, change the date in Roof?",
    "Add up my expenses for May",
    "Update me on the roof",
    "Use metres instead of feet",
    "Add nothing to Roof, just tell me the budget",
    "Give me a summary of Roof",
    "Check whether Roof mentions slates",
    "Record of payments in Roof",
    "Mark's phone number",
    "Translate: add two eggs to Dal",
    'What does "add salt to Dal" mean',
    "I went to town and put the tickets in Lisbon",
    "Don't change anything, just tell me about Roof",
    "Summarise this:\nAdd eggs to Shopping list",
    "Can you tell me when to add cumin to Dal?",
]


@pytest.mark.parametrize(("prompt", "action"), [(it, action) for action, prompts in ORDERS.items() for it in prompts])
def test_an_order_is_known(prompt, action):
    assert read_request(prompt).action == action


@pytest.mark.parametrize("prompt", NOT_ORDERS)
def test_a_question_or_a_remark_is_no_order(prompt):
    assert read_request(prompt) is None


@settings(max_examples=150)
@given(st.lists(st.sampled_from([b"%%", b"1", b"<!--", b"-->", b"\r\n", b"\n", b"---", b"a: b", b"`", b"\xff", b" x"])))
def test_masking_loses_no_byte(pieces):
    data = b"".join(pieces)
    note = Note("Note.md", data)
    assert note.as_bytes(note.text) == data
    assert note.as_bytes(appended(note, "More")).startswith(data)
