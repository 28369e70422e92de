"""Other toolkits' interfaces, over our models."""
