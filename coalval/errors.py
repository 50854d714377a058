"""The one exception that bad input raises, the one warning, and the wording that their messages share."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches


class CoalvalError(ValueError):
    """Input that coalval cannot use. The message names the cause and, where there is one, the remedy."""


class CoalvalWarning(UserWarning):
    """Something about an input that its user should know. A command prints it among the result's notes."""


def remark(text: str) -> None:
    """Give a ``CoalvalWarning``."""
    warnings.warn(text, CoalvalWarning, stacklevel=2)


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names with commas, and count those past ``most``."""
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def counted(count: float, noun: str) -> str:
    """A count with its noun: ``1 row``, ``1,200 rows``."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def unknown(kind: str, name: object, known: Iterable[object]) -> CoalvalError:
    """The error for a name that is not among the known ones."""
    choices = [str(choice) for choice in known]
    close = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return CoalvalError(f"Unknown {kind} {name!r}.{hint} Choose from: {listing(choices, 30)}.")
