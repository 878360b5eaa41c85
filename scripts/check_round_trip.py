"""Checks that GraphDefs come back from import and export equal as protobufs.

Takes files, and folders to search for .pb, .pbtxt and .meta files. Each graph of a SavedModel or a
MetaGraph counts as a GraphDef. TensorFlow's own schema does the comparing.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from google.protobuf import text_format
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

TRANSLATE = Path(__file__).resolve().parent.parent / "build/bin/graft-translate"


def find_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    suffixes = {".pb", ".pbtxt", ".meta"}
    others = {"fingerprint", "keras_metadata"}
    return sorted(
        file for file in path.rglob("*") if file.suffix in suffixes and file.stem not in others
    )


def read_graphs(file: Path) -> Iterator[tuple[GraphDef, bytes]]:
    """Each graph in the file, and the bytes to import it from."""
    content = file.read_bytes()
    if file.stem == "saved_model":
        message = SavedModel()
    else:
        message = MetaGraphDef() if file.suffix == ".meta" else GraphDef()
    if file.suffix == ".pbtxt":
        text_format.Parse(content.decode("utf-8-sig"), message)
    else:
        message.ParseFromString(content)
    if isinstance(message, GraphDef):
        yield message, content
        return
    for meta_graph in message.meta_graphs if isinstance(message, SavedModel) else [message]:
        yield meta_graph.graph_def, meta_graph.graph_def.SerializeToString()


def translate(flag: str, content: bytes) -> bytes:
    command = [str(TRANSLATE), flag]
    return subprocess.run(command, input=content, capture_output=True, check=True).stdout


def canonical(graph: GraphDef) -> bytes:
    """Unlike ==, these bytes tell -0 from 0, and take a NaN to equal itself."""
    return bytes(graph.SerializeToString(deterministic=True))


def find_fault(file: Path) -> str | None:
    for graph, content in read_graphs(file):
        try:
            exported = translate("--export-graphdef", translate("--import-graphdef", content))
        except subprocess.CalledProcessError as error:
            return str(error.stderr.decode(errors="replace").strip())
        if canonical(GraphDef.FromString(exported)) != canonical(graph):
            return "the exported graph differs"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    files = [file for path in parser.parse_args().paths for file in find_files(path)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        faults = list(pool.map(find_fault, files))
    for file, fault in zip(files, faults, strict=True):
        if fault:
            print(f"{file}: {fault}")
    print(f"{faults.count(None)} of {len(files)} files come back equal")
    return 0 if files and not any(faults) else 1


if __name__ == "__main__":
    sys.exit(main())
