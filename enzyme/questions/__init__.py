"""A question becomes a Reading, and a Reading becomes Evidence. Start at gather.py."""
