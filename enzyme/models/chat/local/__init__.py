"""A GGUF running in this process. Start at model.py."""
