"""Steps that find which notes a question is about. Each takes the words that it understands."""
