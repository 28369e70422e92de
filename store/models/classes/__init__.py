"""Models over classes of words that are used alike."""
