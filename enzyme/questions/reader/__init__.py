"""A question becomes a Reading, by code alone. Start at question.py."""
