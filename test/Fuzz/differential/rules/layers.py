"""Products, convolutions, pools and images."""

from ..values import (
    COMPLEX,
    FLOATS,
    INDICES,
    ONE,
    WIDE,
    Flaw,
    count_elements,
    derive,
    fixed,
)

MOST_PRODUCTS = 6_000_000
FINITE = Flaw.ROUNDED


def matmul(g):
    x = g.pick(FLOATS + INDICES + COMPLEX, g.choice((range(2, 3), range(2, 5))), FINITE)
    turn_x, turn_y = g.chance(0.25), g.chance(0.3)
    rows, depth = x.shape[-2:][:: -1 if turn_x else 1]
    columns, batch = g.size(), x.shape[:-2]
    own_batch = g.choice((batch, (), [g.choice((ONE, size)) for size in batch]))
    y = g.like(x.dtype, (*own_batch, *(depth, columns)[:: -1 if turn_y else 1]), FINITE)
    g.require(count_elements((*x.shape, columns)) <= MOST_PRODUCTS)
    kind = g.choice(("transpose", "adjoint"))
    text, shape = f"tf.matmul({x}, {y}, {kind}_a={turn_x}, {kind}_b={turn_y})", (rows, columns)
    if g.chance(0.25):
        text = f"tf.matmul({y}, {x}, {kind}_a={not turn_y}, {kind}_b={not turn_x})"
        shape = shape[::-1]
    finish_layer(g, g.emit(text, x.dtype, (*batch, *shape), "summed"))


def finish_layer(g, y):
    """Adds what the back ends fuse into a product's last step."""
    if y.dtype in WIDE and g.chance(0.4):
        bias = g.like(y.dtype, g.choice((y.shape[-1:], y.shape)), FINITE)
        g.emit(f"tf.nn.relu({y} + {bias})", y.dtype, y.shape, "arithmetic")


def einsum(g):
    x = g.pick(WIDE + INDICES, range(1, 5), FINITE)
    left = "abcd"[: x.rank]
    sizes = dict(zip(left, x.shape, strict=True)) | {"e": g.size(), "f": g.small_size()}
    right = g.sample(sorted(sizes), g.randint(1, 3))
    letters = sorted({*left, *right})
    result = g.sample(letters, g.randint(0, min(4, len(letters))))
    g.require(count_elements([sizes[letter] for letter in letters]) <= MOST_PRODUCTS)
    y = g.like(x.dtype, [sizes[letter] for letter in right], FINITE)
    text = f"tf.einsum('{left},{''.join(right)}->{''.join(result)}', {x}, {y})"
    g.emit(text, x.dtype, [sizes[letter] for letter in result], "summed")


def image(g, dtypes, allow, axes=2):
    """A batch of images. None is empty, since TensorFlow's kernels then disagree or crash."""

    def is_image(x):
        is_full = not any(size.token or 0 in size.each for size in x.shape)
        return x.rank == axes + 2 and x.dtype in dtypes and is_full

    if (x := g.find(is_image, allow)) and g.chance(0.8):
        return x
    sides = [derive(lambda n: max(n, 1) if n < 40 else n % 37 + 3, g.size()) for _ in range(axes)]
    shape = (derive(max, g.small_size(), 1), *sides, channels(g))
    return g.input(g.dtype(dtypes), shape, allow)


def channels(g):
    if g.chance(0.15):
        return derive(lambda n: n % 70 + 1, g.size())
    return fixed(g.choice((1, 3, 8, 16, 17, 32, 48, 64, 128) if g.large else (1, 2, 3, 4, 8, 16)))


def slide(g, x, dilates=True, same_strides=False):
    """A window over `x`: its sizes, the op's keywords, and the result's sides."""
    sides, padding = x.shape[1:-1], g.choice(("SAME", "SAME", "VALID"))
    window = [g.choice((1, 2, 3, 3, 3, 5)) for _ in sides]
    strides = [g.choice((1, 1, 1, 2, 2, 3)) for _ in sides]
    window = window[:1] * len(sides) if g.chance(0.7) else window
    strides = strides[:1] * len(sides) if same_strides or g.chance(0.7) else strides
    dilation = 2 if dilates and max(strides) == 1 and g.chance(0.2) else 1
    result = []
    for side, length, stride in zip(sides, window, strides, strict=True):
        reach = (length - 1) * dilation if padding == "VALID" else 0
        g.require(min(side.each) > reach)
        # In three dimensions, TensorFlow's own kernel then pads by less than nothing.
        g.require(len(sides) == 2 or stride <= length)
        result.append(derive(lambda n, lost, by: -(-(n - lost) // by), side, reach, stride))
    keywords = f"strides={[1, *strides, 1]}, padding={padding!r}"
    if dilation > 1:
        keywords += f", dilations={[1, *[dilation] * len(sides), 1]}"
    return [fixed(length) for length in window], keywords, result


def convolve(g):
    axes = g.choice((2, 2, 2, 2, 2, 3))
    x = image(g, FLOATS if axes == 2 else WIDE, FINITE, axes)
    window, keywords, sides = slide(g, x, dilates=axes == 2)
    w = g.like(x.dtype, (*window, x.shape[-1], channels(g)), FINITE)
    shape = (x.shape[0], *sides, w.shape[-1])
    g.require(count_elements((*shape[:-1], *w.shape)) <= MOST_PRODUCTS)
    if axes == 3 or "dilations" in keywords or g.chance(0.7):
        text = f"raw.Conv{axes}D(input={x}, filter={w}, {keywords})"
        finish_layer(g, g.emit(text, x.dtype, shape, "summed"))
    else:
        convolve_backwards(g, "Conv2D", x, w, shape, keywords)


def convolve_backwards(g, op, x, w, shape, keywords):
    keywords = f"out_backprop={g.like(x.dtype, shape, FINITE)}, {keywords}"
    if g.chance(0.6):
        text = f"raw.{op}BackpropInput(filter={w}, input_sizes=tf.shape({x}), {keywords})"
        g.emit(text, x.dtype, x.shape, "summed")
    else:
        text = f"raw.{op}BackpropFilter(input={x}, filter_sizes=tf.shape({w}), {keywords})"
        g.emit(text, x.dtype, w.shape, "summed")


def depthwise(g):
    x, op = image(g, WIDE, FINITE), "DepthwiseConv2dNative"
    window, keywords, sides = slide(g, x, dilates=False, same_strides=True)
    g.require(x.shape[-1].static)
    w = g.like(x.dtype, (*window, x.shape[-1], fixed(g.choice((1, 1, 2)))), FINITE)
    shape = (x.shape[0], *sides, x.shape[-1] * w.shape[-1])
    if g.chance(0.75):
        text = f"raw.{op}(input={x}, filter={w}, {keywords})"
        finish_layer(g, g.emit(text, x.dtype, shape, "summed"))
    else:
        convolve_backwards(g, op, x, w, shape, keywords)


def pool(g):
    x = image(g, WIDE, Flaw.NONE)
    window, keywords, sides = slide(g, x, dilates=False)
    keywords += f", ksize={[1, *(size.static for size in window), 1]}"
    shape = (x.shape[0], *sides, x.shape[-1])
    mode = g.choice(("max", "max", "mean", "mean", "max back", "mean back"))
    largest = f"raw.MaxPool(input={x}, {keywords})"
    if mode == "max":
        g.emit(largest, x.dtype, shape)
    elif mode == "mean":
        g.emit(f"raw.AvgPool(value={x}, {keywords})", x.dtype, shape, "cancelling")
    elif mode == "max back":
        keywords += f", grad={g.like(x.dtype, shape, Flaw.NONE)}"
        text = f"raw.MaxPoolGrad(orig_input={x}, orig_output={largest}, {keywords})"
        g.emit(text, x.dtype, x.shape, "summed")
    else:
        slope = g.like(x.dtype, shape, Flaw.NONE)
        text = f"raw.AvgPoolGrad(grad={slope}, orig_input_shape=tf.shape({x}), {keywords})"
        g.emit(text, x.dtype, x.shape, "cancelling")


def resize(g):
    x = image(g, ("float32",), FINITE)
    sides = [derive(lambda n: n % 12 + 1, g.size()) for _ in range(2)]
    mode = g.choice(("", ", align_corners=True", ", half_pixel_centers=True"))
    op, rounding = g.choice((("Bilinear", "cancelling"), ("NearestNeighbor", None)))
    text = f"raw.Resize{op}(images={x}, size={g.spell_shape(sides)}{mode})"
    g.emit(text, x.dtype, (x.shape[0], *sides, x.shape[-1]), rounding)


def fourier(g):
    x = g.pick(COMPLEX, range(1, 4), FINITE)
    g.require(x.shape[-1].static and x.shape[-1].static <= 32)
    g.emit(f"tf.signal.{g.choice(('fft', 'ifft'))}({x})", x.dtype, x.shape, "drifting")


RULES = {matmul: 12, einsum: 3, convolve: 8, depthwise: 3, pool: 3, resize: 1, fourier: 0.5}
