"""A module for each family of tables, with the SQL on it."""
