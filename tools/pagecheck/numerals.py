"""Numbers as they are printed: finding, comparing and rewriting them."""

import re
from dataclasses import dataclass
from decimal import Decimal

_TAIL = r"(?:\.\d+)?(?:e[-+]?\d+)?"
IN_PROSE = rf"(?<![\w.])[-−]?(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+){_TAIL}%?"
IN_OUTPUT = re.compile(rf"((?<![\w.])-?\d+{_TAIL})")


@dataclass(frozen=True)
class Tolerance:
    atol: float = 0.0
    rtol: float = 0.0

    def describe(self) -> str:
        parts = [f"{self.atol:g}"] * bool(self.atol) + [f"{self.rtol:.2%}"] * bool(self.rtol)
        return " plus ".join(parts).replace(".00%", "%")


def value_of(printed: str) -> Decimal:
    """The number in its printed units: "98.5%" is 98.5."""
    return Decimal(printed.replace("−", "-").replace(",", "").rstrip("%"))


def print_like(printed: str, value: float) -> str:
    """Format `value` with the decimals, separators and percent sign that `printed` has."""
    mantissa, exponent, _ = printed.rstrip("%").partition("e")
    decimals = len(mantissa.partition(".")[2])
    kind = "e" if exponent else "%" if printed.endswith("%") else "f"
    text = format(float(value), f"z{',' * (',' in printed)}.{decimals}{kind}")
    return re.sub(r"^-", "−", re.sub(r"e\+?(-?)0?(?=\d)", r"e\1", text))


def same_number(shown: str, actual: str, tolerance: Tolerance) -> bool:
    allowed = Decimal(str(tolerance.atol)) + Decimal(str(tolerance.rtol)) * abs(value_of(shown))
    return value_of(actual).is_finite() and abs(value_of(shown) - value_of(actual)) <= allowed


def same_output(shown: str, actual: str, tolerance: Tolerance) -> bool:
    """Words must be equal and numbers close. Padding is free, since a minus sign shifts it."""
    ours, theirs = (IN_OUTPUT.split(text.strip()) for text in (shown, actual))
    return (
        len(ours) == len(theirs)
        and all(_words(a) == _words(b) for a, b in zip(ours[::2], theirs[::2], strict=True))
        and all(same_number(a, b, tolerance) for a, b in zip(ours[1::2], theirs[1::2], strict=True))
    )


def _words(text: str) -> list[list[str]]:
    return [line.split() for line in text.split("\n")]
