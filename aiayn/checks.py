"""Refuse an impossible setting by name, before it becomes a shape error."""

from collections.abc import Collection
from numbers import Integral, Real


def require_positive(**sizes: int) -> None:
    """Require each keyword's value to be a whole number, 1 or more."""
    for name, size in sizes.items():
        if isinstance(size, bool) or not isinstance(size, Integral) or size < 1:
            raise ValueError(f"{name} must be a whole number, 1 or more, not {size!r}")


def require_fraction(**fractions: float) -> None:
    """Require each keyword's value to be at least 0 and below 1."""
    for name, value in fractions.items():
        if not isinstance(value, Real) or not 0 <= value < 1:
            raise ValueError(f"{name} must be at least 0 and below 1, not {value!r}")


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Require `value` to be one of `choices`."""
    if value not in choices:
        raise ValueError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")


def require_text(text: str, where: str) -> None:
    """Refuse a lone surrogate, which is how Python keeps an unreadable byte."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        found = ascii(text[error.start])
        raise ValueError(f"{where} is not UTF-8 text: it holds {found}") from None
