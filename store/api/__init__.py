"""`Store` and the public model classes, which only delegate."""
