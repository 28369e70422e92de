"""The one path by which a store changes."""
