"""Escaping of arbitrary text, so that LaTeX can compile it."""

import re
import unicodedata
from itertools import groupby

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi"
_GREEK += " mathit{o} pi rho varsigma sigma tau upsilon phi chi psi omega"
_COMMANDS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{chr(0x3B1 + index): f"$\\{name}$" for index, name in enumerate(_GREEK.split())},
    **{"ß": r"{\ss}", "æ": r"{\ae}", "œ": r"{\oe}", "ø": r"{\o}", "ł": r"{\l}", "\u0131": r"{\i}"},
    **{"Æ": r"{\AE}", "Œ": r"{\OE}", "Ø": r"{\O}", "Ł": r"{\L}"},
    **{"×": r"$\times$", "≥": r"$\geq$", "≤": r"$\leq$", "±": r"$\pm$", "−": "$-$"},
    **{"–": "--", "—": "---", "…": r"\dots{}", "“": "``", "”": "''", '"': "''", "’": "'"},
    **{"€": r"\texteuro{}", "£": r"\pounds{}", "²": r"\textsuperscript{2}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    "`": r"\textasciigrave{}",
    "[": "{[}",  # After a row's \\, a bracket or star would be read as its argument.
    "*": "{*}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def escaped(text: str) -> str:
    """Return LaTeX source that prints the text.

    pdfLaTeX stops at a character that it has no font for. So such a character is printed as its
    Unicode number by pdfLaTeX, and as itself by XeLaTeX and LuaLaTeX.
    """
    plain = unicodedata.normalize("NFC", "".join(c if c.isprintable() else " " for c in text))
    parts = []
    for is_known, run in groupby(plain, key=lambda character: bool(_command(character))):
        characters = "".join(run)
        if is_known:
            parts.append("".join(map(_command, re.sub("-(?=-)", "-\0", characters))))
        else:
            numbers = " ".join(f"U+{ord(character):04X}" for character in characters)
            parts.append(rf"{{\ifdefined\Umathcode {characters}\else {numbers}\fi}}")
    return "".join(parts).replace("\0", "{}")  # Two hyphens would become a dash.


def _command(character: str) -> str:
    """Return the LaTeX that prints a character, or an empty string if there is none."""
    if character in _COMMANDS or character.isascii():
        return _COMMANDS.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if not (letter.isascii() and letter.isalpha() and marks and set(marks) <= _ACCENTS.keys()):
        return ""
    for mark in marks:
        letter = f"\\{_ACCENTS[mark]}{{{letter}}}"
    return letter
