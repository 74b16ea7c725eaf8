"""Expected digits are worked by hand."""

import pytest

from evsel.records.counts import Fraction
from evsel.report.rounding import significant, threshold, with_error, with_interval


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (229.04, 10.4, "229 ± 10"),
        (123456.0, 2345.0, "123500 ± 2300"),
        (0.81054, 0.00123, "0.8105 ± 0.0012"),
        (5.123, 0.0996, "5.12 ± 0.10"),
        (-3.21, 1.5, "−3.2 ± 1.5"),
        (-0.001, 1.5, "0.0 ± 1.5"),
        (2.5e-6, 4e-7, "(2.50 ± 0.40)×10⁻⁶"),
        (3.2e10, 1.1e8, "(3.200 ± 0.011)×10¹⁰"),
        (0.0, 0.0, "0"),
        (1234567.0, 0.0, "1234567"),
    ],
)
def test_value_ends_where_two_digits_of_its_error_end(value, error, text):
    assert str(with_error(value, error)) == text


@pytest.mark.parametrize(
    ("fraction", "text"),
    [
        (Fraction(0.5, 0.481, 0.52), "0.500 ± 0.020"),
        (Fraction(0.95, 0.91, 0.97), "0.950 +0.020 −0.040"),
        (Fraction(1.0, 0.988, 1.0), "1.000 +0.000 −0.012"),
        (Fraction(1.0, 1.0, 1.0), "1.000"),
    ],
)
def test_interval_stays_inside_zero_and_one(fraction, text):
    assert str(with_interval(fraction)) == text


def test_rounding_up_to_a_power_of_ten_adds_no_digit():
    assert str(significant(0.09996)) == "0.100"


def test_threshold_near_one_is_not_shown_as_one():
    assert [str(threshold(x)) for x in (0.5, 0.999987, 1.0)] == ["0.5000", "0.999987", "1.0000"]


@pytest.mark.parametrize(
    ("numbers", "digits"),
    [
        ((1.0, 0.031, 28.0), ("1.00", "0.03", "28.00")),
        ((1.0, 0.12, 0.034), ("1.000", "0.120", "0.034")),
        ((1.0, 0.12, 1e-9), ("1.00", "0.12", "0.00")),
    ],
)
def test_the_smaller_of_two_errors_keeps_a_digit(numbers, digits):
    rounded = with_error(*numbers, keeps_both=True)
    assert (rounded.value, rounded.up, rounded.down) == digits
