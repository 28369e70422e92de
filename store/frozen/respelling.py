"""Spelling the words of a model from elsewhere as a tokenizer will spell the text."""

from dataclasses import replace

import numpy as np

from ..text.marks import FIXED_IDS
from ..text.tokenizers import Tokenizer
from .table import WIDE, Table
from .word_index import index_words


def respelled(table: Table, tokenizer: Tokenizer) -> Table:
    """Rename `THE` to `the` for a tokenizer that lowers, and so on. No probability changes.

    Where several words would get one spelling, it goes to the word that already has it, or else
    to the likeliest. The others keep theirs, so that each context still sums to 1.
    """
    if tokenizer == Tokenizer("whitespace"):
        return table
    words, taken = list(table.words), set(table.words)
    ids = np.arange(len(FIXED_IDS), len(words))
    for number in ids[np.argsort(-table.logprobs(ids * WIDE), kind="stable")].tolist():
        if (spelled := tokenizer.spell(words[number])) not in taken:
            words[number] = spelled
            taken.add(spelled)
    return table if words == table.words else replace(table, index=index_words(words))
