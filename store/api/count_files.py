"""The methods of `Store` that read and write count files."""

from ..database.handle import Database


class CountFiles:
    _database: Database
