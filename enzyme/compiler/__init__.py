"""A vault becomes an index. Start at `build`: it publishes what search needs, then adds catalysts."""
