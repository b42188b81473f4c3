"""LaTeX that needs no package, and in which users' names stay text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from chirpcheck.report.symbols import can_be_drawn
from chirpcheck.report.words import printable

_WORDS = {"\\": "backslash", "^": "asciicircum", "~": "asciitilde", "<": "less", ">": "greater", "|": "bar"}
_WORDS |= {"`": "asciigrave", "'": "quotesingle"}


def _command(letter: str) -> str:
    """pdfLaTeX reads accented Latin letters, but no Greek."""
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return name.title() if letter.isupper() else name


_GREEK = {letter: _command(letter) for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"}
_COMMANDS = {
    *_GREEK.values(),
    *("varepsilon", "vartheta", "varphi", "varrho", "varpi", "ell", "hbar", "partial", "nabla", "infty", "prime"),
    *("mathrm", "mathcal", "mathit", "mathbf", "mathsf", "rm", "hat", "bar", "tilde", "dot", "ddot", "vec", "overline"),
    *("frac", "sqrt", "log", "ln", "exp", "cos", "sin", "tan", "max", "min", "langle", "rangle", "left", "right"),
    *("odot", "oplus", "star", "ast", "circ", "perp", "parallel", "times", "cdot", "pm", ",", ";", "!", " "),
}
_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "#$%&_{}"}
    | {letter: f"\\text{word}{{}}" for letter, word in _WORDS.items()}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # at the start of a row, the \\ before would take them as its own
    | {'"': r'\texttt{"}', "\N{SUN}": r"$_\odot$"}
    | {letter: f"$\\{command}$" for letter, command in _GREEK.items()}
)


def text(name: str) -> str:
    return re.sub(r"([-,])(?=\1)", r"\1\\/", printable(name).translate(_ESCAPES))  # -- and ,, are ligatures


def formula(source: str) -> str | None:
    """A user's mathematics, if it holds nothing else. matplotlib checks its grammar."""
    source = source.replace(r"\text{", r"\mathrm{")
    is_plain = re.fullmatch(r"[\w\\{}^ +\-*/=<>|()\[\].,;:!']+", source, re.ASCII) and "^^" not in source
    is_known = set(re.findall(r"\\([A-Za-z]+|.?)", source)) <= _COMMANDS
    return source if is_plain and is_known and can_be_drawn(source) else None


def spanning(columns: int, cell: str) -> str:
    return rf"\multicolumn{{{columns}}}{{c}}{{{cell}}}"


def tabular(comment: str, columns: str, parts: Iterable[Iterable[Sequence[str]]]) -> str:
    """Each part is rows of cells, with a rule over it."""
    lines, rule = (
        [f"% {printable(comment)}", rf"\begin{{tabular}}{{{columns}}}", r"\hline"],
        r"\hline\noalign{\smallskip}",
    )
    for rows in parts:
        lines += [rule, *(" & ".join(row) + r" \\[2pt]" for row in rows)]
    return "\n".join([*lines, r"\hline\hline", r"\end{tabular}", ""])
