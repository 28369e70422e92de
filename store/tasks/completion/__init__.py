"""Suggestions for text as a person types it."""
