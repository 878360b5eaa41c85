"""Compiles TensorFlow graphs for a CPU or a Vulkan GPU, and runs them.

module = graft.compile("model.pb", inputs=["x:0"], outputs=["y:0"])
y = module(x)
"""

from graft._compile import compile
from graft._error import Error
from graft._module import Function, Module, Statistics, load
from graft._port import Port

__all__ = ["Error", "Function", "Module", "Port", "Statistics", "compile", "load"]
