"""A query goes in, and passages in order come out. Start at ranker.py.

Cheap searches find `nominees`, which make a `pool` of passages. The `signals` score them, and the `ranker` sums.
For a model's evidence, `rescoring` then takes a closer look at the best few.
"""
