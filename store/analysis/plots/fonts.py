"""Finding installed fonts for the characters of a plot's labels."""

from collections.abc import Iterator

from ...runtime.warning import warn
from ...text.patterns import compiled_pattern

# What to install for some characters, and its package on Debian and Ubuntu. The last fits any.
_REMEDIES = {
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\u3000-\u30ff\uff00-\uffef]": (
        "Noto Sans CJK",
        "fonts-noto-cjk",
    ),
    r"\p{Extended_Pictographic}|\p{Emoji_Component}": ("Symbola", "fonts-symbola"),
    r".": ("Noto Sans for that script", "fonts-noto-core"),
}


def families_for(text: str) -> list[str]:
    """matplotlib's usual font, then others for what it lacks. Warns of what no font has."""
    from matplotlib import font_manager, rcParams

    families = list(rcParams["font.family"])
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    lacking = {letter for letter in text if not usual.get_char_index(ord(letter))}
    for path, family, covered in _other_fonts(lacking) if lacking else ():
        if covered & lacking:
            font_manager.fontManager.addfont(path)
            families.append(family)
            lacking -= covered
    for pattern, (font, package) in _REMEDIES.items():
        if found := sorted(filter(compiled_pattern(pattern).match, lacking)):
            lacking.difference_update(found)
            warn(
                f"No installed font has {' '.join(found[:5])}, so the plot may show boxes. Install "
                f"{font} ({package} on Debian and Ubuntu), and plot again."
            )
    return families


def _other_fonts(wanted: set[str]) -> Iterator[tuple[str, str, set[str]]]:
    """Each font's file, its family and which of the characters it has, the best first.

    The system is asked afresh, since matplotlib's own list lacks the fonts installed after it.
    """
    from matplotlib.font_manager import findSystemFonts
    from matplotlib.ft2font import FT2Font

    ranked = []
    for path in findSystemFonts():
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        # Colour emoji are bitmaps, and macOS's last resort has a box for every character.
        if font.scalable and "lastresort" not in font.family_name.lower().replace(" ", ""):
            covered = {letter for letter in wanted if font.get_char_index(ord(letter))}
            rank = -len(covered), font.style_name != "Regular", "Sans" not in font.family_name
            ranked.append((rank, path, font.family_name, covered))
    return (font[1:] for font in sorted(ranked))
