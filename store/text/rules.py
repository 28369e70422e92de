"""The options of a tokenizer: which there are, and how each is written."""

import re
from collections.abc import Iterable
from typing import Any

from ..errors import OptionError

# docs/tokenizers.md says what each does.
RULES = (
    "apostrophes",
    "ligatures",
    "directions",
    "casing",
    "elisions",
    "characters",
    "symbols",
    "emphasis",
    "acronyms",
    "hyphens",
    "quotations",
)
# These say where a word ends, so only tokenizers that look for words have them.
WORD_RULES = frozenset(["elisions", "characters", "symbols", "emphasis", "acronyms"])
# What these have parted cannot be put together again.
SPLITTING_RULES = frozenset(["elisions", "characters"])
SENTENCE_RULES = ("auto", "lines", "prose")

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*")
# ISO 639-2's codes for the languages that have rules of their own here or in sentencex.
_LONG_CODES = (
    "am:amh ar:ara az:aze bg:bul bn:ben ca:cat da:dan de:deu de:ger el:ell el:gre en:eng es:spa "
    "fi:fin fr:fra fr:fre gu:guj hi:hin hy:hye hy:arm it:ita ja:jpn kk:kaz kn:kan ml:mal mr:mar "
    "my:mya my:bur nl:nld nl:dut pa:pan pl:pol pt:por ru:rus sk:slk sk:slo ta:tam te:tel tr:tur "
    "uk:ukr zh:zho zh:chi"
)
_SHORT_CODES = {pair[3:]: pair[:2] for pair in _LONG_CODES.split()}


def listed_names(given: str | Iterable[str]) -> list[str]:
    """Read an option that is a list, or a string with commas."""
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return list(filter(None, (name.strip() for item in listed for name in str(item).split(","))))


def checked_rules(given: str | Iterable[str], start: Iterable[str] = RULES) -> tuple[str, ...]:
    """Put the `rules` option in one form. One that begins with `no-…` takes away from `start`."""
    names = listed_names(given)
    chosen = set(start if names and names[0].startswith("no-") else ())
    for name in names:
        if name in ("all", "none"):
            chosen = set(RULES if name == "all" else ())
        elif name in RULES:
            chosen.add(name)
        elif name.removeprefix("no-") in RULES:
            chosen.discard(name.removeprefix("no-"))
        else:
            raise OptionError(
                f"Unknown rule {name!r}. Give all, none, or some of {', '.join(RULES)}; no-RULE "
                "turns one off."
            )
    return tuple(rule for rule in RULES if rule in chosen)


def ruleless(name: str) -> dict[str, Any]:
    """What a tokenizer's options are in a file that records neither rules nor sentences."""
    return {"sentences": "prose" if name == "prose" else "lines", "rules": ()}


def checked_language(language: str | None, *, shorten: bool) -> str:
    """The code of a tag's language, `pt` for `pt-BR`. With `shorten`, `deu` is `de`."""
    tag = _LANGUAGE_TAG.fullmatch(str(language or "en").lower())
    if not tag:
        raise OptionError(f"Unknown language {language!r}. Use a code such as en or es.")
    return _SHORT_CODES.get(tag[1], tag[1]) if shorten else tag[1]
