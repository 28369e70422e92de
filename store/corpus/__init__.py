"""Reading text out of files, whatever their format."""
