"""Ops on each element, whose operands broadcast."""

import math
from collections.abc import Callable
from typing import TypeAlias

from graft._tensor import Tensor
from graft._trace.context import op
from graft._trace.convert import Operand, asarray, kind, to_float, unify
from graft._trace.nodes import dtype_of, emit

_Unary: TypeAlias = Callable[[Operand], Tensor]
_Binary: TypeAlias = Callable[[Operand, Operand], Tensor]
_ON_BITS = {"BitwiseAnd", "BitwiseOr", "BitwiseXor", "Invert", "LeftShift", "RightShift"}


def _define(name: str, op_type: str, least: str, for_bools: str = "") -> Callable[..., Tensor]:
    """Returns NumPy's function `name`, for which TensorFlow has one op, or another for bools."""

    def function(*operands: Operand) -> Tensor:
        tensors = unify(*operands, least=least)
        if op_type in _ON_BITS and kind(dtype_of(tensors[0])) not in "bi":
            raise TypeError(f"{name} takes integers or bools, not {tensors[0].dtype}")
        return emit(for_bools if for_bools and _is("b", tensors[0]) else op_type, *tensors)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"As numpy.{name}."
    return op(function)


def _is(wanted: str, x: Tensor) -> bool:
    return kind(dtype_of(x)) == wanted


add: _Binary = _define("add", "AddV2", "b", "LogicalOr")
subtract: _Binary = _define("subtract", "Sub", "i")
multiply: _Binary = _define("multiply", "Mul", "b", "LogicalAnd")
divide: _Binary = _define("divide", "RealDiv", "f")
floor_divide: _Binary = _define("floor_divide", "FloorDiv", "i")
remainder: _Binary = _define("remainder", "FloorMod", "i")
power: _Binary = _define("power", "Pow", "i")
maximum: _Binary = _define("maximum", "Maximum", "b", "LogicalOr")
minimum: _Binary = _define("minimum", "Minimum", "b", "LogicalAnd")
arctan2: _Binary = _define("arctan2", "Atan2", "f")

equal: _Binary = _define("equal", "Equal", "b")
not_equal: _Binary = _define("not_equal", "NotEqual", "b")
less: _Binary = _define("less", "Less", "i")
less_equal: _Binary = _define("less_equal", "LessEqual", "i")
greater: _Binary = _define("greater", "Greater", "i")
greater_equal: _Binary = _define("greater_equal", "GreaterEqual", "i")

bitwise_and: _Binary = _define("bitwise_and", "BitwiseAnd", "b", "LogicalAnd")
bitwise_or: _Binary = _define("bitwise_or", "BitwiseOr", "b", "LogicalOr")
bitwise_xor: _Binary = _define("bitwise_xor", "BitwiseXor", "b", "NotEqual")
left_shift: _Binary = _define("left_shift", "LeftShift", "i")
right_shift: _Binary = _define("right_shift", "RightShift", "i")
invert: _Unary = _define("invert", "Invert", "b", "LogicalNot")

negative: _Unary = _define("negative", "Neg", "i")
sign: _Unary = _define("sign", "Sign", "i")
square: _Unary = _define("square", "Square", "i")
reciprocal: _Unary = _define("reciprocal", "Reciprocal", "f")
sqrt: _Unary = _define("sqrt", "Sqrt", "f")
exp: _Unary = _define("exp", "Exp", "f")
expm1: _Unary = _define("expm1", "Expm1", "f")
log: _Unary = _define("log", "Log", "f")
log1p: _Unary = _define("log1p", "Log1p", "f")
sin: _Unary = _define("sin", "Sin", "f")
cos: _Unary = _define("cos", "Cos", "f")
tan: _Unary = _define("tan", "Tan", "f")
arcsin: _Unary = _define("arcsin", "Asin", "f")
arccos: _Unary = _define("arccos", "Acos", "f")
arctan: _Unary = _define("arctan", "Atan", "f")
sinh: _Unary = _define("sinh", "Sinh", "f")
cosh: _Unary = _define("cosh", "Cosh", "f")
tanh: _Unary = _define("tanh", "Tanh", "f")
arcsinh: _Unary = _define("arcsinh", "Asinh", "f")
arccosh: _Unary = _define("arccosh", "Acosh", "f")
arctanh: _Unary = _define("arctanh", "Atanh", "f")
isnan: _Unary = _define("isnan", "IsNan", "f")
isinf: _Unary = _define("isinf", "IsInf", "f")
isfinite: _Unary = _define("isfinite", "IsFinite", "f")


@op
def abs(x: Operand) -> Tensor:
    """As numpy.abs."""
    x = asarray(x)
    if _is("c", x):
        return _to_real("ComplexAbs", x)
    return x if dtype_of(x).kind in "bu" else emit("Abs", x)


def _round(op_type: str, x: Tensor) -> Tensor:
    return emit(op_type, x) if _is("f", x) else x


@op
def floor(x: Operand) -> Tensor:
    """As numpy.floor."""
    return _round("Floor", asarray(x))


@op
def ceil(x: Operand) -> Tensor:
    """As numpy.ceil."""
    return _round("Ceil", asarray(x))


@op
def round(x: Operand, decimals: int = 0) -> Tensor:
    """As numpy.round: a half goes to the even neighbour."""
    x = asarray(x)
    if decimals < 0:
        scale = 10.0**-decimals
        wide = x if _is("f", x) else asarray(x, "float64")
        return asarray(round(wide / scale) * scale, dtype_of(x))
    if decimals > 0 and _is("f", x):
        return round(x * 10.0**decimals) / 10.0**decimals
    return _round("Round", x)


@op
def rsqrt(x: Operand) -> Tensor:
    """Returns 1 / sqrt(x)."""
    return emit("Rsqrt", to_float(x))


@op
def erf(x: Operand) -> Tensor:
    """The error function."""
    return emit("Erf", to_float(x))


@op
def log2(x: Operand) -> Tensor:
    """As numpy.log2."""
    return divide(log(x), math.log(2))


@op
def log10(x: Operand) -> Tensor:
    """As numpy.log10."""
    return divide(log(x), math.log(10))


@op
def logaddexp(x: Operand, y: Operand) -> Tensor:
    """As numpy.logaddexp."""
    x, y = unify(x, y, least="f")
    # Equal infinities have no difference, and equal operands share the gradient.
    gap = where(equal(x, y), 0, abs(x - y))
    return where(equal(x, y), x / 2 + y / 2, maximum(x, y)) + log1p(exp(-gap))


@op
def logical_and(x: Operand, y: Operand) -> Tensor:
    """As numpy.logical_and."""
    return bitwise_and(asarray(x, bool), asarray(y, bool))


@op
def logical_or(x: Operand, y: Operand) -> Tensor:
    """As numpy.logical_or."""
    return bitwise_or(asarray(x, bool), asarray(y, bool))


@op
def logical_xor(x: Operand, y: Operand) -> Tensor:
    """As numpy.logical_xor."""
    return bitwise_xor(asarray(x, bool), asarray(y, bool))


@op
def logical_not(x: Operand) -> Tensor:
    """As numpy.logical_not."""
    return invert(asarray(x, bool))


@op
def where(condition: Operand, x: Operand, y: Operand) -> Tensor:
    """Takes from `x` where `condition` holds, and from `y` elsewhere. Both are computed."""
    return emit("SelectV2", asarray(condition, bool), *unify(x, y))


@op
def clip(x: Operand, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """As numpy.clip."""
    x = asarray(x) if min is None else maximum(x, min)
    return x if max is None else minimum(x, max)


def _to_real(op_type: str, z: Tensor) -> Tensor:
    return emit(op_type, z, Tout=dtype_of(z).type().real.dtype)


@op
def real(x: Operand) -> Tensor:
    """As numpy.real."""
    x = asarray(x)
    return _to_real("Real", x) if _is("c", x) else x


@op
def imag(x: Operand) -> Tensor:
    """As numpy.imag."""
    x = asarray(x)
    return _to_real("Imag", x) if _is("c", x) else emit("ZerosLike", x)


@op
def conj(x: Operand) -> Tensor:
    """As numpy.conj."""
    x = asarray(x)
    return emit("Conj", x) if _is("c", x) else x
