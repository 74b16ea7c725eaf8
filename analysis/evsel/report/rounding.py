"""Numbers rounded for reading: an uncertainty keeps two digits, and its value the same last place."""

from __future__ import annotations

from dataclasses import dataclass

from evsel.records.counts import Fraction

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Rounded:
    """The digits of a number and of its errors, all times ten to the `exponent`."""

    value: str
    up: str = ""
    down: str = ""
    exponent: int = 0

    def spell(
        self,
        *,
        symmetric: str = " ± {up}",
        asymmetric: str = " +{up} −{down}",
        power: str = "×10{raised}",
        minus: str = "−",
    ) -> str:
        """Fill in the templates of a markup language. `power` takes the `exponent`, or it `raised`."""
        errors = "" if not self.up else symmetric if self.up == self.down else asymmetric
        text = self.value.replace("-", minus) + errors.format(up=self.up, down=self.down)
        if not self.exponent:
            return text
        exponent = str(self.exponent)
        factor = power.format(exponent=exponent.replace("-", minus), raised=exponent.translate(_SUPERSCRIPTS))
        return f"({text}){factor}" if errors else text + factor

    @property
    def label(self) -> str:
        """As a label of a plot."""
        return self.spell(power="×10") + f"$^{{{self.exponent}}}$" * bool(self.exponent)

    def __str__(self) -> str:
        return self.spell()


def with_error(
    value: float, up: float | None, down: float | None = None, *, keeps_both: bool = False
) -> Rounded:
    """Round a value to its error, or to the smaller of two.

    With `keeps_both`, a far smaller error keeps one digit, unless it is mere numerical noise.

    >>> print(with_error(229.04, 10.4), with_error(1.2341e-7, 3e-9), sep="; ")
    229 ± 10; (1.234 ± 0.030)×10⁻⁷
    """
    errors = [up or 0, (up or 0) if down is None else down]
    if not any(error > 0 for error in errors):
        return significant(value, 4)
    # An interval that ends at 0 or 1 has one side of next to nothing, which must not set the place.
    smaller = min(error for error in errors if error >= max(errors) / 10)
    place, exponent = _magnitude(smaller, 2) - 1, _exponent(max(abs(value), *errors))
    if keeps_both and min(errors) > 1e-4 * max(errors):
        place = min(place, _magnitude(min(errors), 1))
    value_digits, up_digits, down_digits = (_digits(number, place, exponent) for number in (value, *errors))
    return Rounded(value_digits, up_digits, down_digits, exponent)


def with_interval(fraction: Fraction, scale: float = 1) -> Rounded:
    """Round a fraction to its interval. Sides within a fifth of each other are shown as the larger."""
    up, down = max(0, fraction.high - fraction.value), max(0, fraction.value - fraction.low)
    larger = max(up, down)
    if min(up, down) > 0.8 * larger and larger <= min(fraction.value, 1 - fraction.value):
        up = down = larger
    return with_error(fraction.value * scale, up * scale, down * scale)


def significant(value: float, digits: int = 3) -> Rounded:
    """Round a value that has no error, but never beyond its units.

    >>> print(significant(0.012345), significant(12345.6), significant(9.97e-9, 2))
    0.0123 12346 1.0×10⁻⁸
    """
    if value == 0:
        return Rounded("0")
    magnitude = _magnitude(value, digits)
    exponent, place = _exponent(abs(value)) and magnitude, magnitude - digits + 1
    return Rounded(_digits(value, place if exponent else min(place, 0), exponent), exponent=exponent)


def threshold(value: float) -> Rounded:
    """Show four decimals of a score, or more where it is so near 0 or 1 that they would hide it."""
    distance = min(abs(value), abs(1 - value))
    return Rounded(_digits(value, min(-4, max(-9, _magnitude(distance, 2) - 1)) if distance else -4, 0))


def p_value(value: float) -> Rounded | str:
    """Two digits, but no test here is exact in so far a tail.

    >>> print(p_value(0.0456), p_value(0), sep="; ")
    0.046; < 10⁻⁹
    """
    return "< 10⁻⁹" if value < 1e-9 else significant(value, 2)


def _magnitude(number: float, digits: int) -> int:
    """The power of ten of the leading digit, after rounding to so many digits."""
    return int(f"{number:.{digits - 1}e}".partition("e")[2])


def _exponent(size: float) -> int:
    return 0 if 1e-4 <= size < 1e9 else _magnitude(size, 15)


def _digits(number: float, place: int, exponent: int) -> str:
    return f"{round(number, -place) / 10.0**exponent:z.{max(0, exponent - place)}f}"
