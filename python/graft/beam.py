"""Runs modules in Apache Beam's pipelines. It needs `pip install 'graft-compiler[beam]'`.

examples | RunInference(graft.beam.ModelHandler("model.graft"))
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graft._error import Error
from graft._module import Function, Module, load
from graft._port import convert, view
from graft.records import Feature, parse
from graft.records._features import describe_feed

try:
    from apache_beam.io.filesystem import CompressionTypes
    from apache_beam.io.filesystems import FileSystems
    from apache_beam.ml.inference import base
except ModuleNotFoundError as error:
    error.add_note("graft.beam needs Apache Beam: pip install 'graft-compiler[beam]'")
    raise

__all__ = ["ModelHandler"]


class ModelHandler(base.ModelHandler[Any, base.PredictionResult, Function]):  # type: ignore[misc]
    """Lets RunInference call a module on batches of a PCollection's elements.

    An element is a serialized Example, a mapping from inputs' names to one record's values, or for
    a single input those values alone. Each result's `inference` is that record's row of the only
    output, or a dict of rows by output name. RunInference's `inference_args` are inputs that all
    batches share.

    Args:
        module: A module, which travels with the pipeline, or a path that the workers can read
            through Beam's file systems.
        function: The function to call, if the module has several.
        features: How to parse Examples. By default, as the function's `features` says.
        threads, device: As for graft.load, on each worker.
        min_batch_size, max_batch_size, max_batch_duration_secs: Bounds for Beam's batches.
    """

    def __init__(
        self,
        module: Module | str | os.PathLike[str],
        *,
        function: str | None = None,
        features: Mapping[str, Feature] | None = None,
        threads: int | None = None,
        device: int | None = None,
        min_batch_size: int | None = None,
        max_batch_size: int | None = None,
        max_batch_duration_secs: int | None = None,
    ) -> None:
        super().__init__(
            min_batch_size=min_batch_size,
            max_batch_size=max_batch_size,
            max_batch_duration_secs=max_batch_duration_secs,
        )
        self._source: bytes | str
        if isinstance(module, Module):
            _choose_function(module, function)
            self._source = bytes(memoryview(module._native))
        else:
            self._source = os.fspath(module)
        self._function = function
        self._features = None if features is None else dict(features)
        self._threads = threads
        self._device = device

    def load_model(self) -> Function:
        source = self._source
        if isinstance(source, str) and FileSystems.get_scheme(source):
            with FileSystems.open(source, compression_type=CompressionTypes.UNCOMPRESSED) as file:
                source = file.read()
        module = load(source, threads=self._threads, device=self._device)
        return _choose_function(module, self._function)

    def update_model_path(self, model_path: str | None = None) -> None:
        self._source = model_path or self._source

    def validate_inference_args(self, inference_args: dict[str, Any] | None) -> None:
        """Any are allowed. The call checks them."""

    def get_metrics_namespace(self) -> str:
        return "BeamML_Graft"

    def get_num_bytes(self, batch: Sequence[Any]) -> int:
        return sum(map(_count_bytes, batch))

    def run_inference(
        self,
        batch: Sequence[Any],
        model: Function,
        inference_args: dict[str, Any] | None = None,
    ) -> Iterable[base.PredictionResult]:
        if not batch:
            return []
        shared = inference_args or {}
        given = [model._native.find_input(name) for name in shared]
        features = self._features
        if features is None and isinstance(batch[0], bytes):
            features, fixed = describe_feed(model._native.handle(), given)
        else:
            fixed = _find_batch_size(model, given)

        results: list[base.PredictionResult] = []
        size = fixed or len(batch)
        for start in range(0, len(batch), size):
            elements = list(batch[start : start + size])
            # A function of a fixed batch size gets the last element again and again.
            padded = elements + elements[-1:] * (size - len(elements))
            if features and isinstance(batch[0], bytes):
                inputs = parse(padded, features).flatten()
            else:
                inputs = _stack(model, given, padded)
            rows = _split(model, model(**inputs, **shared), size, is_single=fixed == 1)
            results += map(base.PredictionResult, elements, rows)
        return results


def _choose_function(module: Module, name: str | None) -> Function:
    if name is None and len(module.functions) == 1:
        return module._function()
    if name is None or name not in module.functions:
        raise Error(f"the module has {list(module.functions)}; choose one with function=")
    return module.functions[name]


def _count_bytes(element: object) -> int:
    if isinstance(element, Mapping):
        return sum(map(_count_bytes, element.values()))
    return len(element) if isinstance(element, bytes) else view(element).nbytes


def _find_batch_size(function: Function, given: list[int]) -> int | None:
    declared = (port.shape[:1] for index, port in enumerate(function.inputs) if index not in given)
    return next((shape[0] for shape in declared if shape), None)


def _stack(function: Function, given: list[int], elements: list[Any]) -> dict[str, NDArray[Any]]:
    if not isinstance(elements[0], Mapping):
        names = [port.name for index, port in enumerate(function.inputs) if index not in given]
        if len(names) != 1:
            raise Error(f"each element must be a serialized Example, or a mapping with {names}")
        elements = [{names[0]: element} for element in elements]
    inputs = {}
    for name in elements[0]:
        port = function.inputs[function._native.find_input(name)]
        if not all(name in element for element in elements):
            raise Error(f"input '{name}' is missing from an element")
        rows = [convert(port, element[name]) for element in elements]
        if len(shapes := {row.shape for row in rows}) > 1:
            raise Error(
                f"input '{name}' has the shapes {sorted(shapes)} in one batch; "
                "pad the elements, or set max_batch_size=1"
            )
        inputs[name] = np.stack(rows)
    return inputs


def _split(function: Function, result: Any, size: int, is_single: bool) -> list[Any]:
    """Returns each record's inference."""
    arrays = result if isinstance(result, tuple) else (result,)
    outputs = {}
    for port, array in zip(function.outputs, arrays, strict=True):
        # What a function of one record gives is that record's, axis or no axis.
        rows = array[np.newaxis] if is_single and port.shape[:1] != (1,) else array
        if rows.shape[:1] != (size,):
            raise Error(
                f"output '{port.name}' has the shape {array.shape}, "
                f"but needs a row for each of {size} records"
            )
        outputs[port.name.removesuffix(":0")] = rows
    if len(arrays) == 1:
        return list(*outputs.values())
    return [{name: rows[index] for name, rows in outputs.items()} for index in range(size)]
