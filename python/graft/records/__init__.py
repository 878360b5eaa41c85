"""Reads and writes TFRecord files of Examples, without TensorFlow.

features = {"x": records.Fixed("float32", (3,)), "tokens": records.Padded("int32")}
for batch in records.read_batches("train-*", features, batch_size=256):
    y = module(**batch)
"""

from graft.records._batch import Batch, Key, PackedArray, RaggedArray, SparseArray
from graft.records._error import RecordError
from graft.records._examples import (
    decode_example,
    decode_image,
    decode_sequence_example,
    encode_example,
    split_example_list,
)
from graft.records._features import (
    Feature,
    Fixed,
    Image,
    Packed,
    Padded,
    Ragged,
    Sequence,
    Sparse,
    SparseSequence,
)
from graft.records._reading import Reader, Record, find_files, parse, read, read_batches
from graft.records._writing import Writer

__all__ = [
    "Batch",
    "Feature",
    "Fixed",
    "Image",
    "Key",
    "Packed",
    "PackedArray",
    "Padded",
    "Ragged",
    "RaggedArray",
    "Reader",
    "Record",
    "RecordError",
    "Sequence",
    "Sparse",
    "SparseArray",
    "SparseSequence",
    "Writer",
    "decode_example",
    "decode_image",
    "decode_sequence_example",
    "encode_example",
    "find_files",
    "parse",
    "read",
    "read_batches",
    "split_example_list",
]

# Pickles and tracebacks then hold the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
