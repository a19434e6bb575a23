"""The error that users are meant to see, and the wording of messages."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the column or row, and the remedy; the command exits with status 2."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence with the nearest choices, or else the first few.

    >>> did_you_mean("yeild", ["Yield [N/mm²]", "tensile"])
    "Did you mean 'Yield [N/mm²]'?"
    """
    folded = {choice.casefold(): choice for choice in choices}
    spellings = {re.split(r"\s*[\[(（]", name)[0]: choice for name, choice in folded.items()} | folded  # less the unit
    if close := get_close_matches(word.casefold(), spellings, n=3, cutoff=0.55):
        return f"Did you mean {' or '.join(dict.fromkeys(repr(spellings[name]) for name in close))}?"
    return f"Choose from {listing(folded.values())}."


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a sentence, cutting a long list short.

    >>> listing("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    quoted = [repr(str(name)) for name in names]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most:,} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    r"""One line for a terminal. A cell or a column name must not steer it.

    >>> print(printable("yield\x1b[2J"))
    yield\x1b[2J
    """
    return "".join(letter if letter.isprintable() or letter in "\xa0\u3000" else ascii(letter)[1:-1] for letter in text)
