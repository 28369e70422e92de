"""SQLite itself: connections, transactions, the journal and migrations."""
