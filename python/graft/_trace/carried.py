"""The tensors and arrays that loops and branches pass on, each as one tensor and a spec."""

from typing import Any, TypeAlias

from graft._tensor import Tensor
from graft._trace.convert import asarray, is_literal, to_array
from graft._trace.nodes import dtype_of
from graft._trace.spec import Sizes, TensorSpec, join_sizes
from graft._trace.tensor_array import ArraySpec, TensorArray

Spec: TypeAlias = TensorSpec | ArraySpec


def normalize(value: Any) -> Any:
    """Returns a tensor, a TensorArray, or a Python number, whose dtype is still open."""
    return value if isinstance(value, TensorArray) or is_literal(value) else asarray(value)


def spec_of(value: Any) -> Spec:
    if isinstance(value, TensorArray):
        return value._spec
    if is_literal(value):
        return TensorSpec((), to_array(type(value)()).dtype)
    return TensorSpec(value.shape, dtype_of(value))


def port_of(spec: Spec) -> tuple[Any, Sizes]:
    """Returns the dtype and the shape of the tensor that carries such a value."""
    return ("variant", ()) if isinstance(spec, ArraySpec) else (spec.dtype, spec.shape)


def unwrap(value: Any, spec: Spec) -> Tensor:
    return value._tensor if isinstance(value, TensorArray) else asarray(value, spec.dtype)


def wrap(tensor: Tensor, spec: Spec) -> Tensor | TensorArray:
    if isinstance(spec, TensorSpec):
        return tensor
    return TensorArray.__new__(TensorArray)._evolve(tensor, spec)


def describe(spec: Spec) -> str:
    return f"a TensorArray of {spec.dtype}" if isinstance(spec, ArraySpec) else str(spec.dtype)


def join(first: Spec, second: Spec) -> Spec | None:
    """Returns a spec that covers both, or None if they differ in more than shapes."""
    if first.dtype != second.dtype:
        return None
    if isinstance(first, TensorSpec) and isinstance(second, TensorSpec):
        return TensorSpec(join_sizes(first.shape, second.shape), first.dtype)
    if isinstance(first, ArraySpec) and isinstance(second, ArraySpec):
        return first.join(second)
    return None
