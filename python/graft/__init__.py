"""Compiles TensorFlow graphs for a CPU or a Vulkan GPU, and runs them.

module = graft.compile("model.pb", inputs=["x:0"], outputs=["y:0"])
y = module(x)
"""

from graft._compile import compile
from graft._error import Error
from graft._graph import Graph, get_default_graph
from graft._module import Function, Module, Statistics, load
from graft._operation import Operation
from graft._port import Port
from graft._tensor import Tensor

__all__ = [
    "Error",
    "Function",
    "Graph",
    "Module",
    "Operation",
    "Port",
    "Statistics",
    "Tensor",
    "compile",
    "get_default_graph",
    "load",
]
