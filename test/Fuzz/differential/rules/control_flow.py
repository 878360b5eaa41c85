"""Loops and branches, whose bodies are random programs in turn."""

from dataclasses import replace

from ..program import Statement, join
from ..values import (
    ANY,
    COMPLEX,
    FLOATS,
    INDICES,
    ONE,
    WIDE,
    Flaw,
    either,
    fixed,
    new_token,
    product,
    with_axis,
)
from . import indexing, lists

MOST_TRIPS = 5
MOST_DEPTH = 3


def tame(g, x):
    """Keeps floats from growing with every trip."""
    if x.dtype in COMPLEX:
        return g.cast(g.cast(g.cast(x, "float32"), "int8"), x.dtype)
    if x.dtype not in FLOATS or Flaw.NONFINITE in x.flaws:
        return x
    text = f"tf.clip_by_value({x}, -8, 8)"
    return g.emit(text if x.flaws else f"tf.round({text})", x.dtype, x.shape)


def source(g, variable, shape):
    """Something that the body has computed, to put into `variable`."""
    fit = [x for x in g.unread() if x.flaws in variable.flaws and not x.is_list]
    if not fit:
        return g.like(variable.dtype, shape, variable.flaws)
    return tame(g, g.fit(g.choice(fit), variable.dtype, shape))


def carry(g):
    """A loop variable: its first value, its type within the loop, and how to make its next."""
    mode = g.choices(("replace", "add", "scatter", "grow", "shrink", "list"), (4, 3, 3, 5, 1, 2))[0]
    if mode == "list":
        first = lists.pick_list(g)
        if g.chance(0.5):
            v = g.retyped(first)
            return first, v, lambda: lists.write(g, v, v.flaws)
        longer = (first.shape[0] + MOST_TRIPS).at_most()
        v = g.retyped(first, shape=with_axis(first.shape, 0, longer))
        return first, v, lambda: lists.push(g, v, v.flaws)
    if mode in ("replace", "add"):
        first = g.pick(ANY if mode == "replace" else WIDE + INDICES)
        v = g.retyped(first, flaws=first.flaws | g.choice((Flaw.NONE, Flaw.NONE, Flaw.ROUNDED)))
        if mode == "replace":
            return first, v, lambda: source(g, v, v.shape)
        return (
            first,
            v,
            lambda: g.emit(f"{v} + {source(g, v, v.shape)}", v.dtype, v.shape, "arithmetic"),
        )
    if mode == "scatter":
        first = g.pick(WIDE + INDICES, range(1, 4), Flaw.NONE)
        v = g.retyped(first)
        return first, v, lambda: indexing.scatter_into(g, v, v.flaws)
    first = g.pick(ANY, range(1, 4))
    axis, step = g.choice((0, g.axis(first))), g.choice((ONE, g.small_size()))
    longest = (first.shape[axis] + step * MOST_TRIPS).at_most()
    v = g.retyped(first, shape=with_axis(first.shape, axis, longest))

    def grow():
        parts = [v, source(g, v, with_axis(v.shape, axis, step))][:: g.choice((1, 1, 1, -1))]
        return g.emit(f"tf.concat([{join(parts)}], {axis})", v.dtype, v.shape)

    def shrink():
        return g.emit(f"{v}[{':, ' * axis}{g.choice(('1:', ':-1', '::2'))}]", v.dtype, v.shape)

    return first, v, grow if mode == "grow" else shrink


def collect(g, x, trip, outside):
    """A loop variable that brings out `x`.

    Returns the text of its first and next values, the variable, and how to read it after the loop.
    """
    is_steady = all(size.token < outside for size in x.shape)
    mode = g.choice(("last", "append", "array", "array")) if not x.is_list else "last"
    if mode == "last":
        v = g.retyped(x, shape=[size.at_most() for size in x.shape], is_list=False)
        return f"tf.zeros({[0] * x.rank}, {x.dtype!r})", lists.as_tensor(x), v, None
    if mode == "array" and is_steady:
        v = g.retyped(x, shape=(fixed(MOST_TRIPS).at_most(), *x.shape))
        return f"array({x.dtype!r})", f"{v}.write({trip}, {x})", v, "{}.stack()"
    v = g.retyped(x, shape=[(product(x.shape) * MOST_TRIPS).at_most()])
    flat = f"tf.reshape({x}, [-1])"
    if mode == "array":
        return f"array({x.dtype!r}, ragged=True)", f"{v}.write({trip}, {flat})", v, "{}.concat()"
    return f"tf.zeros([0], {x.dtype!r})", f"tf.concat([{v}, {flat}], 0)", v, None


def condition(g):
    if g.chance(0.6) and (x := g.find(lambda x: x.rank > 0, Flaw.NONE)):
        return f"tf.reduce_sum({g.cast(x, 'int32')}) % 3 > 0"
    return f"{g.scalar(3)} > 0"


def loop(g):
    g.require(g.depth < MOST_DEPTH)
    carried = [carry(g) for _ in range(g.choice((0, 1, 1, 1, 2, 2)))]
    count = g.randint(1, 4) if g.chance(0.25) else f"{g.scalar(MOST_TRIPS)} + {int(g.chance(0.7))}"
    trip, outside = g.declare("int32", ()), new_token()
    initial, variables = ["0", *(x.name for x, _, _ in carried)], [v for _, v, _ in carried]
    with g.nested("test", [trip, *variables]) as test:
        early = f" & ({condition(g)})" if g.chance(0.15) else ""
        test.results = [f"({trip} < {count}){early}"]
    with g.nested("body", [trip, *variables]) as body:
        if g.chance(0.4):
            take_row(g, trip)
        g.grow(g.randint(1, 3))
        body.results = [f"{trip} + 1"]
        for _, _, update in carried:
            body.results.append(update().name)
        if len(variables) == 2 and swappable(*variables) and g.chance(0.5):
            body.results[1:] = body.results[:0:-1]
        readers = [None] * len(body.results)
        for x in g.unread()[-2:]:
            first, following, v, reader = collect(g, x, trip, outside)
            initial.append(first)
            body.results.append(following)
            body.parameters.append(v)
            readers.append(reader)
    test.parameters = body.parameters
    results = [g.retyped(v, shape=leave(v.shape, outside)) for v in body.parameters]
    text = f"loop({test.name}, {body.name}, {{}})"
    g.block.statements.append(Statement(results, text, [test, body], initial))
    for x, reader in list(zip(results, readers, strict=True))[1:]:
        if reader:
            g.emit(reader.format(x), x.dtype, x.shape)
        else:
            g.visible.append(x)


def leave(shape, outside):
    """A shape after a loop or a branch, where a size made within is a new one."""
    return [size.at_most() if size.token > outside else size for size in shape]


def swappable(a, b):
    return replace(a, name=b.name) == b


def take_row(g, trip):
    xs = g.pick(ANY, range(1, 5))
    g.require(not xs.shape[0].token)
    at = f"within({trip}, tf.shape({xs})[0])"
    text = g.choice((f"{xs}[{at}]", f"tf.gather({xs}, {at})", f"unstacked({xs}).read({at})"))
    g.emit(text, xs.dtype, xs.shape[1:])


def map_rows(g):
    """tf.map_fn: a loop over all of a tensor's rows, which the compiler treats specially."""
    g.require(g.depth < MOST_DEPTH - 1)
    xs, outside = g.pick(ANY, range(1, 4)), new_token()
    g.require(max(xs.shape[0].each) <= 17)
    with g.nested("row", [g.retyped(xs, shape=xs.shape[1:])]) as body:
        g.grow(g.randint(1, 3))
        g.require(g.unread())
        y = g.unread()[-1]
        g.require(not y.is_list and all(size.token < outside for size in y.shape))
        body.results = [y.name]
    result = g.retyped(y, shape=(xs.shape[0], *y.shape))
    g.add(Statement([result], f"map_rows({body.name}, {xs}, {y.dtype!r})", [body]))


def branch(g):
    g.require(g.depth < MOST_DEPTH)
    count = g.choice((2, 2, 2, 3))
    choice = condition(g) if count == 2 else f"{g.scalar(5)} - 1"
    outside, blocks, sides = new_token(), [], []
    for _ in range(count):
        with g.nested("branch") as block:
            if not sides or g.chance(0.7):
                g.grow(g.randint(1, 2))
            sides.append([match(g, x) for x in sides[0]] if sides else g.unread()[-2:])
            block.results = [x.name for x in sides[-1]]
            blocks.append(block)
    g.require(sides[0])
    results = [merge(g, values, outside) for values in zip(*sides, strict=True)]
    names = join(block.name for block in g.sample(blocks, count))
    g.add(Statement(results, f"branch({choice}, {names})", blocks))


def match(g, x):
    """Another branch's result in place of `x`."""
    if x.is_list:
        y = g.find(lambda y: (y.dtype, y.shape[1:]) == (x.dtype, x.shape[1:]), is_list=True)
        g.require(y)
        return y
    return g.pick([x.dtype], range(x.rank, x.rank + 1))


def merge(g, values, outside):
    shape, flaws = values[0].shape, Flaw.NONE
    for x in values:
        shape, flaws = list(map(either, shape, x.shape)), flaws | x.flaws
    return g.retyped(values[0], shape=leave(shape, outside), flaws=flaws)


RULES = {loop: 6, branch: 3, map_rows: 1}
