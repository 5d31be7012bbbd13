"""The agent itself, which knows no terminal, signal or process. Start at loop.py."""
