"""Any of TensorFlow's ops."""

from typing import Any

import numpy as np

from graft._operators import Operators
from graft._tensor import Tensor
from graft._trace.context import get_context, op
from graft._trace.convert import asarray
from graft._trace.nodes import Input, add_node, constant
from graft._trace.order import Access


def _to_tensor(value: Any) -> Tensor:
    return constant(np.array(value)) if isinstance(value, (str, bytes)) else asarray(value)


def _to_input(value: Any) -> Input:
    is_list = isinstance(value, (list, tuple)) and any(isinstance(x, Operators) for x in value)
    return list(map(_to_tensor, value)) if is_list else _to_tensor(value)


@op
def raw_op(op_type: str, /, *inputs: Any, name: str | None = None, **attrs: Any) -> Any:
    """Adds one node, as tf.raw_ops does, and returns its output, or a tuple of them.

    Inputs are not promoted. A list that holds a tensor is for an input that takes several.
    Attributes that the inputs decide, such as T and N, may be left out. A node without outputs is
    returned itself, and in a traced function it always runs.
    """
    node = add_node(op_type, list(map(_to_input, inputs)), attrs, name=name)
    outputs = node.outputs
    if not outputs:
        get_context().order.record(node, Access(must_run=True))
        return node
    return outputs[0] if len(outputs) == 1 else tuple(outputs)
