"""The three marks, and the ids that every store gives them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Text = str | Sequence[str]
Ids = NDArray[np.int32]
Bytes = NDArray[np.uint8]

START, END, UNKNOWN = "<s>", "</s>", "<unk>"

# No word has this id. It fills the places before a sentence's start, and sorts first.
NO_WORD = 0
START_ID, END_ID, UNKNOWN_ID = 1, 2, 3

# No token is empty, so the empty string can stand between two texts.
BREAK = ""

FIXED_IDS = {BREAK: NO_WORD, START: START_ID, END: END_ID, UNKNOWN: UNKNOWN_ID}
MARK_SPELLINGS = {START: START, END: END, UNKNOWN: UNKNOWN, "<UNK>": UNKNOWN}
