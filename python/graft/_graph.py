"""A TensorFlow graph that can be read, added to and edited."""

from __future__ import annotations

import contextlib
import functools
import operator
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

from graft import _picture, _runtime, _scopes
from graft._attributes import encode_attributes
from graft._error import Error
from graft._graph_def import make_graph_def
from graft._module import encode
from graft._native import call
from graft._operation import Operation
from graft._tensor import Tensor
from graft._types import list_sizes, name_dtype

Element: TypeAlias = str | Tensor | Operation
Elements: TypeAlias = Element | Iterable[Element]

_TEXT_AND_MLIR_SUFFIXES = (".pbtxt", ".mlir", ".mlirbc")


class Graph:
    """A graph of TensorFlow's ops, with tf.Graph's names for things. TensorFlow is not needed.

    Each function of its library is a Graph too. One thread at a time may edit a graph and its
    functions.
    """

    __module__ = "graft"

    def __init__(self) -> None:
        self._open(*call("create"))

    def _open(
        self, model: object, handle: int, root: Graph | None = None, name: str | None = None
    ) -> None:
        self._model = model
        self._handle = handle
        self._root = root or self
        self._name = name
        self._ops: dict[int, Operation] = {}
        self._functions: dict[int, Graph] = {}
        self._collections: dict[str, list[Any]] = {}
        #: What tracing keeps about this graph, and the line that added each of its nodes.
        self._context: Any = None
        self._origins: dict[str, tuple[str, int]] = {}

    @classmethod
    def _adopt(cls, *details: Any) -> Graph:
        graph = cls.__new__(cls)
        graph._open(*details)
        return graph

    # Files

    @classmethod
    def load(
        cls,
        model: Any,
        *,
        tags: str | Sequence[str] | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> Graph:
        """Reads a model, with its signatures and its variables' values. Raises graft.Error.

        Args:
            model: A path as for graft.compile, a GraphDef, the bytes of one, or a tf.Graph.
            tags: Those of the SavedModel's graph. By default, "serve".
            checkpoint: Where the variables are saved. By default, beside the model.
        """
        if hasattr(model, "as_graph_def"):
            model = model.as_graph_def()
        if hasattr(model, "SerializeToString"):
            model = model.SerializeToString()
        saved = encode(checkpoint or "")
        if isinstance(model, (bytes, bytearray, memoryview)):
            return cls._adopt(*_call_or_error("parse", bytes(model), saved))
        names = tags.split(",") if isinstance(tags, str) else list(tags or ())
        return cls._adopt(*_call_or_error("load", encode(model), names, saved))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a GraphDef, whole or not at all. Raises graft.Error.

        It is text if `path` ends in .pbtxt. With .mlir or .mlirbc it is Graft's IR, which keeps a
        SavedModel's signatures too. Each keeps the values of variables. As a GraphDef, a graph that
        takes gradients is what graft.convert makes of it.
        """
        suffix = Path(path).suffix.lower()
        contents = self._write(suffix[1:] if suffix in _TEXT_AND_MLIR_SUFFIXES else "pb")
        _runtime.save(encode(path), contents)

    def as_graph_def(self) -> Any:
        """TensorFlow's GraphDef. Without TensorFlow, an object that has only SerializeToString."""
        return make_graph_def(self._write("pb"))

    def copy(self) -> Graph:
        """Another graph with the same ops, functions and signatures, but no collections."""
        self._require_whole()
        return self._adopt(*call("copy", self._model))

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Graph:
        return self.copy()

    def _write(self, form: str) -> bytes:
        self._require_whole()
        written = bytes(_call_or_error("write", self._model, form))
        if form.startswith("pb") and b"GraftGradients" in written:
            # That module builds on this one.
            from graft._gradients import expand_gradients

            if expanded := expand_gradients(self):
                return expanded._write(form)
        return written

    def _require_whole(self) -> None:
        if self._root is not self:
            raise ValueError(f"'{self._name}' is a library function; use the graph that holds it")

    # Pictures

    def to_dot(self, highlight: Iterable[Operation] = (), max_ops: int = _picture.MAX_OPS) -> str:
        """A picture in Graphviz's language, with scopes, loops and calls as boxes.

        Args:
            highlight: Ops of this graph to colour.
            max_ops: Boxes are closed to keep to about this many shapes. With 0, none is.
        """
        ops = self._get_op_handles(highlight)
        return str(call("draw", self._model, self._handle, ops, operator.index(max_ops)))

    def to_svg(self, highlight: Iterable[Operation] = (), max_ops: int = _picture.MAX_OPS) -> str:
        """The picture of `to_dot`, laid out. Raises graft.Error if Graphviz is not installed."""
        return _picture.render_svg(self.to_dot(highlight, max_ops))

    def _repr_svg_(self) -> str | None:
        return _picture.show_in_notebook(self.to_svg)

    # Finding things

    def get_operations(self) -> list[Operation]:
        return self._get_ops(call("ops", self._handle))

    def get_operation_by_name(self, name: str) -> Operation:
        """Raises KeyError if there is none, and ValueError for the name of a tensor."""
        if not isinstance(name, str):
            raise TypeError(f"the name of an op is a string, not {name!r:.60}")
        handle = call("find_op", self._model, self._handle, name)
        if handle is not None:
            return self._get_ops([handle])[0]
        if ":" in name:
            raise ValueError(f"'{name}' names a tensor, not an op")
        raise KeyError(f"the graph has no op '{name}'{call('suggest_names', self._handle, name)}")

    def get_tensor_by_name(self, name: str) -> Tensor:
        """Takes a name such as "dense/Relu:0". Raises KeyError if there is no such tensor."""
        if not isinstance(name, str):
            raise TypeError(f"the name of a tensor is a string, not {name!r:.60}")
        op_name, colon, index = name.rpartition(":")
        if not colon or not index.isdecimal():
            raise ValueError(f"'{name}' is not the name of a tensor, which is like '{name}:0'")
        outputs = self.get_operation_by_name(op_name).outputs
        if int(index) >= len(outputs):
            raise KeyError(f"there is no '{name}': the op has {len(outputs)} output(s)")
        return outputs[int(index)]

    def as_graph_element(self, element: str | Operation | Tensor) -> Operation | Tensor:
        """The op or tensor of this name. An op or tensor of this graph is returned as it is."""
        if isinstance(element, str):
            find = self.get_tensor_by_name if ":" in element else self.get_operation_by_name
            return find(element)
        self._get_op_handles([element.op if isinstance(element, Tensor) else element])
        return element

    # Adding and deleting ops

    def create_op(
        self,
        op_type: str,
        inputs: Iterable[Tensor | Sequence[Tensor]] = (),
        attrs: Mapping[str, object] | None = None,
        name: str | None = None,
        *,
        dtypes: Iterable[Any] | None = None,
        location: tuple[str, int] | None = None,
    ) -> Operation:
        """Adds an op within the current scopes. Raises ValueError if its inputs do not fit it.

        Args:
            op_type: One of TensorFlow's ops, a library function's name, or a custom op.
            inputs: Tensors of this graph. An argument of the op that is a list may be given as one.
            attrs: Python values. Those that the inputs decide, such as T and N, may be left out.
            name: By default `op_type`. It is made unique, unless it ends in a slash.
            dtypes: Those of a custom op's outputs.
            location: The file and line that errors about the op show. By default, the caller's.
        """
        given: list[Any] = list(inputs)
        groups = [each if isinstance(each, (list, tuple)) else [each] for each in given]
        is_grouped = any(isinstance(each, (list, tuple)) for each in given)
        scopes = _scopes.get_scopes(self)
        handle = call(
            "create_op",
            self._model,
            self._handle,
            op_type,
            _scopes.join_name(scopes.name, name or op_type.lstrip("_")),
            self._get_tensor_handles(tensor for group in groups for tensor in group),
            [len(group) for group in groups] if is_grouped else [],
            self._get_op_handles(scopes.control_inputs),
            encode_attributes(op_type, attrs or {}),
            scopes.device,
            None if dtypes is None else [name_dtype(dtype) for dtype in dtypes],
            *(location or _scopes.find_caller()),
        )
        return self._get_ops([handle])[0]

    def delete(self, ops: Operation | Iterable[Operation]) -> None:
        """Deletes ops, and control edges from them. Raises ValueError if others use their data."""
        call(
            "erase", self._model, self._get_op_handles([ops] if isinstance(ops, Operation) else ops)
        )

    def _copy_op(self, op: Operation, inputs: Iterable[Tensor], name: str) -> Operation:
        source, handles = op.graph._model, self._get_tensor_handles(inputs)
        copy = call("copy_op", source, op._handle, self._model, self._handle, handles, name)
        return self._get_ops([copy])[0]

    def inline_calls(self) -> None:
        """Replaces calls, such as a SavedModel's, with their functions' ops, named "call/op".

        A call's own op stays to pass the results on, so signatures still hold.
        """
        call("inline_calls", self._model, self._handle)

    def prune(self, outputs: Elements = ()) -> None:
        """Deletes the ops and functions that `outputs` do not need. An op is kept for its effect.

        By default they are a function's results, the signatures' outputs, or else the tensors that
        nothing consumes.
        """
        call("extract", self._model, self._handle, [], self._name_all(outputs))

    def extract(self, inputs: Elements = (), outputs: Elements = ()) -> Graph:
        """A new graph of what lies between `inputs`, which become placeholders, and `outputs`.

        A name may be of a tensor inside a call, as in "call/op:0". `outputs` is as for `prune`.
        """
        part = self.copy()
        call("extract", part._model, part._handle, self._name_all(inputs), self._name_all(outputs))
        return part

    def _name_all(self, elements: Elements) -> list[str]:
        listed = list_elements(elements)
        for element in listed:
            if not isinstance(element, str):
                self.as_graph_element(element)
        return [name_element(element) for element in listed]

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Makes the edits within one edit: they are checked at the end, and undone if it raises."""
        collections = {name: list(values) for name, values in self._collections.items()}
        call("begin", self._model)
        try:
            try:
                yield
            except BaseException:
                call("roll_back", self._model)
                raise
            call("commit", self._model)
        except BaseException:
            self._collections = collections
            raise

    # Scopes

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Graph]:
        """Makes this the graph of new ops that have no inputs, on this thread."""
        token = _scopes.default_graph.set(self)
        try:
            yield self
        finally:
            _scopes.default_graph.reset(token)

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name` in the current scope, with a suffix such as _1 if an op or a scope has it."""
        joined = _scopes.join_name(self.get_name_scope(), name)
        return str(call("unique_name", self._model, self._handle, joined, bool(mark_as_used)))

    def get_name_scope(self) -> str:
        return _scopes.get_scopes(self).name

    @contextlib.contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        """Puts new ops in a new scope, and yields it. "a/" is that very scope, None the root."""
        if not name:
            scope = ""
        else:
            scope = (
                _scopes.join_name("", name)[:-1] if name.endswith("/") else self.unique_name(name)
            )
        with _scopes.change_scopes(self, name=scope):
            yield scope and f"{scope}/"

    def device(self, name: str | None) -> contextlib.AbstractContextManager[None]:
        """Puts new ops on a device. TensorFlow heeds it; Graft's compiler does not."""
        return _scopes.change_scopes(self, device=name or "")

    def control_dependencies(
        self, control_inputs: Iterable[Operation | Tensor] | None
    ) -> contextlib.AbstractContextManager[None]:
        """Makes new ops wait for these too. None drops those of the enclosing scopes."""
        if control_inputs is None:
            return _scopes.change_scopes(self, control_inputs=())
        ops = [each.op if isinstance(each, Tensor) else each for each in control_inputs]
        self._get_op_handles(ops)
        merged = dict.fromkeys([*_scopes.get_scopes(self).control_inputs, *ops])
        return _scopes.change_scopes(self, control_inputs=tuple(merged))

    # Collections, which are not saved

    def add_to_collection(self, name: str, value: object) -> None:
        self._collections.setdefault(name, []).append(value)

    def get_collection_ref(self, name: str) -> list[Any]:
        values = self._collections.setdefault(name, [])
        values[:] = [value for value in values if not _is_deleted(value)]
        return values

    def get_collection(self, name: str, scope: str | None = None) -> list[Any]:
        """A copy of a collection, or of the values in it whose names start with `scope`."""
        values = self.get_collection_ref(name) if name in self._collections else []
        return [each for each in values if getattr(each, "name", "").startswith(scope or "")]

    def get_all_collection_keys(self) -> list[str]:
        return list(self._collections)

    def clear_collection(self, name: str) -> None:
        self._collections.pop(name, None)

    # The library

    @property
    def name(self) -> str | None:
        """The name of the library function that this is, or None for a whole graph."""
        return self._name

    @property
    def root(self) -> Graph:
        """The graph whose library holds this function. A whole graph is its own root."""
        return self._root

    @property
    def functions(self) -> dict[str, Graph]:
        """The library, by name. An attribute such as a While's "body" is one of these names."""
        return {name: self._get_function(name, op) for name, op in call("functions", self._model)}

    def create_function(self, name: str) -> Graph:
        """Adds an empty function to the library. Its name gets a suffix if that is taken."""
        return self._get_function(
            *call("create_function", self._model, _scopes.join_name("", name))
        )

    def delete_function(self, function: Graph) -> None:
        """Deletes a function of the library. Raises ValueError if an op uses it."""
        if function._root is not self._root:
            raise ValueError(f"the function '{function.name}' is in another graph's library")
        call("erase_function", self._model, function._handle)

    @property
    def arguments(self) -> list[Tensor]:
        """A function's arguments."""
        return self._get_tensors(call("arguments", self._handle))

    def add_argument(
        self, dtype: Any, shape: Iterable[int | None] | None = None, name: str = "input"
    ) -> Tensor:
        """Gives a function one more argument, after its others. Its callers must supply it."""
        tensor_type = [name_dtype(dtype), list_sizes(shape)]
        handle = call("add_argument", self._model, self._handle, name, tensor_type)
        return self._get_tensors([handle])[0]

    @property
    def results(self) -> list[Tensor]:
        """A function's results."""
        return self._get_tensors(call("results", self._handle)[0])

    @property
    def effects(self) -> list[Operation]:
        """The ops of a function that run even if no result needs them."""
        return self._get_ops(call("results", self._handle)[1])

    def set_results(
        self, results: Iterable[Tensor], effects: Iterable[Operation] | None = None
    ) -> None:
        """Sets a function's results, and its effects unless they are None."""
        ops = self._get_op_handles(self.effects if effects is None else effects)
        call("set_results", self._model, self._handle, self._get_tensor_handles(results), ops)

    def __repr__(self) -> str:
        return f"<graft.Graph of the function '{self._name}'>" if self._name else "<graft.Graph>"

    # Between objects and the library's handles

    def _get_function(self, name: str, handle: int) -> Graph:
        functions = self._root._functions
        if handle not in functions:
            functions[handle] = Graph._adopt(self._model, handle, self._root, name)
        return functions[handle]

    def _get_ops(self, handles: Iterable[int]) -> list[Operation]:
        ops, adopt = self._ops, Operation._adopt
        return [ops.get(each) or ops.setdefault(each, adopt(self, each)) for each in handles]

    def _get_tensors(self, handles: Sequence[Sequence[int]]) -> list[Tensor]:
        ops = self._get_ops(op for op, _ in handles)
        return [(op._outputs or op.outputs)[i] for op, (_, i) in zip(ops, handles, strict=True)]

    def _get_op_handles(self, ops: Iterable[Operation]) -> list[int]:
        return [
            op._handle
            if isinstance(op, Operation) and op._graph is self
            else self._refuse(op, Operation)
            for op in ops
        ]

    def _get_tensor_handles(self, tensors: Iterable[Tensor]) -> list[tuple[int, int]]:
        return [
            each._handle
            if isinstance(each, Tensor) and each._op._graph is self
            else self._refuse(each, Tensor)
            for each in tensors
        ]

    def _refuse(self, value: Any, kind: type[Any]) -> NoReturn:
        if not isinstance(value, kind):
            raise TypeError(f"expected a graft.{kind.__name__}, but got {value!r:.80}")
        if value.graph.root is not self._root:
            raise ValueError(f"'{value.name}' belongs to another graph")
        raise ValueError(
            f"'{value.name}' belongs to another graph: {_describe_crossing(value.graph, self)}"
        )


def _describe_crossing(*graphs: Graph) -> str:
    source, target = (f"the function '{each.name}'" if each.name else "the top" for each in graphs)
    return f"no edge leads from {source} to {target}, but for a function's arguments and results"


def list_elements(elements: Elements) -> list[Element]:
    return [elements] if isinstance(elements, (str, Tensor, Operation)) else list(elements)


def name_element(element: Element) -> str:
    """As the compiler's flags do, where "^name" is an op that runs for its effect."""
    if isinstance(element, str):
        return element
    return f"^{element.name}" if isinstance(element, Operation) else element.name


def _is_deleted(value: object) -> bool:
    op = value.op if isinstance(value, Tensor) else value
    return isinstance(op, Operation) and op.is_deleted


def _call_or_error(function: str, *arguments: object) -> Any:
    try:
        return call(function, *arguments)
    except ValueError as error:
        raise Error(str(error)) from None


@functools.cache
def _get_global_graph() -> Graph:
    return Graph()


def get_default_graph() -> Graph:
    """The graph of the innermost `as_default` on this thread, or else one for the whole process."""
    return _scopes.default_graph.get() or _get_global_graph()
