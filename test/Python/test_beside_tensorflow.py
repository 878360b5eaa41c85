"""TensorFlow carries its own MLIR, LLVM and protobuf, and must not meet Graft's."""

import os
from pathlib import Path

import pytest
from small_models import PAGERANK, run_python

USE_GRAFT = """
flags = sys.getdlopenflags()
sys.setdlopenflags(flags | scope)
import graft
for target in ("cpu", "vulkan"):
    module = graft.compile(sys.argv[1], target=target)
    assert abs(module([[0, 1], [1, 0]], 1e-3)[0] - 0.5).max() < 1e-6
sys.setdlopenflags(flags)
"""

USE_TENSORFLOW = """
import tensorflow as tf
ctypes.CDLL(tf.sysconfig.get_lib() + "/libtensorflow_framework.so.2", scope)
assert tf.function(lambda x: x * x, jit_compile=True)(tf.constant(3.0)) == 9
"""

USE_BOTH = """
function = tf.function(lambda x: tf.tanh(x @ x), input_signature=[tf.TensorSpec([None, None])])
graph = function.get_concrete_function().graph
with open(sys.argv[2], "wb") as file:
    file.write(graph.as_graph_def().SerializeToString())
x = tf.reshape(tf.range(64.0), [8, 8]) / 256
for target in ("cpu", "vulkan"):
    module = graft.compile(sys.argv[2], target=target)
    assert abs(module(x) - function(x).numpy()).max() < 1e-5
    print(target, module.statistics.dispatches > 0)
"""


@pytest.mark.parametrize("scope", [os.RTLD_LOCAL, os.RTLD_GLOBAL], ids=["local", "global"])
@pytest.mark.parametrize("graft_first", [True, False], ids=["graft-first", "tensorflow-first"])
def test_both_work_in_one_process(graft_first: bool, scope: int, tmp_path: Path) -> None:
    steps = [USE_GRAFT, USE_TENSORFLOW] if graft_first else [USE_TENSORFLOW, USE_GRAFT]
    program = "".join([f"import ctypes, sys\nscope = {scope}", *steps, USE_BOTH])
    assert run_python(program, PAGERANK, tmp_path / "graph.pb") == "cpu False\nvulkan True\n"
