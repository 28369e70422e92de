"""Models that answer from a frozen table."""
