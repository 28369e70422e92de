"""CoNLL-U and tagged text, whose sentences and tokens are ready."""

import re
from collections.abc import Iterator
from itertools import chain

from ...errors import InputError
from .fields import field_error, plain_name

_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_OTHER_NAMES = {"word": "form", "text": "form", "token": "form", "tag": "upos", "pos": "upos"}
# A range such as 1-2 spells words that follow it, and 1.1 is a word that was not said.
_ID = re.compile(r"\d+([-.]\d+)?")

# How the commonest tags of the Penn, Brown, CLAWS, STTS and Universal sets start.
_COMMON_TAG = re.compile(
    r"(NN|NP|VB|VV|JJ|RB|DT|PRP|PPS|IN$|AT|CC|NOUN|VERB|ADJ|ADV|ADP|DET|PRON|PROPN|PUNCT|ART|[NV]$)"
)
_TAG = re.compile(r"[A-Za-z][A-Za-z\d$*+|-]{,14}|-[A-Z]+-|[^\w\s]{1,3}(-[a-z]+)*|\$\W")
_HEAD_TOKENS = 200


def conllu_sentences(lines: Iterator[str], name: str, field: str | None) -> Iterator[list[str]]:
    wanted = plain_name(field or "form")
    if (wanted := _OTHER_NAMES.get(wanted, wanted)) not in _COLUMNS:
        raise field_error(name, "CoNLL-U", field, _COLUMNS)
    column = _COLUMNS.index(wanted)
    sentence: list[str] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        line = line.lstrip("\ufeff").strip()
        cells = line.split("\t" if "\t" in line else None)
        if sentence and (not line or cells[0] == "1"):
            yield sentence
            sentence = []
        if not line or line.startswith("#"):
            continue
        if len(cells) <= max(column, 1) or not (found := _ID.fullmatch(cells[0])):
            raise InputError(
                f"{name}, line {number}: not a CoNLL-U row, which has a word's number and nine "
                "more columns with tabs between. Mend that line, or name another --format."
            )
        if not found[1]:
            sentence.append(cells[column].strip() or "_")


def tag_separator(head: str) -> str | None:
    """What stands between each word and its tag, if a text starts as tagged text does."""
    for separator in filter(head.__contains__, "/_"):
        # Enough tokens to show that most have none, since splitting them all is slow.
        most = min(2 * head.count(separator), _HEAD_TOKENS)
        tokens = head.split(None, most)
        if len(tokens) > most and most < _HEAD_TOKENS:
            continue
        del tokens[_HEAD_TOKENS:]
        parts = (token.rpartition(separator) for token in tokens)
        tags = [tag for word, _, tag in parts if word and _TAG.fullmatch(tag)]
        # Lower case is usual only after a slash: snake_case names are not tagged words.
        common = {
            tag for tag in tags if _COMMON_TAG.match(tag.upper() if separator == "/" else tag)
        }
        uses = sum(tag in common for tag in tags)
        if len(tags) >= 0.85 * len(tokens) and len(common) > 1 and uses * 4 >= len(tags):
            return separator
    return None


def tagged_sentences(
    lines: Iterator[str], name: str, field: str | None, head: str
) -> Iterator[list[str]]:
    """Each line is a sentence. A word may hold the separator too, as `1/2/CD` does."""
    wanted = plain_name(field or "form")
    if (wanted := _OTHER_NAMES.get(wanted, wanted)) not in ("form", "upos", "xpos"):
        raise field_error(name, "tagged text", field, ["word", "tag"])
    separator = tag_separator(head) or max("/_", key=head.count)
    for line in lines:
        parts = [token.rpartition(separator) for token in line.lstrip("\ufeff").split()]
        if wanted == "form":
            yield [word.replace("\\/", "/") or mark + rest for word, mark, rest in parts]
        else:
            yield [tag for word, _, tag in parts if word and tag]
