import pytest
from hypothesis import given
from hypothesis import strategies as st

from digest.web.markdown import StreamedMarkdown, plain_text, tree_of

NOTE_URL = {"Boat": "obsidian://open?file=Boat.md"}.get


def elements(nodes):
    for node in nodes:
        if not isinstance(node, str):
            yield node
            yield from elements(node[2])


def test_citations_and_links_to_notes_become_nodes_except_in_code():
    tree = tree_of("Moored [1, 3], see [[Boat#Hull|the hull]] and [[Nowhere]]. `rows[2]`", NOTE_URL)
    assert list(elements(tree[0][2])) == [
        ["cite", {"number": 1}, []],
        ["cite", {"number": 3}, []],
        ["a", {"href": "obsidian://open?file=Boat.md"}, ["the hull"]],
        ["code", {}, ["rows[2]"]],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "[x](javascript:alert(1)) [x](JaVa&#115;cript:alert(1)) <javascript:alert(1)>",
        "[x](data:text/html,hi) ![x](data:image/png;base64,AA) [x](/api/chats) [x](//notes.example)",
        "[x](obsidian://new?file=Boat&overwrite=true)",
    ],
)
def test_markup_and_unsafe_links_stay_text(text):
    assert {(tag, *attributes) for tag, attributes, _ in elements(tree_of(text, NOTE_URL))} <= {("p",), ("span",)}


def test_an_image_is_only_a_link():
    assert tree_of("![map](https://notes.example/a.png)", NOTE_URL)[0][2] == [
        ["a", {"href": "https://notes.example/a.png"}, ["Image: map"]]
    ]


def test_a_snippet_has_no_markup():
    assert plain_text("- [x] Asked [[Abel Tavares|Dad]]'s **advice**\n- Oars") == "☑ Asked Dad's advice Oars"


@given(st.lists(st.sampled_from(["word", "\n", "\n\n", "1", ". a", "- b", "```", "# h", "> q", "|a|b|\n", "|-|-|\n"])))
def test_streaming_draws_what_the_whole_text_does(pieces):
    streamed, blocks = StreamedMarkdown(NOTE_URL), []
    for piece in pieces:
        keep, more = streamed.add(piece)
        blocks = blocks[:keep] + more
    assert blocks == tree_of("".join(pieces), NOTE_URL)
