"""Text for figures: symbols, and users' names made to fit and to stay text."""

import re
from functools import cache, partial

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from chirpcheck.report.content import Content
from chirpcheck.report.figures.canvas import SMALL, STYLE
from chirpcheck.report.symbols import Symbols, can_be_drawn
from chirpcheck.report.words import printable

WIDTHS = r"[$\sigma$]"
"""The unit of errors and shifts: one posterior standard deviation."""
POINTS_PER_INCH = 72
LONGEST = 200  # letters; no panel holds more


@cache
def _letter_inches(letter: str) -> float:
    font = FontProperties(family=STYLE["font.family"], size=SMALL)
    doubled, single = (text_to_path.get_text_width_height_descent(f"|{text}|", font, False)[0] for text in (letter, ""))
    return (doubled - single) / POINTS_PER_INCH


def has_letters(text: str) -> bool:
    """Whether the figures' fonts do. They lack Chinese, Japanese and Korean."""
    fonts = [get_font(findfont(family)) for family in STYLE["font.family"]]
    return all(any(font.get_char_index(ord(letter)) for font in fonts) for letter in set(printable(text)))


def inches(label: str) -> float:
    """The width of one line in small type. Mathematics is taken as its letters, since parsing it is slow."""
    letters = re.sub(r"(?<!\\)\$.*?\$", lambda math: re.sub(r"\\\w+|[$^_{}]", "", math[0]) + "M", label)
    return sum(map(_letter_inches, letters.replace(r"\$", "$")))


def _literal(text: str) -> str:
    return text.replace("$", r"\$")


def _fits(text: str, room: float) -> bool:
    return sum(map(_letter_inches, text)) <= room


def _shortened(name: str, room: float) -> str:
    """A long name loses its middle, since arms tend to differ at their ends."""
    halves = range(min(len(name), LONGEST) // 2, 0, -1)
    shorter = (f"{name[: half - 1]}\N{HORIZONTAL ELLIPSIS}{name[-half:]}" for half in halves)
    return name if _fits(name, room) else next((text for text in shorter if _fits(text, room)), "")


def one_line(name: str, room: float) -> str:
    """`room` is in inches."""
    return _literal(_shortened(printable(name), room))


def two_lines(name: str, room: float) -> str:
    name = _shortened(printable(name), 1.8 * room)
    if _fits(name, room):
        return _literal(name)
    cuts = [cut for cut in range(len(name)) if _fits(name[:cut], room)]
    at_words = [cut for cut in cuts[1:] if name[cut - 1] in "+= " and _fits(name[cut:], room)]
    cut = max(at_words or cuts)
    return _literal(f"{name[:cut]}\n{_shortened(name[cut:], room)}")


def symbols_of(content: Content, room: float = 1.1) -> Symbols:
    return Symbols(content.registry, partial(one_line, room=room), lambda text: text if can_be_drawn(text) else None)
