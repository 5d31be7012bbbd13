"""Cheap searches find `nominees`, which make a `pool` of passages. The `signals` score them, and the `ranker` sums."""
