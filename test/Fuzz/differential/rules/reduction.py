"""Reductions, scans, segments and sorting."""

from ..values import (
    ANY,
    BOOL,
    COMPLEX,
    FLOATS,
    INDICES,
    NUMBERS,
    ONE,
    REALS,
    WIDE,
    Flaw,
    derive,
    fixed,
    with_axis,
)

COMMON = WIDE + INDICES

#: An op, its dtypes, its rounding and the flaws that it allows.
REDUCTIONS = [
    *5 * [("tf.reduce_sum({x}", NUMBERS, "summed", Flaw.ALL)],
    *2 * [("tf.reduce_max({x}", REALS, None, Flaw.ALL)],
    *2 * [("tf.reduce_min({x}", REALS, None, Flaw.ALL)],
    *2 * [("tf.reduce_mean({x}", COMMON, "drifting", Flaw.ALL)],
    ("tf.reduce_prod(signs({x})", COMMON, None, Flaw.NONE),
    ("tf.reduce_prod({x} | 1", INDICES, None, Flaw.NONE),
    ("tf.reduce_any({x}", BOOL, None, Flaw.NONE),
    ("tf.reduce_all({x}", BOOL, None, Flaw.NONE),
    ("tf.reduce_logsumexp({x}", WIDE, "cancelling", Flaw.ROUNDED),
    ("tf.math.reduce_euclidean_norm({x}", WIDE, "drifting", Flaw.ROUNDED),
]


def reduce(g):
    op, dtypes, rounding, allow = g.choice(REDUCTIONS)
    x = g.pick(dtypes, range(1, 6), allow)
    axes, keep = g.sample(range(x.rank), g.choice((1, g.randint(1, x.rank)))), g.chance(0.4)
    shape = [ONE if a in axes else s for a, s in enumerate(x.shape) if keep or a not in axes]
    text = f"{op.format(x=x)}, {[g.spell_axis(axis, x.rank) for axis in axes]}, {keep})"
    # Of nothing, these give infinity or NaN.
    may_be_empty = any(x.shape[axis].token or 0 in x.shape[axis].each for axis in axes)
    flaws = Flaw.NONFINITE if may_be_empty and "_sum(" not in op else Flaw.NONE
    if rounding == "drifting" and Flaw.ROUNDED not in x.flaws:
        rounding = "rounded"
    y = g.emit(text, x.dtype, shape, rounding, flaws)
    if keep and x.dtype in COMMON and g.chance(0.5):
        g.emit(f"{x} {g.choice('-*')} {y}", x.dtype, x.shape, "arithmetic")


def position(g):
    x = g.pick(REALS, range(1, 5), Flaw.NONE)
    axis, dtype = g.axis(x), g.dtype(INDICES)
    text = f"tf.{g.choice(('argmax', 'argmin'))}({x}, {g.spell_axis(axis, x.rank)}, {dtype!r})"
    g.emit(text, dtype, with_axis(x.shape, axis))


def softmax(g):
    x = g.pick(FLOATS, range(1, 5), Flaw.ROUNDED)
    op = g.choice(("Softmax", "Softmax", "LogSoftmax"))
    g.emit(f"raw.{op}(logits={x})", x.dtype, x.shape, "cancelling" if "Log" in op else "rounded")


def normalize(g):
    x = g.pick(WIDE, range(1, 5), Flaw.ROUNDED)
    g.emit(f"standardize({x}, {g.choice((-1, -1, g.axis(x)))})", x.dtype, x.shape, "cancelling")


def scan(g):
    is_sum = g.chance(0.8)
    x = g.pick(NUMBERS if is_sum else COMMON, range(1, 5), Flaw.ALL if is_sum else Flaw.NONE)
    op = f"tf.cumsum({x}" if is_sum else f"tf.math.cumprod(signs({x})"
    text = f"{op}, {g.spell_axis(g.axis(x), x.rank)}, {g.chance(0.3)}, {g.chance(0.3)})"
    g.emit(text, x.dtype, x.shape, "summed" if is_sum else None)


def top_k(g):
    x = g.pick(REALS, range(1, 4), Flaw.NONE)
    length = x.shape[-1]
    if g.chance(0.3):
        text, size = g.spell(length), length
    elif length.token or g.chance(0.3):
        text, size = g.scalar(f"{g.spell(length)} + 1"), length.at_most()
    else:
        k = g.choice((1, 2, 3, 5, 10, 33, 100))
        size = derive(min, length, k)
        text = f"tf.minimum({g.spell(length)}, {k})" if size.static is None else size.static
    shape = (*x.shape[:-1], size)
    g.emit_many(f"tf.math.top_k({x}, {text})", [(x.dtype, shape), ("int32", shape)])


def segments(g):
    kind = g.choice(("sum", "sum", "max", "min"))
    x = g.pick(COMMON + COMPLEX * (kind == "sum"), range(1, 4), Flaw.ROUNDED)
    count, depth = g.size(), g.choice((1, 1, x.rank))
    rounding = "summed" if kind == "sum" else None
    if g.chance(0.7):
        ids = g.indices(x.shape[:depth], count)
        text = f"tf.math.unsorted_segment_{kind}({x}, {ids}, {g.spell(count)})"
        # An empty segment holds the largest float, which soon overflows.
        flaws = Flaw.NONE if kind == "sum" else Flaw.ALL
        g.emit(text, x.dtype, (count, *x.shape[depth:]), rounding, flaws)
    else:
        text = f"tf.math.segment_{kind}({x}, ascending({g.indices(x.shape[:1], fixed(6))}))"
        g.emit(text, x.dtype, with_axis(x.shape, 0, fixed(9).at_most()), rounding)


def bincount(g):
    x, size = g.pick(COMMON, range(1, 2), Flaw.ROUNDED), g.size()
    bins = g.indices(x.shape, size + 1 if not size.token else size, ["int32"])
    text = f"raw.Bincount(weights={x}, arr={bins}, size={g.spell(size)})"
    g.emit(text, x.dtype, (size,), "summed")


def count(g):
    x = g.pick(ANY, range(1, 5), Flaw.NONFINITE)
    axis = g.axis(x)
    g.emit(f"tf.math.count_nonzero({x}, {axis})", "int64", with_axis(x.shape, axis))


RULES = {
    reduce: 20,
    position: 3,
    softmax: 3,
    normalize: 1.5,
    scan: 5,
    top_k: 4,
    segments: 4,
    bincount: 0.7,
    count: 0.7,
}
