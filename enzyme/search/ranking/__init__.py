"""Cheap searches nominate a `pool` of passages, every one of the `signals` scores them, and the `ranker` sums."""
