"""Questions put to an open artifact. Nothing here writes, compiles or calls a language model."""
