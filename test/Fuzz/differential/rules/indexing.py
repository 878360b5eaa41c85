"""Slices, gathers, scatters and searches."""

from ..program import join
from ..values import (
    ANY,
    BOOL,
    COMPLEX,
    FLOATS,
    INDICES,
    ONE,
    REALS,
    WIDE,
    Flaw,
    derive,
    fixed,
    product,
    with_axis,
)

COMMON = WIDE + INDICES


def subscript(g, size):
    """The text of an index into an axis, and the sizes that it leaves."""
    mode = g.choices(("all", "range", "moving", "element"), (4, 4, 2, 1 if size.token else 2))[0]
    if mode == "all":
        return ":", [size]
    if mode == "element":
        return g.choice(("0", "-1", g.scalar(g.spell(size)))), []
    step = g.choice((None, None, None, 2, 3, -1, -1, -2))
    if mode == "moving":
        bounds = g.sample([f"{g.scalar(9)} - {g.choice((0, 4))}", g.choice(("", g.scalar(9)))], 2)
        return f"{bounds[0]}:{bounds[1]}:{step or ''}", [size.at_most()]
    start, stop = g.choice((None, None, 0, 1, 2, -2, -3)), g.choice((None, None, -1, 3, 5, 40))
    start, stop = (stop, start) if step and step < 0 else (start, stop)
    text = ":".join("" if each is None else str(each) for each in (start, stop, step))
    length = derive(lambda n: len(range(n)[start:stop:step]), size)
    return text, [size.at_most() if size.token else length]


def subscripts(g, x):
    parts = [subscript(g, size) for size in x.shape]
    if g.chance(0.15):
        parts.insert(g.randint(0, x.rank), ("None", [ONE]))
    texts = [text for text, _ in parts]
    if texts[0] == ":" and g.chance(0.5):
        texts[0] = "..."
    return join(texts), [size for _, sizes in parts for size in sizes]


def strided_slice(g):
    x = g.pick(ANY, range(1, 5))
    text, shape = subscripts(g, x)
    g.emit(f"{x}[{text}]", x.dtype, shape)


def window(g):
    x = g.pick(ANY, range(1, 5))
    axis = g.axis(x)
    length = g.randint(0, min(x.shape[axis].each[:2])) if not x.shape[axis].token else 1
    start = g.scalar(f"{g.spell(x.shape[axis])} - {length - 1}")
    starts, lengths = with_axis([0] * x.rank, axis, start), with_axis([-1] * x.rank, axis, length)
    text = f"tf.slice({x}, [{join(starts)}], [{join(lengths)}])"
    g.emit(text, x.dtype, with_axis(x.shape, axis, fixed(length)))


def gather(g):
    x = g.pick(ANY, range(1, 5))
    axis = g.axis(x)
    batch = g.randint(0, axis) if g.chance(0.3) else 0
    shape = [g.choice((g.size(), g.small_size())) for _ in range(g.choice((0, 1, 1, 2)))]
    indices = g.indices((*x.shape[:batch], *shape), x.shape[axis])
    text = f"raw.GatherV2(params={x}, indices={indices}, axis={axis}, batch_dims={batch})"
    g.emit(text, x.dtype, with_axis(x.shape, axis, *shape))


def points(g, x):
    """Indices into the first axes of `x`, and the shape of what they select."""
    depth, shape = g.randint(1, min(x.rank, 2)), [g.size()][: g.choice((1, 1, 1, 0))]
    shape = shape or [g.small_size(), g.small_size()]
    dtypes = [g.dtype(INDICES)]
    columns = [g.indices(shape, size, dtypes) for size in x.shape[:depth]]
    return f"tf.stack([{join(columns)}], -1)", (*shape, *x.shape[depth:])


def gather_nd(g):
    x = g.pick(ANY, range(1, 5))
    indices, shape = points(g, x)
    g.emit(f"raw.GatherNd(params={x}, indices={indices})", x.dtype, shape)


def scatter_into(g, x, allow=Flaw.ROUNDED):
    indices, shape = points(g, x)
    updates = g.like(x.dtype, shape, allow)
    kind = g.choice(("update", "update", "add", "sub", "max", "min"))
    text = f"tf.tensor_scatter_nd_{kind}({x}, {indices}, {updates})"
    if g.chance(0.15):
        kind, text = "add", f"tf.scatter_nd({indices}, {updates}, shape_for({x}, {indices}))"
    return g.emit(text, x.dtype, x.shape, "summed" if kind in ("add", "sub") else None)


def scatter(g):
    scatter_into(g, g.pick(COMMON, range(1, 4), Flaw.ROUNDED))


def one_hot(g):
    x, depth = g.pick(INDICES, range(4)), g.size()
    axis, dtype = g.randint(0, x.rank), g.dtype(COMMON + BOOL)
    on, off = g.like(dtype, ()), g.like(dtype, ())
    text = f"tf.one_hot({x}, {g.spell(depth)}, {on}, {off}, {axis})"
    g.emit(text, dtype, (*x.shape[:axis], depth, *x.shape[axis:]))


def mask(g):
    x = g.pick(ANY, range(1, 5))
    axis = g.axis(x)
    text = f"tf.gather({x}, tf.where({g.like('bool', [x.shape[axis]])})[:, 0], axis={axis})"
    g.emit(text, x.dtype, with_axis(x.shape, axis, x.shape[axis].at_most()))


def nonzero(g):
    x = g.pick(COMMON + BOOL, range(1, 4), Flaw.NONFINITE)
    g.emit(f"tf.where({x})", "int64", (product(x.shape).at_most(), fixed(x.rank)))


def unique(g):
    x = g.pick(COMMON, range(1, 2), Flaw.NONE)
    found = (x.shape[0].at_most(),)
    types = [(x.dtype, found), ("int32", x.shape), ("int32", found)]
    g.emit_many(f"tf.unique_with_counts({x})", types)


def search_sorted(g):
    x = g.pick(COMMON, range(2, 3), Flaw.NONE)
    values = g.like(x.dtype, (x.shape[0], g.size()), Flaw.NONE)
    op = g.choice(("LowerBound", "UpperBound"))
    text = f"raw.{op}(sorted_inputs=ascending({x}), values={values})"
    g.emit(text, "int32", values.shape)


def partition(g):
    x = g.pick(COMMON + COMPLEX, range(1, 4))
    parts = g.indices(x.shape[:1], fixed(2), ["int32"])
    types = [(x.dtype, with_axis(x.shape, 0, x.shape[0].at_most())) for _ in range(2)]
    g.emit_many(f"tf.dynamic_partition({x}, {parts}, 2)", types)


def reverse_sequence(g):
    x = g.pick(REALS, range(2, 5))
    along, batch = g.sample(range(x.rank), 2)
    lengths = g.indices([x.shape[batch]], x.shape[along])
    g.emit(f"tf.reverse_sequence({x}, {lengths}, {along}, {batch})", x.dtype, x.shape)


def diagonal(g):
    x = g.pick(FLOATS + INDICES, range(2, 5))
    shortest = (*x.shape[:-2], derive(min, *x.shape[-2:]))
    mode = g.randrange(4)
    if mode == 0:
        lower, upper = g.choice((-1, 0, 1)), g.choice((-1, 0, 1))
        g.emit(f"tf.linalg.band_part({x}, {lower}, {upper})", x.dtype, x.shape)
    elif mode == 1:
        g.emit(f"tf.linalg.diag_part({x})", x.dtype, shortest)
    elif mode == 2:
        g.emit(f"tf.linalg.set_diag({x}, {g.like(x.dtype, shortest)})", x.dtype, x.shape)
    else:
        g.emit(f"tf.linalg.diag({x})", x.dtype, (*x.shape, x.shape[-1]))


RULES = {
    strided_slice: 12,
    window: 2,
    gather: 6,
    gather_nd: 2,
    scatter: 6,
    one_hot: 1.5,
    mask: 2,
    nonzero: 1,
    unique: 1,
    search_sorted: 0.7,
    partition: 0.7,
    reverse_sequence: 0.7,
    diagonal: 2,
}
