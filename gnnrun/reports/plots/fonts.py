"""Characters that matplotlib's own font lacks, such as Chinese ones, which it would draw as boxes."""

import functools
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from gnnrun.reports.tables.table import text_width

OWN_FAMILY = "DejaVu Sans"
NO_FONT = "U+… stands for a character that no installed font has. Install one, such as Noto Sans CJK."


def make_legible(canvas: Figure) -> None:
    """Draws each such character in a font of this machine, or else spells it as its code point and says so."""
    texts = [text for text in canvas.findobj(Text) if not text.get_text().isascii()]
    for text in texts:
        found = dict.fromkeys(map(_family_with, text.get_text()))
        others = [family for family in found if family is not None and family != OWN_FAMILY]
        if others:
            text.set_fontfamily([OWN_FAMILY, *others])
            text.set_fontweight("normal")  # Many such fonts have no bold, and matplotlib would log that.

    illegible = [text for text in texts if legible(text.get_text()) != text.get_text()]
    if not illegible:
        return
    for axes in canvas.axes:
        for axis in (axes.xaxis, axes.yaxis):
            labels = [label.get_text() for label in axis.get_ticklabels()]
            if any(legible(label) != label for label in labels):  # Each drawing sets them anew, from the axis.
                axis.set_ticklabels([legible(label) for label in labels])
    for text in illegible:
        text.set_text(legible(text.get_text()))
    canvas.text(0.995, 0.998, NO_FONT, fontsize=6, color="grey", ha="right", va="top")  # Above the title.


def legible(text: str) -> str:
    return "".join(character if _family_with(character) else f"U+{ord(character):04X} " for character in text)


def drawn_width(text: str) -> int:
    """In Latin characters."""
    return text_width(legible(text))


def clipped(text: str, width: int) -> str:
    """As much of its start as is drawn within so many Latin characters."""
    text = text[:width]
    while drawn_width(text) > width:
        text = text[:-1]
    return text


@functools.cache
def _family_with(character: str) -> str | None:
    if character.isascii() or _has(font_manager.findfont(OWN_FAMILY), character):
        return OWN_FAMILY
    for path in _system_fonts():
        if _has(path, character):
            return _register(path)
    return None


@functools.cache
def _system_fonts() -> list[str]:
    """The plain sans-serif ones first. matplotlib's own list is cached, and lacks the fonts installed since."""

    def preference(path: str) -> tuple[bool, bool, str]:
        name = Path(path).name.lower()
        return "sans" not in name, "regular" not in name, name

    # A "last resort" font has every character, as a box.
    return sorted((path for path in font_manager.findSystemFonts() if "lastresort" not in path.lower()), key=preference)


def _has(path: str, character: str) -> bool:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):  # A damaged file, or a font of bitmaps, as for emoji.
        return False
    return font.scalable and font.get_char_index(ord(character)) != 0


@functools.cache
def _register(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return font_manager.get_font(path).family_name
