"""Compiles TensorFlow graphs for a CPU or a Vulkan GPU, and runs them.

module = graft.compile("model.pb", inputs=["x:0"], outputs=["y:0"])
y = module(x)

graft.function builds a graph from NumPy-style code instead, with the ops of this package.
"""

import importlib as _importlib
from types import ModuleType as _ModuleType

from graft import editor, linalg, nn, random, testing
from graft._compile import compile, convert
from graft._device import Device, DeviceArray, devices
from graft._error import Error
from graft._gradients import grad, gradients, value_and_grad
from graft._graph import Graph, get_default_graph
from graft._module import Function, Module, Statistics, load
from graft._operation import Operation
from graft._ops import library as _library
from graft._ops.library import *  # noqa: F403
from graft._port import Port
from graft._tensor import Tensor
from graft._trace.branches import cond, switch_case
from graft._trace.checks import check
from graft._trace.context import control_dependencies, device, name_scope
from graft._trace.function import TracedFunction, function
from graft._trace.loops import map_fn, scan, while_loop
from graft._trace.spec import TensorSpec
from graft._trace.tensor_array import TensorArray
from graft._trace.trace import Trace
from graft._trace.variables import Variable

__version__ = "0.1.0"

__all__ = [
    "Device",
    "DeviceArray",
    "Error",
    "Function",
    "Graph",
    "Module",
    "Operation",
    "Port",
    "Statistics",
    "Tensor",
    "TensorArray",
    "TensorSpec",
    "Trace",
    "TracedFunction",
    "Variable",
    "check",
    "compile",
    "cond",
    "control_dependencies",
    "convert",
    "device",
    "devices",
    "editor",
    "function",
    "get_default_graph",
    "grad",
    "gradients",
    "linalg",
    "load",
    "map_fn",
    "name_scope",
    "nn",
    "random",
    "scan",
    "switch_case",
    "testing",
    "value_and_grad",
    "while_loop",
]
__all__ += _library.__all__


def __getattr__(name: str) -> _ModuleType:
    """Imports these on first use, since they load libraries that nothing else needs."""
    if name in ("beam", "records"):
        return _importlib.import_module(f"graft.{name}")
    raise AttributeError(f"module 'graft' has no attribute '{name}'")
