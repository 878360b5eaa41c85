"""Products of vectors, matrices and tensors."""

import string
from collections import Counter
from collections.abc import Sequence

from graft._ops import reduction, shaping
from graft._tensor import Tensor
from graft._trace.context import op
from graft._trace.convert import Operand, rank_of, to_axes, unify
from graft._trace.nodes import dtype_of, emit


@op
def matmul(a: Operand, b: Operand) -> Tensor:
    """As numpy.matmul."""
    a, b = unify(a, b)
    if dtype_of(a).kind == "b":
        return matmul(*unify(a, b, least="i")) > 0
    if rank_of(a) == 0 or rank_of(b) == 0:
        raise ValueError("matmul takes no scalars; use *")
    if rank_of(b) == 1:
        return shaping.squeeze(matmul(a, shaping.expand_dims(b, 1)), -1)
    if rank_of(a) == 1:
        return shaping.squeeze(matmul(shaping.expand_dims(a, 0), b), -2)
    return emit("MatMul" if rank_of(a) == rank_of(b) == 2 else "BatchMatMulV2", a, b)


@op
def einsum(subscripts: str, *operands: Operand) -> Tensor:
    """As numpy.einsum. Several operands are contracted from left to right."""
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if len(terms) != len(operands):
        raise ValueError(f"'{subscripts}' has {len(terms)} terms for {len(operands)} operands")
    if not arrow:
        once = [label for label, n in Counter(filter(str.isalpha, inputs)).items() if n == 1]
        output = "..." * ("..." in inputs) + "".join(sorted(once))
    tensors = unify(*operands)
    if dtype_of(tensors[0]).kind == "b":
        return einsum(subscripts, *unify(*tensors, least="i")) > 0
    while len(terms) > 2:
        pair, later = terms[0] + terms[1], "".join([*terms[2:], output])
        kept = dict.fromkeys(label for label in pair if label.isalpha() and label in later)
        term = "..." * ("..." in pair) + "".join(kept)
        tensors[:2] = [emit("Einsum", tensors[:2], equation=f"{terms[0]},{terms[1]}->{term}")]
        terms[:2] = [term]
    return emit("Einsum", tensors, equation=f"{','.join(terms)}->{output}")


@op
def tensordot(a: Operand, b: Operand, axes: int | Sequence[int | Sequence[int]] = 2) -> Tensor:
    """As numpy.tensordot."""
    a, b = unify(a, b)
    first, second = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    left = string.ascii_lowercase[: rank_of(a)]
    right = list(string.ascii_uppercase[: rank_of(b)])
    for mine, other in zip(to_axes(first, len(left)), to_axes(second, len(right)), strict=True):
        right[other] = left[mine]
    output = [label for label in (*left, *right) if (label in left) != (label in right)]
    return einsum(f"{left},{''.join(right)}->{''.join(output)}", a, b)


@op
def dot(a: Operand, b: Operand) -> Tensor:
    """As numpy.dot."""
    a, b = unify(a, b)
    if rank_of(a) == 0 or rank_of(b) == 0:
        return a * b
    return matmul(a, b) if rank_of(b) <= 2 else tensordot(a, b, (-1, -2))


@op
def outer(a: Operand, b: Operand) -> Tensor:
    """As numpy.outer."""
    return shaping.reshape(a, (-1, 1)) * shaping.ravel(b)


@op
def trace(x: Operand) -> Tensor:
    """As numpy.trace, over the first two axes."""
    return reduction.sum(emit("MatrixDiagPart", shaping.moveaxis(x, (0, 1), (-2, -1))), -1)
