"""Taking text and count files into a store. Start at pipeline.py."""
