"""The ops of neural networks, for tracing. Images and sequences have their channels last."""

import math
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from numpy.typing import DTypeLike

from graft import random
from graft._ops import elementwise, reduction, shaping
from graft._ops.indexing import take_along_axis
from graft._tensor import Tensor
from graft._trace.context import op
from graft._trace.convert import (
    Operand,
    Size,
    asarray,
    kind,
    rank_of,
    to_float,
    to_index,
    to_int32,
    unify,
)
from graft._trace.nodes import dtype_of, emit

__all__ = [
    "avg_pool",
    "conv",
    "cross_entropy",
    "dropout",
    "elu",
    "gelu",
    "layer_norm",
    "leaky_relu",
    "log_softmax",
    "max_pool",
    "one_hot",
    "relu",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
]

_Padding: TypeAlias = Literal["SAME", "VALID"]
#: One number for all spatial axes, or one for each.
_Steps: TypeAlias = int | Sequence[int]


@op
def relu(x: Operand) -> Tensor:
    """Returns max(x, 0)."""
    return emit("Relu", asarray(x))


@op
def leaky_relu(x: Operand, slope: float = 0.2) -> Tensor:
    """Returns x, times `slope` where it is negative."""
    return emit("LeakyRelu", to_float(x), alpha=float(slope))


@op
def elu(x: Operand) -> Tensor:
    """Returns x, or exp(x) - 1 where it is negative."""
    return emit("Elu", to_float(x))


@op
def sigmoid(x: Operand) -> Tensor:
    """Returns 1 / (1 + exp(-x))."""
    return emit("Sigmoid", to_float(x))


@op
def softplus(x: Operand) -> Tensor:
    """Returns log(1 + exp(x))."""
    return emit("Softplus", to_float(x))


@op
def silu(x: Operand) -> Tensor:
    """Returns x * sigmoid(x)."""
    x = to_float(x)
    return x * sigmoid(x)


@op
def gelu(x: Operand) -> Tensor:
    """Returns x times the normal distribution function of x."""
    x = to_float(x)
    return x * (0.5 + 0.5 * elementwise.erf(x * math.sqrt(0.5)))


def _along(op_type: str, x: Operand, axis: int) -> Tensor:
    return shaping.swapaxes(emit(op_type, shaping.swapaxes(to_float(x), axis, -1)), axis, -1)


@op
def softmax(x: Operand, axis: int = -1) -> Tensor:
    """Returns exp(x), scaled to sum to 1 along `axis`."""
    return _along("Softmax", x, axis)


@op
def log_softmax(x: Operand, axis: int = -1) -> Tensor:
    """Returns log(softmax(x)), without overflow."""
    return _along("LogSoftmax", x, axis)


@op
def one_hot(indices: Operand, depth: Size, dtype: DTypeLike = float) -> Tensor:
    """Adds a last axis of `depth` zeros, with a 1 at each index that is in range."""
    on, off = asarray(1, dtype), asarray(0, dtype)
    return emit("OneHot", to_index(indices), to_int32(depth, "depth"), on, off)


@op
def cross_entropy(logits: Operand, labels: Operand) -> Tensor:
    """Returns the loss of each row of logits. Labels are classes, or rows of probabilities."""
    logs, labels = log_softmax(logits), asarray(labels)
    if kind(dtype_of(labels)) == "i" and rank_of(labels) < rank_of(logs):
        return -take_along_axis(logs, labels[..., None])[..., 0]
    return -reduction.sum(emit("MulNoNan", *unify(logs, labels)), -1)


@op
def layer_norm(x: Operand, axis: reduction.Axes = -1, epsilon: float = 1e-5) -> Tensor:
    """Returns `x` with the mean 0 and the variance 1 along `axis`."""
    x = to_float(x)
    centred = x - reduction.mean(x, axis, keepdims=True)
    variance = reduction.mean(elementwise.square(centred), axis, keepdims=True)
    return centred * elementwise.rsqrt(variance + epsilon)


@op
def dropout(x: Operand, rate: float | Tensor, *, key: Operand | None = None) -> Tensor:
    """Zeroes each element with the probability `rate`, and scales the rest to keep the mean."""
    x = to_float(x)
    is_kept = random.uniform(size=shaping.shape(x), key=key) >= rate
    return elementwise.where(is_kept, x / asarray(1 - rate, dtype_of(x)), 0)


def _window(
    op_types: tuple[str, str], operands: list[Tensor], padding: str, **lists: _Steps
) -> Tensor:
    """Applies an op for two spatial axes or one for three. One axis gets a second."""
    x, *filters = operands
    spatial = rank_of(x) - 2
    if not 1 <= spatial <= 3:
        raise ValueError(f"expected a batch, 1 to 3 spatial axes and channels, not {x.shape}")
    added = int(spatial == 1)
    attrs: dict[str, Any] = {}
    for name, steps in lists.items():
        each = list(steps) if isinstance(steps, Sequence) else [steps] * spatial
        attrs[name] = [*[1] * (1 + added), *each, 1]
    if added:
        x, filters = shaping.expand_dims(x, 1), [shaping.expand_dims(f, 0) for f in filters]
    y = emit(op_types[spatial == 3], x, *filters, padding=padding.upper(), **attrs)
    return shaping.squeeze(y, 1) if added else y


@op
def conv(
    x: Operand,
    filters: Operand,
    strides: _Steps = 1,
    padding: _Padding = "VALID",
    dilations: _Steps = 1,
) -> Tensor:
    """Correlates x[batch, positions..., inputs] with filters[taps..., inputs, outputs]."""
    operands = unify(x, filters, least="f")
    return _window(("Conv2D", "Conv3D"), operands, padding, strides=strides, dilations=dilations)


@op
def max_pool(
    x: Operand, window: _Steps, strides: _Steps | None = None, padding: _Padding = "VALID"
) -> Tensor:
    """Returns the greatest of each window. By default the windows do not overlap."""
    op_types = ("MaxPool", "MaxPool3D")
    return _window(op_types, [asarray(x)], padding, ksize=window, strides=strides or window)


@op
def avg_pool(
    x: Operand, window: _Steps, strides: _Steps | None = None, padding: _Padding = "VALID"
) -> Tensor:
    """Returns the mean of each window, without its padding. By default they do not overlap."""
    op_types = ("AvgPool", "AvgPool3D")
    return _window(op_types, [to_float(x)], padding, ksize=window, strides=strides or window)
