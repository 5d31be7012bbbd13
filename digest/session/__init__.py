"""A running chat: the freshness of its index, its saved file, and consent to writes."""
