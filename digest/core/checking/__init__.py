"""An answer and the excerpts that the model was shown in; out, each sentence's sources and what has none.

Start at support.py.
"""
