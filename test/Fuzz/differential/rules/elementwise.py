"""Elementwise ops and casts."""

from typing import NamedTuple

from ..values import (
    ANY,
    BOOL,
    COMPLEX,
    FLOATS,
    INDICES,
    INTEGERS,
    NUMBERS,
    REALS,
    SIGNED,
    WIDE,
    Flaw,
    fixed,
)

EXACT, FINITE, UNROUNDED = Flaw.NONE, Flaw.ROUNDED, Flaw.NONFINITE
PARTS = {"complex64": "float32", "complex128": "float64"}


class Op(NamedTuple):
    text: str
    dtypes: tuple[str, ...]
    rounding: str | None = None
    allow: Flaw = Flaw.ALL
    gives: Flaw = Flaw.NONE
    is_test: bool = False


def each(template, names, *details, **named):
    return [Op(template.replace("NAME", name), *details, **named) for name in names.split()]


UNARY = [
    *each("tf.NAME({x})", "negative abs", FLOATS + SIGNED),
    *each("tf.NAME({x})", "identity zeros_like ones_like stop_gradient", ANY),
    *each("tf.math.NAME({x})", "floor ceil rint round sign", FLOATS, allow=UNROUNDED),
    *each("tf.nn.NAME({x})", "relu relu6", FLOATS + INDICES, allow=FINITE),
    *each("tf.math.NAME({x})", "is_nan is_inf is_finite", FLOATS, allow=UNROUNDED, is_test=True),
    *each("tf.math.NAME({x})", "conj negative", COMPLEX),
    Op("tf.sign({x})", SIGNED),
    Op("tf.square({x})", FLOATS + INDICES + COMPLEX, "arithmetic"),
    Op("tf.pow({x}, 3)", WIDE + INDICES, "rounded"),
    Op("tf.nn.leaky_relu({x}, 0.25)", FLOATS, "arithmetic"),
    Op("tf.clip_by_value({x}, 1, 3)", REALS, allow=FINITE),
    Op("tf.bitwise.invert({x})", INTEGERS),
    Op("tf.logical_not({x})", BOOL),
    *each("{x} NAME", "+1 -2 *2 *0 *1 +0", NUMBERS, "arithmetic"),
    *each("{x} NAME", "//2 //3 %4 %5", INTEGERS),
    *each("{x} NAME", "//-4 %-3", SIGNED),
    Op("{x} / 4", FLOATS, "arithmetic"),
    *each("{x} NAME", ">0 <=1", REALS, allow=UNROUNDED, is_test=True),
]

FUNCTIONS = [
    *each("tf.math.NAME({x})", "tanh sigmoid erf atan asinh", FLOATS, "rounded"),
    *each("tf.math.NAME({x})", "softplus erfc", WIDE, "cancelling", FINITE),
    *each("tf.math.NAME({x})", "sin cos", WIDE, "cancelling", FINITE),
    *each("tf.nn.NAME({x})", "elu selu softsign gelu silu", WIDE, "cancelling", FINITE),
    *each("tf.math.NAME(bounded({x}))", "exp expm1 sinh cosh", FLOATS, "rounded", FINITE),
    *each("tf.math.NAME(abs({x}) + 2)", "log log1p sqrt rsqrt reciprocal acosh", FLOATS, "rounded"),
    *each("tf.math.NAME(abs({x}) + 1)", "lgamma digamma", WIDE, "cancelling", FINITE),
    *each("tf.math.NAME({x})", "log sqrt asin acos atanh", WIDE, "rounded", UNROUNDED, Flaw.ALL),
    Op("tf.exp({x} * 0.25j)", COMPLEX, "cancelling", EXACT),
]

BINARY = [
    *3 * each("{x} NAME {y}", "+ - *", NUMBERS, "arithmetic"),
    *2 * each("tf.NAME({x}, {y})", "maximum minimum", REALS),
    *each("{x} NAME {y}", "< <= > >=", REALS, allow=UNROUNDED, is_test=True),
    *each("tf.NAME({x}, {y})", "equal not_equal", ANY, allow=UNROUNDED, is_test=True),
    *each("{x} NAME {y}", "& | ^", INTEGERS + BOOL),
    *each("tf.bitwise.NAME({x}, {y})", "left_shift right_shift", INTEGERS),
    *each("raw.NAME(x={x}, y=divisor({y}))", "FloorDiv FloorMod TruncateDiv", INTEGERS),
    *each("raw.NAME(x={x}, y=divisor({y}))", "FloorMod TruncateMod", WIDE + INDICES, allow=EXACT),
    Op("{x} // ({y} & 63)", INDICES),
    Op("tf.math.squared_difference({x}, {y})", WIDE + INDICES, "arithmetic"),
    Op("{x} / (abs({y}) + 1)", FLOATS, "rounded"),
    Op("{x} / divisor({y})", COMPLEX, "rounded", EXACT),
    Op("tf.math.divide_no_nan({x}, {y})", WIDE, "rounded", EXACT),
    Op("tf.math.multiply_no_nan({x}, {y})", WIDE, "arithmetic", UNROUNDED),
    Op("tf.pow(abs({x}) + 1, bounded({y}))", WIDE, "rounded", FINITE),
    Op("tf.pow({x}, {y} & 3)", INDICES),
    Op("tf.atan2({x}, abs({y}) + 1)", WIDE, "rounded"),
    Op("tf.math.xlogy({x}, abs({y}) + 2)", WIDE, "rounded", FINITE),
]


def apply(g, ops):
    op = g.choice(ops)
    x = g.pick(op.dtypes, allow=op.allow)
    y, shape = g.partner(x, allow=op.allow) if "{y}" in op.text else (x, x.shape)
    x, y = g.sample((x, y), 2)
    g.emit(
        op.text.format(x=x, y=y), "bool" if op.is_test else x.dtype, shape, op.rounding, op.gives
    )


def unary(g):
    apply(g, UNARY)


def function(g):
    apply(g, FUNCTIONS)


def binary(g):
    apply(g, BINARY)


def select(g):
    x = g.pick(ANY)
    if x.rank > 0 and g.chance(0.2):
        rows, y = g.like("bool", x.shape[: g.choice((0, 1, x.rank))]), g.like(x.dtype, x.shape)
        g.emit(f"raw.Select(condition={rows}, x={x}, y={y})", x.dtype, x.shape)
        return
    condition, shape = g.partner(x, "bool")
    y = g.like(x.dtype, g.choice((shape, shape[-1:], ())))
    g.emit("tf.where({}, {}, {})".format(condition, *g.sample((x, y), 2)), x.dtype, shape)


def add_n(g):
    x = g.pick(WIDE + INDICES + COMPLEX)
    y, z = g.like(x.dtype, x.shape), g.like(x.dtype, x.shape)
    g.emit(f"tf.add_n([{x}, {y}, {z}])", x.dtype, x.shape, "arithmetic")


def bias_add(g):
    x = g.pick(WIDE + INDICES, range(2, 5))
    g.emit(f"tf.nn.bias_add({x}, {g.like(x.dtype, x.shape[-1:])})", x.dtype, x.shape, "arithmetic")


def cast(g):
    x, dtype = g.pick(ANY), g.choice(g.dtypes)
    if x.dtype in REALS and dtype in FLOATS and g.chance(0.3):
        # Both round alike, but what follows may not, and may overflow.
        rounding = "arithmetic" if Flaw.ROUNDED in x.flaws else None
        g.emit(f"tf.cast({x}, {dtype!r})", dtype, x.shape, rounding, Flaw.ALL)
    else:
        g.cast(x, dtype)


def bitcast(g):
    x, dtype = g.pick(INTEGERS), g.choice(INTEGERS)
    before, after = (int(name.lstrip("uint")) for name in (x.dtype, dtype))
    shape = (*x.shape, fixed(before // after)) if before > after else x.shape
    if before < after:
        x = g.like(x.dtype, (*shape, fixed(after // before)))
    g.emit(f"tf.bitcast({x}, {dtype!r})", dtype, shape)


def make_complex(g):
    x = g.pick(WIDE, allow=FINITE)
    dtype = next(whole for whole, part in PARTS.items() if part == x.dtype)
    g.emit(f"tf.complex({x}, {g.like(x.dtype, x.shape, FINITE)})", dtype, x.shape)


def magnitude(g):
    x = g.pick(COMPLEX)
    g.emit(f"tf.abs({x})", PARTS[x.dtype], x.shape, "rounded")


RULES = {
    unary: 20,
    function: 12,
    binary: 40,
    select: 8,
    add_n: 2,
    bias_add: 2,
    cast: 8,
    bitcast: 2,
    make_complex: 1,
    magnitude: 0.3,
}
