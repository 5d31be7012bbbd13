"""A passage as its author wrote it, stored as its difference from the cleaned text.

The two share nearly all their words, so raw deflate with the cleaned text as its preset dictionary leaves little more
than the markup itself.
"""

import zlib

from enzyme.vault.note import Passage

MAX_MARKUP_BYTES = 1 << 16  # of one passage; a file from elsewhere cannot inflate to more

# A 4 KB window and a small hash table hold a passage, and take a tenth of the default's time to set up.
_RAW_WINDOW_BITS, _MEMORY_LEVEL = -12, 3


def pack_markup(passage: Passage) -> bytes:
    """Nothing, if the cleaned text says it all."""
    shown = "" if passage.shown == passage.text else passage.shown
    both = f"{passage.context}\0{shown}".encode(errors="replace")
    if not 1 < len(both) <= MAX_MARKUP_BYTES:
        return b""
    text = passage.text.encode(errors="replace")
    packer = zlib.compressobj(wbits=_RAW_WINDOW_BITS, memLevel=_MEMORY_LEVEL, zdict=text)
    return packer.compress(both) + packer.flush()


def unpack_markup(packed: memoryview, text: memoryview) -> tuple[str, str]:
    """The passage's context and its shown text, either of which may be empty. Raises zlib.error on damage."""
    both = zlib.decompressobj(_RAW_WINDOW_BITS, text).decompress(packed, MAX_MARKUP_BYTES)
    context, _, shown = both.decode(errors="replace").partition("\0")
    return context, shown
