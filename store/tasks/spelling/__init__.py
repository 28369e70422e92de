"""Spelling correction as a noisy channel. Start at corrector.py."""
