"""Other toolkits' files: ARPA models and n-gram counts."""
