"""`digest serve`: a chat page and an OpenAI-compatible API over one workspace. Start at app.py."""
