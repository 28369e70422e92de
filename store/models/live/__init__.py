"""Models that answer from a store's counts as they are now."""
