"""`Store` and the public model classes, which only delegate.

A method that writes imports its workflow itself, so that a program that only reads starts sooner.
"""
