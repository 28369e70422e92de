"""Removing, merging, deriving, checking, repairing and copying stores."""
