# ruff: noqa: F821 (lit defines `config`)
import os

import lit.formats

config.name = "Graft"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".pbtxt", ".test"]
config.excludes = ["Inputs", "EndToEnd", "Python", "Runtime"]
config.test_source_root = os.path.dirname(__file__)
config.environment["GRAFT_CACHE_DIR"] = ""
config.environment["PATH"] = os.pathsep.join(
    [config.graft_tools, config.llvm_tools, os.environ["PATH"]]
)
