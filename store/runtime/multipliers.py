"""Odd numbers near the golden ratio's share of a word, whose products spread keys evenly.

Frozen files are laid out by both, so neither can change.
"""

import numpy as np

MIXER = np.uint64(0x9E3779B97F4A7C15)
MIXER_32 = 0x9E3779B1
