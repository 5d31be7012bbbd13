"""A model behind an OpenAI-compatible endpoint. Start at model.py."""
