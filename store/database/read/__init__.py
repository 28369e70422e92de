"""What models and users ask of a store."""
