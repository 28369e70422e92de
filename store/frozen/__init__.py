"""Read-only backoff models in memory-mapped tables."""
