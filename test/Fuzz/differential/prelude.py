"""The names that a program's text may use."""

import zlib
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import list_ops as lists

from .rounding import arithmetic, cancelling, drifting, rounded

__all__ = ["arithmetic", "cancelling", "drifting", "lists", "rounded"]

raw = tf.raw_ops
SCALAR = np.zeros(0, np.int32)


@dataclass
class Feed:
    dtype: str
    declared: tuple[int | None, ...]
    #: "short", "long" or "special"; or for indices, their limit in each call.
    fill: str | list[int]
    shapes: list[tuple[int, ...]]

    def draw(self, call, seed):
        if isinstance(self.fill, str):
            return draw(self.dtype, self.shapes[call], self.fill, seed)
        random = np.random.default_rng(seed)
        return np.asarray(random.integers(0, self.fill[call] or 1, self.shapes[call], self.dtype))


class Case:
    """A program, its inputs by name, a seed for each call's data, and how to compile it.

    Args:
        targets: Among them "graphdef", which stands for exporting and running in TensorFlow.
        form: "frames" for TensorFlow 1's loops and arrays, or "traced" for a tf.function.
        gradients: Asks for a sum of the results and its gradients, in place of the results. They
            are "tensorflow"'s nodes, or else Graft's own, with this for its `grad_memory`.
        options: For graft.compile.
    """

    def __init__(
        self, program, feeds, seeds, targets=("cpu", "vulkan"), form=None, gradients=None, **options
    ):
        self.program, self.feeds, self.targets = program, feeds, targets
        self.form, self.gradients, self.options = form, gradients, options
        self.calls = [
            [feed.draw(call, [seed, zlib.crc32(name.encode())]) for name, feed in feeds.items()]
            for call, seed in enumerate(seeds)
        ]


def draw(dtype, shape, fill, seed):
    """Data. Sums and products of "short" floats are exact, so their order does not matter."""
    random, dtype = np.random.default_rng(seed), tf.as_dtype(dtype)
    if dtype.is_bool:
        return np.asarray(random.random(shape) < random.choice((0.5, 0.5, 0.1, 0.97)))
    # A wider range for more elements, or every maximum and every top-k would be the same.
    most = 8 if np.prod(shape) < 200 or dtype.size < 4 else 24
    data = random.integers(0 if dtype.is_unsigned else -most, most + 1, shape)
    if dtype.is_integer and fill == "long":
        bits = random.integers(0, 1 << 64, shape, np.uint64)
        data = (bits >> random.choice(np.uint64([0, 0, 20, 33, 50]), shape)).astype(np.int64) * data
    elif dtype.is_complex:
        data = (data + 1j * random.integers(-most, most + 1, shape)) / 2
    elif dtype.is_floating:
        data = random.standard_normal(shape) if fill == "long" else data / 2
        if fill == "special":
            odd = random.choice((np.nan, np.inf, -np.inf, -0.0), shape)
            data = np.where(random.random(shape) < min(0.2, 4 / max(1, data.size)), odd, data)
    return np.asarray(data).astype(dtype.as_numpy_dtype)


def constant(dtype, shape, seed):
    """One in eight has equal elements, which the compiler folds in ways of their own."""
    data = draw(dtype, () if seed % 8 == 0 else shape, "short", seed)
    return tf.constant(np.broadcast_to(data, shape))


def within(indices, limit):
    return indices % tf.cast(tf.maximum(limit, 1), indices.dtype)


def divisor(x):
    """Neither 0 nor -1, by which the least integer cannot be divided."""
    is_unsafe = tf.equal(x, 0) | tf.equal(x, tf.cast(-1, x.dtype))
    return tf.where(is_unsafe, tf.cast(3, x.dtype), x)


def bounded(x):
    return tf.clip_by_value(x, -4, 4)


def signs(x):
    return tf.where(x < 0, -tf.ones_like(x), tf.ones_like(x))


def ascending(x):
    return tf.reverse(tf.math.top_k(x, tf.shape(x)[-1])[0], [-1])


def shape_for(x, indices):
    return tf.shape(x, indices.dtype)


def standardize(x, axis):
    mean, variance = tf.nn.moments(x, [axis], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 1)


def cycle(x, shape):
    """The elements of `x` and a one, over and over."""
    elements = tf.concat([tf.reshape(x, [-1]), tf.ones([1], x.dtype)], 0)
    return tf.reshape(
        tf.gather(elements, tf.range(tf.reduce_prod(shape)) % tf.size(elements)), shape
    )


def dominant(x):
    """Matrices that are well conditioned, and positive definite if they are symmetric."""
    size = tf.shape(x)[-1]
    return bounded(x) + tf.eye(size, dtype=x.dtype) * tf.cast(8 * size, x.dtype)


def sparse(x):
    return tf.sparse.from_dense(tf.nn.relu(x) * signs(x - 2))


def dense(x):
    return tf.sparse.to_dense(x)


def ragged(x, lengths):
    return tf.RaggedTensor.from_tensor(x, lengths)


class Variable:
    """Every method returns what it reads. Only a tf.function keeps them in order."""

    def __init__(self, x, name):
        shape = tf.TensorShape([None] * x.shape.rank if x.shape.rank is not None else None)
        self.dtype = x.dtype
        self.handle = raw.VarHandleOp(dtype=x.dtype, shape=shape, shared_name=name)
        raw.AssignVariableOp(resource=self.handle, value=x)

    def read(self):
        return raw.ReadVariableOp(resource=self.handle, dtype=self.dtype)

    def gather(self, indices):
        return raw.ResourceGather(resource=self.handle, indices=indices, dtype=self.dtype)

    def assign(self, kind, x):
        getattr(raw, f"Assign{kind}VariableOp")(resource=self.handle, value=x)
        return self.read()

    def scatter(self, kind, indices, x):
        getattr(raw, f"ResourceScatter{kind}")(resource=self.handle, indices=indices, updates=x)
        return self.read()


def stacked(xs, dtype):
    return lists.tensor_list_stack(xs, tf.as_dtype(dtype))


def array(dtype, ragged=False):
    return tf.TensorArray(tf.as_dtype(dtype), 0, dynamic_size=True, infer_shape=not ragged)


def unstacked(x):
    return tf.TensorArray(x.dtype, tf.shape(x)[0], clear_after_read=False).unstack(x)


def loop(test, body, *initial):
    """A loop whose invariants leave it to the compiler to find which sizes change."""
    initial = [x if isinstance(x, tf.TensorArray) else tf.convert_to_tensor(x) for x in initial]
    ranks = [x.shape.rank if isinstance(x, tf.Tensor) else None for x in initial]
    invariants = [tf.TensorShape(None if rank is None else [None] * rank) for rank in ranks]

    def step(*variables):
        results = body(*variables)
        for x, invariant in zip(results, invariants, strict=True):
            if isinstance(x, tf.Tensor):
                x.set_shape(invariant)
        return results

    return tf.while_loop(lambda *variables: test(*variables)[0], step, initial, invariants)


def branch(choice, *sides):
    if len(sides) == 2:
        return tf.nest.flatten(tf.cond(choice, *sides))
    return tf.nest.flatten(tf.switch_case(choice, list(sides)))


def map_rows(body, xs, dtype):
    return [tf.map_fn(lambda row: body(row)[0], xs, fn_output_signature=tf.as_dtype(dtype))]
