"""The name under which `tasks/spelling/new_words.py` imports Kneser-Ney."""

from .kneser_ney import KneserNeyEstimator

Continuation = KneserNeyEstimator
