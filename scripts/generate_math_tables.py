#!/usr/bin/env python3
"""Prints lib/Kernels/Math/Tables.h, the constants of the elementary functions.

Each polynomial interpolates at Chebyshev nodes, which is close to minimax, and has the fewest
terms that meet its tolerance.
"""

import math
from collections.abc import Callable, Iterator
from decimal import Decimal, getcontext
from fractions import Fraction
from functools import cache

Function = Callable[[Decimal], Decimal]
# Gives a table's entries for floats with this many significant bits.
Table = Callable[[int], list[float]]

PRECISIONS = (24, 53)
EXPONENT_BIAS = {24: 127, 53: 1023}


def series(x: Decimal, coefficient: Callable[[int], Fraction], terms: int = 120) -> Decimal:
    total = Decimal(0)
    for n in reversed(range(terms)):
        each = coefficient(n)
        total = total * x + Decimal(each.numerator) / each.denominator
    return total


def atanh_tail(z: Decimal, skipped: int, terms: int = 120) -> Decimal:
    """The series of atanh(s) / s in z = s^2, without its first terms."""
    return series(z, lambda n: Fraction(1, 2 * (n + skipped) + 1), terms)


def atan_of_inverse(n: int) -> Decimal:
    return atanh_tail(Decimal(-1) / n**2, 0, terms=400) / n


# The reduction of the largest float64 needs over 1,200 bits of pi.
getcontext().prec = 500
PI = 16 * atan_of_inverse(5) - 4 * atan_of_inverse(239)
TURNS_PER_RADIAN = Fraction(1 / (2 * PI))
getcontext().prec = 80


def factorials(first: int, step: int) -> Callable[[int], Fraction]:
    return lambda n: Fraction(1, math.factorial(first + step * n))


def atan_tail(z: Decimal) -> Decimal:
    # atan(t) = 2 atan(t * ratio), and the series of the latter converges quickly.
    ratio = 1 / (1 + (1 + z).sqrt())
    return (2 * ratio * atanh_tail(-z * ratio**2, 0) - 1) / z


def asin_tail(z: Decimal) -> Decimal:
    return series(z, lambda n: Fraction(math.comb(2 * n + 2, n + 1), 4 ** (n + 1) * (2 * n + 3)))


def erf_excess(z: Decimal) -> Decimal:
    return 2 / PI.sqrt() * series(-z, lambda n: Fraction(1, math.factorial(n) * (2 * n + 1))) - 1


def scaled_erfc(x: Decimal) -> Decimal:
    """exp(x^2) erfc(x), by its continued fraction."""
    fraction = x
    for n in range(3000, 0, -1):
        fraction = x + n / (2 * fraction)
    return 1 / (PI.sqrt() * fraction)


def log_erfc(t: Decimal) -> Decimal:
    return scaled_erfc(t + 1).ln() - (t + 1) ** 2


def erfc_excess(t: Decimal) -> Decimal:
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * scaled_erfc(x) - 1


@cache
def bernoulli(n: int) -> Fraction:
    if n == 0:
        return Fraction(1)
    return -sum((math.comb(n + 1, k) * bernoulli(k) for k in range(n)), Fraction(0)) / (n + 1)


def stirling(x: Decimal) -> Decimal:
    return (x - Decimal("0.5")) * x.ln() - x + (2 * PI).ln() / 2


def lgamma(x: Decimal) -> Decimal:
    far = x + 60
    tail = series(1 / far**2, lambda n: bernoulli(2 * n + 2) / ((2 * n + 2) * (2 * n + 1)), 25)
    return stirling(far) + tail / far - math.prod((x + n for n in range(60)), start=Decimal(1)).ln()


def lgamma_between_zeros(t: Decimal) -> Decimal:
    x = t + Decimal("1.5")
    return lgamma(x) / ((x - 1) * (x - 2))


def stirling_tail(z: Decimal) -> Decimal:
    x = 1 / z.sqrt()
    return (lgamma(x) - stirling(x)) * x


def rounded(value: Decimal, bits: int) -> float:
    scale = bits - math.frexp(value)[1]
    return math.ldexp(round(Fraction(value) * Fraction(2) ** scale), -scale)


def chebyshev_nodes(low: float, high: float, count: int) -> list[Decimal]:
    # Rounded, so that the last bit of the platform's cosine does not matter.
    cosines = (math.cos(math.pi * (n + 0.5) / count) for n in range(count))
    return [Decimal(f"{(low + high + (high - low) * each) / 2:.8f}") for each in cosines]


def interpolate(function: Function, nodes: list[Decimal]) -> list[Decimal]:
    """The coefficients, lowest first, by Newton's divided differences."""
    differences = [function(x) for x in nodes]
    for order in range(1, len(nodes)):
        for n in reversed(range(order, len(nodes))):
            differences[n] = (differences[n] - differences[n - 1]) / (nodes[n] - nodes[n - order])
    result: list[Decimal] = []
    for node, difference in zip(nodes[::-1], differences[::-1], strict=True):
        padded = [*result, Decimal(0)]
        result = [a - node * b for a, b in zip([difference, *result], padded, strict=True)]
    return result


def fit(function: Function, low: float, high: float, tolerance: float) -> Table:
    """`tolerance` bounds the absolute error, in units of 2^-precision."""

    def table(precision: int) -> list[float]:
        samples = {x: function(x) for x in chebyshev_nodes(low, high, 100)}
        for count in range(2, 60):
            terms = interpolate(function, chebyshev_nodes(low, high, count))
            error = max(
                abs(sum(term * x**n for n, term in enumerate(terms)) - y)
                for x, y in samples.items()
            )
            if error < math.ldexp(tolerance, -precision):
                return [rounded(term, precision) for term in terms]
        raise ValueError("no polynomial meets the tolerance")

    return table


def pieces(value: Decimal, short: int = 0, full: int = 1) -> Table:
    """Floats that add up to `value`. The `short` ones fill half of the significand."""

    def table(precision: int) -> list[float]:
        result: list[float] = []
        for bits in [precision // 2] * short + [precision] * full:
            result.append(rounded(value - sum(map(Decimal, result)), bits))
        return result

    return table


def exp_range(precision: int) -> list[float]:
    result = []
    for exponent in (1 - EXPONENT_BIAS[precision], 1 + EXPONENT_BIAS[precision]):
        limit = exponent * Decimal(2).ln()
        scale = precision - math.frexp(limit)[1]
        result.append(math.ldexp(math.ceil(limit * 2**scale), -scale))
    return result


def turn_digits(precision: int) -> list[float]:
    bits = precision // 2
    count = (EXPONENT_BIAS[precision] - precision + 1) // bits + 10
    return [int(TURNS_PER_RADIAN * 2 ** (bits * n)) % 2**bits for n in range(count)]


TABLES: list[tuple[str, str, Table]] = [
    ("kLn2", "log(2), as a short piece and a full one", pieces(Decimal(2).ln(), short=1)),
    ("kTwoThirds", "2 / 3, as a pair", pieces(Decimal(2) / 3, full=2)),
    ("kHalfPi", "pi / 2, as a pair", pieces(PI / 2, full=2)),
    ("kHalfPiPieces", "pi / 2, as four short pieces and a full one", pieces(PI / 2, short=4)),
    ("kTurnDigits", "1 / (2 pi) in base 2^(precision / 2), from the units on", turn_digits),
    ("kExpRange", "The first x whose exp is normal, and the first that overflows", exp_range),
    (
        "kExp",
        "exp(r) = 1 + r + r^2 P(r)",
        fit(lambda r: series(r, factorials(2, 1)), -0.35, 0.35, 0.5),
    ),
    (
        "kSinh",
        "sinh(x) = x + x^3 P(x^2)",
        fit(lambda z: series(z, factorials(3, 2)), 0, 1, 0.25),
    ),
    ("kLog", "2 atanh(s) = 2 s + s^3 P(s^2)", fit(lambda z: 2 * atanh_tail(z, 1), 0, 0.0295, 8)),
    (
        "kLogTail",
        "2 atanh(s) = 2 s + 2/3 s^3 + s^5 P(s^2)",
        fit(lambda z: 2 * atanh_tail(z, 2), 0, 0.0295, 0.5),
    ),
    (
        "kSin",
        "sin(r) = r + r^3 P(r^2)",
        fit(lambda z: -series(-z, factorials(3, 2)), 0, 0.62, 0.25),
    ),
    (
        "kCos",
        "cos(r) = 1 + r^2 P(r^2)",
        fit(lambda z: -series(-z, factorials(2, 2)), 0, 0.62, 0.25),
    ),
    ("kAtan", "atan(t) = t + t^3 P(t^2)", fit(atan_tail, 0, 1, 0.25)),
    ("kAsin", "asin(s) = s + s^3 P(s^2)", fit(asin_tail, 0, 0.25, 0.5)),
    ("kErf", "erf(x) = x + x P(x^2)", fit(erf_excess, 0, 1, 0.125)),
    ("kErfTail", "erf(x) = 1 - exp(P(x - 1))", fit(log_erfc, 0, 5, 4)),
    (
        "kErfc",
        "(1 + 2 x) exp(x^2) erfc(x) = 1 + P((x - 3) / (x + 3))",
        fit(erfc_excess, -0.715, 0.83, 0.125),
    ),
    (
        "kLgamma",
        "lgamma(x) = (x - 1) (x - 2) P(x - 3/2)",
        fit(lgamma_between_zeros, -1, 1, 0.125),
    ),
    (
        "kStirling",
        "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x",
        fit(stirling_tail, 0, 1 / 64, 4),
    ),
]

HEADER = """\
// Generated by scripts/generate_math_tables.py. Polynomials start at their
// constant term. A short piece fills half of the significand, so that its
// product with another such number is exact.

#ifndef GRAFT_LIB_KERNELS_MATH_TABLES_H
#define GRAFT_LIB_KERNELS_MATH_TABLES_H

#include "graft/Kernels/Math/Real.h"

namespace mlir::graft::elementary {
// clang-format off
"""

FOOTER = """\
// clang-format on
} // namespace mlir::graft::elementary

#endif // GRAFT_LIB_KERNELS_MATH_TABLES_H"""


def lines() -> Iterator[str]:
    yield HEADER
    for name, meaning, table in TABLES:
        yield f"/// {meaning}"
        yield f"inline constexpr Table {name} = {{"
        for precision in PRECISIONS:
            entries = [repr(each) for each in table(precision)]
            rows = [", ".join(entries[n : n + 3]) for n in range(0, len(entries), 3)]
            yield "  {" + ",\n   ".join(rows) + "},"
        yield "};\n"
    yield FOOTER


if __name__ == "__main__":
    print("\n".join(lines()))
