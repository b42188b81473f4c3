"""Numbers with the digits that matter."""

import math


def _signed(text: str) -> str:
    return text.replace("-", "\N{MINUS SIGN}")


def number(value: float | None, digits: int = 3) -> str:
    if value is None or not math.isfinite(value):
        return "\N{EN DASH}"
    if abs(value) >= 1e8:  # a GPS time
        return f"{value:.4f}"
    return _signed(f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}")


def places(scale: float) -> int:
    """The decimal places that show two digits of an error or a width."""
    return max(0, 1 - math.floor(math.log10(abs(scale)))) if math.isfinite(scale) and scale else 2


def with_error(value: float | None, error: float | None) -> str:
    if value is None or not error:
        return number(value)
    decimals = min(places(error), 8)
    return _signed(f"{value:+.{decimals}f} \N{PLUS-MINUS SIGN} {error:.{decimals}f}")
