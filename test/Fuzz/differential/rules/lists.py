"""Tensor lists, which are values: an old one may be read after a new one is made from it."""

from ..values import ANY, Flaw, derive, fixed, with_axis


def as_tensor(x):
    return f"stacked({x}, {x.dtype!r})" if x.is_list else x.name


def new_list(g):
    x = g.pick(ANY, range(1, 4))
    element = f"tf.shape({x})[1:]"
    if g.chance(0.6):
        return g.emit(
            f"lists.tensor_list_from_tensor({x}, {element})", x.dtype, x.shape, is_list=True
        )
    length = g.choice((fixed(0), g.small_size()))
    text = f"lists.tensor_list_reserve({element}, {g.spell(length)}, tf.as_dtype({x.dtype!r}))"
    return g.emit(text, x.dtype, with_axis(x.shape, 0, length), is_list=True)


def pick_list(g):
    found = g.find(lambda _: True, is_list=True)
    return found if found and g.chance(0.9) else new_list(g)


def index(g, xs):
    return g.scalar(f"lists.tensor_list_length({xs})" + " + 1" * g.chance(0.03))


def push(g, xs=None, allow=Flaw.ALL):
    xs = xs or pick_list(g)
    text = f"lists.tensor_list_push_back({xs}, {g.like(xs.dtype, xs.shape[1:], allow)})"
    return g.emit(text, xs.dtype, with_axis(xs.shape, 0, xs.shape[0] + 1), is_list=True)


def write(g, xs=None, allow=Flaw.ALL):
    xs = xs or pick_list(g)
    g.require(max(xs.shape[0].each) > 0)
    element = g.like(xs.dtype, xs.shape[1:], allow)
    text = f"lists.tensor_list_set_item({xs}, {index(g, xs)}, {element})"
    return g.emit(text, xs.dtype, xs.shape, is_list=True)


def read(g):
    xs = pick_list(g)
    g.require(max(xs.shape[0].each) > 0)
    text = f"lists.tensor_list_get_item({xs}, {index(g, xs)}, tf.as_dtype({xs.dtype!r}))"
    g.emit(text, xs.dtype, xs.shape[1:])


def pop(g):
    xs = pick_list(g)
    g.require(max(xs.shape[0].each) > 0)
    text = f"lists.tensor_list_pop_back({xs}, {xs.dtype!r})"
    shorter = with_axis(xs.shape, 0, derive(lambda n: n - 1, xs.shape[0]))
    g.emit(f"{text}[0]", xs.dtype, shorter, is_list=True)
    g.emit(f"{text}[1]", xs.dtype, xs.shape[1:])


def resize(g):
    xs, length = pick_list(g), g.small_size()
    text = f"raw.TensorListResize(input_handle={xs}, size={g.spell(length)})"
    g.emit(text, xs.dtype, with_axis(xs.shape, 0, length), is_list=True)


def stack(g):
    xs = pick_list(g)
    g.emit(as_tensor(xs), xs.dtype, xs.shape)


def gather(g):
    xs, length = pick_list(g), g.small_size()
    g.require(max(xs.shape[0].each) > 0)
    indices = f"within({g.like('int32', [length])}, lists.tensor_list_length({xs}))"
    text = f"lists.tensor_list_gather({xs}, {indices}, {xs.dtype!r})"
    g.emit(text, xs.dtype, with_axis(xs.shape, 0, length))


RULES = {push: 3, write: 4, read: 4, pop: 1, resize: 0.5, stack: 2, gather: 1}
