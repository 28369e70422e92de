"""Finding the words and punctuation marks in what stands between white space."""

from collections.abc import Callable
from functools import cache

from ..errors import OptionError, install_advice
from .patterns import compiled_pattern

# A character of a script that puts no spaces between words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}ーｰﾞﾟ〆]"

_URL = r"""
    (?i: [a-z][a-z0-9+]{1,15}:// | www\. )
    (?: [^<>"“”«»()\[\]。，、] | \([^()]{0,200}\) )+   # with brackets only in pairs,
    (?<! [.,;:!?'’*…] )                               # less the punctuation after it
"""
# French, Italian and Catalan. Before no word, only what cannot be the end of a quotation.
_ELISION = r"""
    (?i: [cdjlmnst] | (?:jus|lors|puis|quoi)?qu | (?:a|da|de|ne|su|co|que|be)ll | un | quest )
    ['’] (?= (?i: [aeiouyhàáâäæèéêëìíîïòóôöœùúûü] ) )
  | (?i: [ld] | (?:a|da|de|ne|su)ll ) ['’] (?= [\p{Lu}\p{N}«“"] )
  | ^ (?: [cdjlmnstCJL] | (?i: (?:jus|lors|puis|quoi)?qu | (?:da|de|ne|su|que)ll | un ) ) ['’] $
"""
_GERSHAYIM = r"""| (?<= \p{Hebrew} ) " (?= \p{Hebrew}{1,3}+ (?! [\p{Hebrew}"] ) )"""


def is_unspaced(token: str) -> bool:
    """Whether a token starts in a script that puts no spaces between words."""
    return token >= "\u0e00" and bool(compiled_pattern(UNSPACED).match(token))


def _pattern(rules: tuple[str, ...], unspaced: str | None) -> str:
    """`unspaced` matches a token of a script without spaces, unless such runs are words."""
    apart = f"--{UNSPACED}" if unspaced else ""
    letter, inside = rf"[[\p{{L}}\p{{N}}]{apart}]", rf"[[\p{{L}}\p{{N}}\p{{M}}]{apart}]"
    word = rf"""
        {letter}
        (?: [{inside}\u200c\u200d׳]++                     # vowel signs and joiners stay in a word
          | (?: ['’.@·״\-‐‑] | _++ ) (?= {letter} )       # it's  well-known  3.5  a@b.org
          | (?<= \d ) [,:/٫٬] (?= \d )                    # 1,000  12:30  1/2
          {_GERSHAYIM * ("acronyms" in rules)}
        )*+
    """
    symbols = rf"""
        (?<! [{inside}&\#@] ) [\#@] (?= \d*+ [\p{{L}}_] ) _*+ {word}  # a hashtag or a handle
      | (?: \p{{Latin}} (?: \+\+ \d*+ | \# ) | (?i: notepad ) \+\+ ) (?! [{inside}+\#] )
    """
    choices = [
        _URL,
        unspaced,
        rf"(?: [\p{{L}}{apart}]\p{{M}}*\. ){{2,8}} (?! {letter} )",  # U.S.  e.g.
        _ELISION * ("elisions" in rules),
        symbols * ("symbols" in rules),
        word,
        r"\.{2,} | -{2,} | \X",  # Any other character, and an emoji whole.
    ]
    return "(?xV1)" + "|".join(filter(None, choices))


@cache
def word_finder(rules: tuple[str, ...], icu_language: str | None) -> Callable[[str], list[str]]:
    """A function from a piece to its tokens. With a language, ICU parts runs without spaces."""
    unspaced = rf"(?={UNSPACED})\X" if "characters" in rules else None
    if icu_language:
        unspaced = rf"(?:(?={UNSPACED})\X)++"
    matches: Callable[[str], list[str]] = compiled_pattern(_pattern(rules, unspaced)).findall
    find = _with_icu(matches, icu_language) if icu_language else matches
    if "emphasis" not in rules:
        return find

    def without_underscores(piece: str) -> list[str]:
        tokens = find(piece)
        if "_" in piece and any(map(str.isalnum, piece)):
            return [token for token in tokens if token != "_"]
        return tokens

    return without_underscores


def _with_icu(find: Callable[[str], list[str]], language: str) -> Callable[[str], list[str]]:
    try:
        from icu4py.breakers import WordBreaker
    except ImportError:
        raise OptionError(f"The icu tokenizer needs icu4py. {install_advice('icu')}") from None
    is_run = compiled_pattern(UNSPACED).match
    return lambda piece: [
        word
        for token in find(piece)
        for word in (WordBreaker(token, language) if is_run(token) else [token])
    ]
