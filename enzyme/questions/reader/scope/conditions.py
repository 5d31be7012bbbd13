"""The steps that read a list's conditions, in the order in which they may claim words."""

from enzyme.questions.reader import keys
from enzyme.questions.reader.language.key_words import OWN_WORD
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope import comparisons, things
from enzyme.questions.reader.scope.order import read_order
from enzyme.questions.reader.scope.periods import read_periods
from enzyme.search.listing import naming
from enzyme.search.listing.order import Order

MOST_UNKNOWN_WORDS = 3  # beyond this, a question is about an event or an idea, and is no filter


def read_conditions(parse: Parse, allows: things.Allows | None = None) -> Order | None:
    things.read_links(parse)
    things.read_long_names(parse, allows)
    comparisons.read_years(parse)
    read_periods(parse)
    order = read_order(parse)
    comparisons.read_comparisons(parse)
    things.read_things(parse, allows)
    if cue := parse.sentence.cue("orphan"):
        parse.add(cue, naming.unlinked(parse.tables))
    keys.take_key_words(parse)
    return order


def unknown_words(parse: Parse, *ignored: str) -> list[int]:
    """What no step has explained, besides "not" and "or", which logic.py reads last."""
    sentence = parse.sentence
    logic = {at for span in sentence.cues("not", "or") for at in span}
    return [at for at in sentence.unexplained(*ignored) if at not in logic]


def is_mere_verb(parse: Parse, position: int) -> bool:
    """Beside a test of a named key, as in "did I walk over 10000 steps", the user's own verb adds nothing."""
    sentence = parse.sentence
    if sentence.is_a(position, "vague", "needing") or sentence.is_cue(position):
        return False
    is_verb = sentence.is_a(position - 1, "speaker") or sentence.word(position).endswith("ing")
    names_key = any(keys.strength(column, word) == OWN_WORD for column in parse.used_columns for word in sentence.words)
    return is_verb and names_key
