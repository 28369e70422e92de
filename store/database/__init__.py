"""The store's SQLite file. Imports run write > read > tables > handle > sqlite > schema."""
