"""Taking in records as documents, and the metadata of records and files."""
