"""Ops that make tensors, or change their shapes."""

from ..program import join
from ..values import ANY, INDICES, ONE, WIDE, derive, fixed, product, with_axis


def reshape(g):
    x = g.pick(ANY)
    if g.chance(0.4):
        g.with_rank(x, g.randint(1, 4))
    elif g.chance(0.4):
        g.emit(f"tf.reshape({x}, [-1])", x.dtype, (product(x.shape),))
    else:
        shape = g.sample(x.shape, x.rank)
        sizes = [g.spell(size) for size in shape]
        if sizes and g.chance(0.5):
            sizes[g.axis(x)] = "-1"
        g.emit(f"tf.reshape({x}, {f'[{join(sizes)}]' if sizes else 'SCALAR'})", x.dtype, shape)


def split_axis(g):
    x = g.pick(ANY, range(1, 4))
    axis, factor = g.axis(x), g.choice((2, 2, 3, 4, 8))
    g.require(not x.shape[axis].token and all(n % factor == 0 for n in x.shape[axis].each))
    parts = g.sample([derive(lambda n: n // factor, x.shape[axis]), fixed(factor)], 2)
    shape = with_axis(x.shape, axis, *parts)
    g.emit(f"tf.reshape({x}, {g.spell_shape(shape)})", x.dtype, shape)


def expand_or_squeeze(g):
    x = g.pick(ANY)
    if ONE in x.shape:
        axis = x.shape.index(ONE)
        text = f"tf.squeeze({x}, [{g.spell_axis(axis, x.rank)}])"
        g.emit(text, x.dtype, with_axis(x.shape, axis))
    else:
        axis = g.randint(0, x.rank)
        text = f"tf.expand_dims({x}, {g.spell_axis(axis, x.rank + 1)})"
        g.emit(text, x.dtype, (*x.shape[:axis], ONE, *x.shape[axis:]))


def transpose(g):
    x = g.pick(ANY, range(2, 6))
    order = g.sample(range(x.rank), x.rank)
    order = order[::-1] if order == sorted(order) else order
    g.emit(f"tf.transpose({x}, {order})", x.dtype, [x.shape[axis] for axis in order])


def broadcast(g):
    x = g.pick(ANY, range(4))
    shape = [g.size() if size == ONE else size for size in x.shape]
    shape = [g.small_size(), *shape] if g.chance(0.6) else shape
    g.emit(f"tf.broadcast_to({x}, {g.spell_shape(shape)})", x.dtype, shape)


def tile(g):
    x = g.pick(tuple(each for each in ANY if each != "uint16"), range(1, 5))
    counts = [g.choice((ONE, g.small_size())) for _ in x.shape]
    shape = [size if n == ONE else size * n for size, n in zip(x.shape, counts, strict=True)]
    g.emit(f"tf.tile({x}, {g.spell_shape(counts)})", x.dtype, shape)


def fill(g):
    x, shape = g.pick(ANY, range(1)), g.shape(g.randint(1, 3))
    g.emit(f"tf.fill({g.spell_shape(shape)}, {x})", x.dtype, shape)


def count_up(g):
    size, step = g.choice(g.pick(ANY, range(1, 5)).shape), g.choice((1, 1, 2, 3))
    text = f"tf.range(0, {g.spell(size)}, {step})"
    if g.chance(0.3):
        text = f"tf.range({g.spell(size)}, 0, -{step})"
    length = size if step == 1 else derive(lambda n: -(-n // step), size)
    g.cast(g.emit(text, "int32", (length,)), g.dtype(WIDE + INDICES))


def measure(g):
    x, dtype = g.pick(ANY, range(1, 5)), g.dtype(INDICES)
    if g.chance(0.5):
        g.emit(f"tf.shape({x}, out_type={dtype!r})", dtype, (fixed(x.rank),))
    else:
        g.emit(f"tf.size({x}, out_type={dtype!r})", dtype, ())


def concat(g):
    x = g.pick(ANY, range(1, 5))
    axis, parts = g.axis(x), [x]
    for _ in range(g.choice((1, 1, 2, 3))):
        size = g.choice((x.shape[axis], g.size(), g.small_size()))
        parts.insert(g.randint(0, len(parts)), g.like(x.dtype, with_axis(x.shape, axis, size)))
    shape = with_axis(x.shape, axis, sum((part.shape[axis] for part in parts), fixed(0)))
    g.emit(f"tf.concat([{join(parts)}], {g.spell_axis(axis, x.rank)})", x.dtype, shape)


def stack(g):
    x = g.pick(ANY, range(4))
    parts = [x, *(g.like(x.dtype, x.shape) for _ in range(g.randint(0, 2)))]
    axis = g.randint(0, x.rank)
    shape = (*x.shape[:axis], fixed(len(parts)), *x.shape[axis:])
    g.emit(f"tf.stack([{join(parts)}], {g.spell_axis(axis, x.rank + 1)})", x.dtype, shape)


def split(g):
    x = g.pick(ANY, range(1, 5))
    axis = g.axis(x)
    size = x.shape[axis]
    if size.static in (2, 3) and g.chance(0.6):
        text = f"tf.unstack({x}, {size.static}, {axis})"
        g.emit_many(text, size.static * [(x.dtype, with_axis(x.shape, axis))])
        return
    first = derive(lambda n: n // 2, size)
    text = f"tf.split({x}, tf.stack([{g.spell(size)} // 2, -1]), {axis}, num=2)"
    if not size.token and all(n % 2 == 0 for n in size.each):
        text = f"tf.split({x}, 2, {axis})"
    halves = (first, derive(lambda n: n - n // 2, size))
    g.emit_many(text, [(x.dtype, with_axis(x.shape, axis, half)) for half in halves])


def pad(g):
    x = g.pick(ANY, range(1, 5))
    edges = [[g.choice((0, 0, 1, 2)), g.choice((0, 0, 1, 3))] for _ in x.shape]
    shape = [size + sum(e) if any(e) else size for size, e in zip(x.shape, edges, strict=True)]
    if g.chance(0.25):
        axis = g.axis(x)
        edges[axis][g.randrange(2)] = g.scalar(4)
        shape[axis] = (shape[axis] + 3).at_most()
    text = f"[{join(f'[{join(each)}]' for each in edges)}]"
    value = f", constant_values={g.like(x.dtype, ())}" if g.chance(0.4) else ""
    g.emit(f"tf.pad({x}, {text}{value})", x.dtype, shape)


def mirror(g):
    x = g.pick(WIDE + INDICES, range(1, 5))
    mode = g.choice(("REFLECT", "SYMMETRIC"))
    room = [max(0, min(size.each[:2]) - (mode == "REFLECT")) * (not size.token) for size in x.shape]
    edges = [[g.randint(0, min(most, 3)) for _ in range(2)] for most in room]
    shape = [size + sum(e) if any(e) else size for size, e in zip(x.shape, edges, strict=True)]
    g.emit(f"tf.pad({x}, {edges}, {mode!r})", x.dtype, shape)


def reverse(g):
    x = g.pick(ANY, range(1, 5))
    axes = g.sample(range(x.rank), g.randint(1, x.rank))
    if g.chance(0.6):
        g.emit(f"tf.reverse({x}, {axes})", x.dtype, x.shape)
    else:
        shifts = [g.choice((g.randint(-9, 9), g.scalar(7))) for _ in axes]
        g.emit(f"tf.roll({x}, [{join(shifts)}], {axes})", x.dtype, x.shape)


RULES = {
    reshape: 6,
    split_axis: 6,
    expand_or_squeeze: 3,
    transpose: 7,
    broadcast: 3,
    tile: 3,
    fill: 1,
    count_up: 2,
    measure: 1,
    concat: 7,
    stack: 3,
    split: 3,
    pad: 5,
    mirror: 1.5,
    reverse: 4,
}
