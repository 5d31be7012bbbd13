"""One reader for each kind of question. Each returns a Reading, or None if the question is of another kind."""
