"""Copying subgraphs, within a graph or into another."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from graft._graph import Graph
from graft._graph_def import rewrite_node_def
from graft._native import call
from graft._operation import Operation
from graft._tensor import Tensor
from graft.editor.subgraph import SubGraphView, make_view
from graft.editor.util import (
    ControlOutputs,
    _end_scope,
    _find_graph,
    _make_placeholder_like,
    make_list_of_t,
    placeholder_name,
)

__all__ = [
    "Transformer",
    "TransformerInfo",
    "assign_renamed_collections_handler",
    "copy",
    "copy_op_handler",
    "copy_with_input_replacements",
    "graph_replace",
    "keep_t_if_possible_handler",
    "replace_t_with_placeholder_handler",
    "transform_op_if_inside_handler",
]

# The values of tf.compat.v1.GraphKeys.
_STANDARD_COLLECTIONS = frozenset(
    """
    activations biases concatenated_variables cond_context eval_step global_step init_op
    local_init_op local_resources local_variables losses metric_variables model_variables
    moving_average_variables queue_runners ready_for_local_init_op ready_op regularization_losses
    resources saveable_objects saved_model_assets savers summaries summary_op table_initializer
    train_op trainable_resource_variables trainable_variables update_ops variables weights
    while_context
    """.split()  # noqa: SIM905
)


class _Progress:
    """What handlers are told. A name that ends in an underscore is the destination's."""

    def __init__(self, sgv: SubGraphView, graph_: Graph, scope_: str, scope: str) -> None:
        self.sgv = sgv
        self.ops = frozenset(sgv.ops)
        self.graph = sgv.graph or graph_
        self.scope = scope
        self.graph_ = graph_
        self.scope_ = scope_
        self.transformed_ops: dict[Operation, Operation] = {}
        self.transformed_ts: dict[Tensor, Tensor] = {}
        keys = self.graph.get_all_collection_keys()
        self.collections = {name: self.graph.get_collection(name) for name in keys}
        self.control_outputs = ControlOutputs(self.graph)

    def new_name(self, name: str) -> str:
        """Raises ValueError if `name` is not in the source scope."""
        return str(call("rename", self.graph_._model, self.scope_, self.scope, name))


def replace_t_with_placeholder_handler(info: _Progress, t: Tensor) -> Tensor:
    """A placeholder of the same dtype and shape, in the destination's scope."""
    return _make_placeholder_like(t, info.graph_, placeholder_name(t, info.scope_))


def keep_t_if_possible_handler(info: _Progress, t: Tensor) -> Tensor:
    """The tensor itself, or in another graph a placeholder."""
    return t if info.graph is info.graph_ else replace_t_with_placeholder_handler(info, t)


def assign_renamed_collections_handler(info: _Progress, elem: object, elem_: object) -> None:
    """Adds a copy to the original's collections. Those that are not TensorFlow's are renamed."""
    for name, values in info.collections.items():
        if any(value is elem for value in values):
            keeps_name = name in _STANDARD_COLLECTIONS or not name.startswith(info.scope)
            info.graph_.add_to_collection(name if keeps_name else info.new_name(name), elem_)


def transform_op_if_inside_handler(
    info: _Progress, op: Operation, keep_if_possible: bool = True
) -> Operation | None:
    """A member's copy. Any other op is itself within one graph, or else None."""
    if op in info.transformed_ops:
        return info.transformed_ops[op]
    return op if keep_if_possible and info.graph is info.graph_ else None


def copy_op_handler(
    info: _Progress,
    op: Operation,
    new_inputs: Iterable[Tensor],
    copy_shape: bool = False,
    nodedef_fn: Callable[[Any], Any] | None = None,
) -> tuple[Operation, list[Tensor]]:
    """Copies an op under its new name.

    Args:
        info: What the transformer tells its handlers.
        op: The original.
        new_inputs: The copy's inputs.
        copy_shape: Whether to give the copy's outputs the original's shapes.
        nodedef_fn: Rewrites the copy's NodeDef. This needs TensorFlow.
    """
    model, name = op, info.new_name(op.name)
    if nodedef_fn:
        model, name = rewrite_node_def(op, name, nodedef_fn)
    copied = info.graph_._copy_op(model, new_inputs, name)
    if copy_shape:
        for output, original in zip(copied.outputs, op.outputs, strict=False):
            output.set_shape(original.shape)
    return copied, copied.outputs


def _map_structure(function: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, dict):
        mapped = tree.copy()
        mapped.update((key, _map_structure(function, value)) for key, value in tree.items())
        return mapped
    if isinstance(tree, (Tensor, str)) or not isinstance(tree, Iterable):
        return function(tree)
    items = [_map_structure(function, item) for item in tree]
    if hasattr(tree, "_fields"):
        return type(tree)(*items)
    return tuple(items) if isinstance(tree, tuple) else items


class TransformerInfo:
    """Maps ops and tensors to their copies, and back.

    Each method takes an op, a tensor, a name, or lists, tuples and dicts of them. What has no
    counterpart gives None, or what `missing_fn` returns for it.
    """

    def __init__(self, info: _Progress) -> None:
        self._ops = info.transformed_ops
        self._copies: dict[Any, Any] = {**info.transformed_ops}
        self._copies.update(info.transformed_ts)
        self._originals = {copied: original for original, copied in self._copies.items()}

    @staticmethod
    def _look_up(table: dict[Any, Any], tree: Any, missing_fn: Callable[[Any], Any] | None) -> Any:
        def find(element: Any) -> Any:
            if not isinstance(element, (Operation, Tensor, str)):
                raise TypeError(f"expected an op, a tensor or a name, but got {element!r:.80}")
            key: object = element
            if isinstance(element, str):
                key = next((each for each in table if each.name == element), None)
            return table[key] if key in table else missing_fn and missing_fn(element)

        return _map_structure(find, tree)

    def transformed(self, original: Any, missing_fn: Callable[[Any], Any] | None = None) -> Any:
        return self._look_up(self._copies, original, missing_fn)

    def original(self, transformed: Any, missing_fn: Callable[[Any], Any] | None = None) -> Any:
        return self._look_up(self._originals, transformed, missing_fn)

    def __str__(self) -> str:
        lines = [f"  {original.name} => {copied.name}" for original, copied in self._ops.items()]
        return "\n".join(["Transform result info:", *lines])


class Transformer:
    """Copies a subgraph by way of handlers, which are attributes that can be replaced."""

    def __init__(self) -> None:
        self.transform_op_handler: Callable[..., Any] = copy_op_handler
        self.transform_external_input_handler: Callable[..., Any] = (
            replace_t_with_placeholder_handler
        )
        self.transform_external_hidden_input_handler: Callable[..., Any] = (
            keep_t_if_possible_handler
        )
        self.transform_control_input_handler: Callable[..., Any] = transform_op_if_inside_handler
        # Never called, since a graph does not record which op a gradient came from.
        self.transform_original_op_handler: Callable[..., Any] = transform_op_if_inside_handler
        self.assign_collections_handler: Callable[..., Any] = assign_renamed_collections_handler

    def __call__(
        self,
        sgv: Any,
        dst_graph: Graph,
        dst_scope: str,
        src_scope: str = "",
        reuse_dst_scope: bool = False,
    ) -> tuple[SubGraphView, TransformerInfo]:
        """Copies all of `sgv` or nothing. In names, `dst_scope` takes the place of `src_scope`.

        `dst_scope` is first made unique, unless `reuse_dst_scope`.
        """
        return self._run(make_view(sgv), {}, dst_graph, dst_scope, src_scope, reuse_dst_scope)

    def _run(
        self,
        view: SubGraphView,
        replacements: Mapping[Tensor, Tensor],
        graph: Graph,
        scope: str,
        source_scope: str,
        reuses_scope: bool,
    ) -> tuple[SubGraphView, TransformerInfo]:
        if not isinstance(graph, Graph):
            raise TypeError(f"expected a graft.Graph, but got {graph!r:.80}")
        with graph.transaction():
            if scope and not reuses_scope:
                scope = graph.unique_name(scope.removesuffix("/"))
            info = _Progress(view, graph, _end_scope(scope), _end_scope(source_scope))
            copied = self._copy(info, replacements)
            for op, twin in info.transformed_ops.items():
                self.assign_collections_handler(info, op, twin)
                for output in op.outputs:
                    if output in info.transformed_ts:
                        self.assign_collections_handler(info, output, info.transformed_ts[output])
        return copied, TransformerInfo(info)

    def _copy(self, info: _Progress, replacements: Mapping[Tensor, Tensor]) -> SubGraphView:
        source, graph = info.graph, info.graph_

        def copy_op(handle: int, inputs: list[Any]) -> object:
            [op] = source._get_ops([handle])
            twin, outputs = self.transform_op_handler(info, op, graph._get_tensors(inputs))
            info.transformed_ops[op] = twin
            info.transformed_ts.update(zip(op.outputs, outputs, strict=False))
            return *graph._get_op_handles([twin]), graph._get_tensor_handles(outputs)

        def map_input(handler: Callable[..., Any], handle: Any) -> object:
            [tensor] = source._get_tensors([handle])
            info.transformed_ts[tensor] = handler(info, tensor)
            return graph._get_tensor_handles([info.transformed_ts[tensor]])[0]

        def map_control_input(handle: int) -> object:
            op = self.transform_control_input_handler(info, *source._get_ops([handle]))
            return op and graph._get_op_handles([op])[0]

        encoded, replaced = call(
            "copy_view",
            *(source._model, info.sgv._encode()),
            *(graph._model, graph._handle, info.scope_, info.scope),
            source._get_tensor_handles(replacements.keys()),
            graph._get_tensor_handles(replacements.values()),
            copy_op,
            lambda handle: map_input(self.transform_external_input_handler, handle),
            lambda handle: map_input(self.transform_external_hidden_input_handler, handle),
            map_control_input,
        )
        for tensor in source._get_tensors(replaced):
            info.transformed_ts.setdefault(tensor, replacements[tensor])
        view = SubGraphView()
        view._graph = graph if info.transformed_ops else None
        return view._assign(encoded)


def copy(
    sgv: Any,
    dst_graph: Graph | None = None,
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> tuple[SubGraphView, TransformerInfo]:
    """Copies a subgraph, by default within its graph. Its inputs become placeholders."""
    view = make_view(sgv)
    graph = view._home if dst_graph is None else dst_graph
    return Transformer()(view, graph, dst_scope, src_scope, reuse_dst_scope)


def _copy_replacing(
    view: SubGraphView, replacements: Mapping[Tensor, Tensor], graph: Graph, *naming: Any
) -> tuple[SubGraphView, TransformerInfo]:
    transformer = Transformer()
    transformer.transform_external_input_handler = keep_t_if_possible_handler
    return transformer._run(view, replacements, graph, *naming)


def copy_with_input_replacements(
    sgv: Any,
    replacement_ts: Mapping[Tensor, Tensor],
    dst_graph: Graph | None = None,
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> tuple[SubGraphView, TransformerInfo]:
    """Copies a subgraph with some of its inputs replaced. The others are kept if they can be."""
    view = make_view(sgv)
    used = {each: replacement_ts[each] for each in view.inputs if each in replacement_ts}
    graph = view._home if dst_graph is None else dst_graph
    return _copy_replacing(view, used, graph, dst_scope, src_scope, reuse_dst_scope)


def graph_replace(
    target_ts: Any,
    replacement_ts: Mapping[Tensor, Tensor],
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> Any:
    """Computes the targets again with some tensors replaced, by copying the ops between.

    Returns the new targets, nested as `target_ts` is. The original ops do not change. Raises
    ValueError if no target depends on a replaced tensor.
    """
    flat: list[Any] = []
    _map_structure(flat.append, target_ts)
    targets, keys = make_list_of_t(flat), make_list_of_t(list(replacement_ts))
    graph = _find_graph(targets, keys)
    ends = map(graph._get_tensor_handles, (keys, targets))
    view = SubGraphView(graph._get_ops(call("dependent_ops", graph._model, *ends)))
    _, info = _copy_replacing(view, replacement_ts, graph, dst_scope, src_scope, reuse_dst_scope)
    return _map_structure(
        lambda each: replacement_ts.get(each, info.transformed(each, lambda same: same)), target_ts
    )
