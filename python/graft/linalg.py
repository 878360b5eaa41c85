"""As numpy.linalg, for tracing. The matrices are the last two axes, and the others are a batch."""

import math

from graft._ops import elementwise, reduction, shaping
from graft._tensor import Tensor
from graft._trace.context import op
from graft._trace.convert import Operand, rank_of, to_axes, to_float, unify
from graft._trace.nodes import emit, emit_all

__all__ = ["cholesky", "det", "eigh", "inv", "norm", "qr", "slogdet", "solve", "svd"]


@op
def norm(
    x: Operand, ord: float | None = None, axis: reduction.Axes = None, keepdims: bool = False
) -> Tensor:
    """Returns the Euclidean norm over any axes, or with `ord` a norm of the vectors along one."""
    x = to_float(x)
    if ord is not None and len(to_axes(axis, rank_of(x))) != 1:
        raise ValueError("with ord, norm takes vectors only; name one axis")
    sizes = elementwise.abs(x)
    if ord is None or ord == 2:
        return elementwise.sqrt(reduction.sum(elementwise.square(sizes), axis, keepdims=keepdims))
    if math.isinf(ord):
        return (reduction.max if ord > 0 else reduction.min)(sizes, axis, keepdims=keepdims)
    if ord == 0:
        return reduction.sum(elementwise.sign(sizes), axis, keepdims=keepdims)
    return reduction.sum(sizes**ord, axis, keepdims=keepdims) ** (1 / ord)


@op
def solve(a: Operand, b: Operand) -> Tensor:
    """As numpy.linalg.solve."""
    a, b = unify(a, b, least="f")
    if rank_of(b) == 1:
        return shaping.squeeze(solve(a, shaping.expand_dims(b, 1)), -1)
    if max(rank_of(a), rank_of(b)) > 2:
        batch = shaping.shape(shaping.broadcast_arrays(a[..., :0, :0], b[..., :0, :0])[0])[:-2]
        a, b = (shaping.broadcast_to(m, (*batch, *shaping.shape(m)[-2:])) for m in (a, b))
    return emit("MatrixSolve", a, b)


@op
def inv(a: Operand) -> Tensor:
    """As numpy.linalg.inv."""
    return emit("MatrixInverse", to_float(a))


@op
def det(a: Operand) -> Tensor:
    """As numpy.linalg.det."""
    return emit("MatrixDeterminant", to_float(a))


@op
def slogdet(a: Operand) -> tuple[Tensor, Tensor]:
    """Returns the determinant's sign, and the logarithm of its magnitude."""
    sign, logarithm = emit_all("LogMatrixDeterminant", to_float(a))
    return sign, elementwise.real(logarithm)


@op
def cholesky(a: Operand) -> Tensor:
    """As numpy.linalg.cholesky."""
    return emit("Cholesky", to_float(a))


@op
def qr(a: Operand) -> tuple[Tensor, Tensor]:
    """Returns Q and R, reduced."""
    q, r = emit_all("Qr", to_float(a))
    return q, r


@op
def eigh(a: Operand) -> tuple[Tensor, Tensor]:
    """Returns the rising eigenvalues of a self-adjoint matrix, and its eigenvectors as columns."""
    values, vectors = emit_all("SelfAdjointEigV2", to_float(a))
    return elementwise.real(values), vectors


@op
def svd(a: Operand, full_matrices: bool = True) -> tuple[Tensor, Tensor, Tensor]:
    """Returns U, S and Vh, as numpy.linalg.svd."""
    s, u, v = emit_all("Svd", to_float(a), full_matrices=full_matrices)
    return u, elementwise.real(s), elementwise.conj(shaping.swapaxes(v, -1, -2))
