"""ARPA model files."""
