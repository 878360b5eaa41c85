"""GraphDef objects, with or without TensorFlow."""

import importlib
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class SerializedGraphDef:
    """Stands in for a GraphDef where TensorFlow is not installed."""

    contents: bytes

    def SerializeToString(self) -> bytes:
        return self.contents

    def __repr__(self) -> str:
        return f"<GraphDef of {len(self.contents)} bytes>"


def make_graph_def(contents: bytes) -> Any:
    try:
        schema = importlib.import_module("tensorflow.core.framework.graph_pb2")
    except ImportError:
        return SerializedGraphDef(contents)
    return schema.GraphDef.FromString(contents)
