"""What parsing gives."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Key(NamedTuple):
    """Where a record is."""

    file: str
    #: Of the record's first byte, after decompression.
    offset: int
    #: Counts from 0 in each file.
    record: int


def make_keys(files: Sequence[str], places: NDArray[np.int64]) -> list[Key]:
    return [Key(files[file], offset, record) for file, record, offset in places.tolist()]


class SparseArray(NamedTuple):
    """TensorFlow's SparseTensor."""

    indices: NDArray[np.int64]
    values: NDArray[Any]
    dense_shape: NDArray[np.int64]

    def to_dense(self, padding: Any = None) -> NDArray[Any]:
        """Fills the gaps with `padding`, or else with zeros or empty bytes."""
        dense = np.empty(self.dense_shape, self.values.dtype)
        dense.fill((b"" if dense.dtype == object else 0) if padding is None else padding)
        dense[tuple(self.indices.T)] = self.values
        return dense


class RaggedArray(NamedTuple):
    """Record i has values[row_splits[i]:row_splits[i + 1]]."""

    values: NDArray[Any]
    row_splits: NDArray[np.int64]


class PackedArray(NamedTuple):
    """Several records' values in each row."""

    values: NDArray[Any]
    #: Numbers a row's records from 1. Padding has 0.
    segment_ids: NDArray[np.int32]
    #: Each value's position in its record.
    positions: NDArray[np.int32]
    #: The row that each of the batch's records went to.
    rows: NDArray[np.int64]


class Batch(Mapping[str, Any]):
    """Some records' features, by name. Bytes come in arrays of objects."""

    def __init__(
        self,
        features: dict[str, Any],
        lengths: dict[str, NDArray[np.int64]],
        size: int,
        epoch: int = 0,
        files: Sequence[str] = (),
        places: NDArray[np.int64] | None = None,
    ) -> None:
        self._features = features
        self._files = files
        self._places = places
        #: Each record's steps in a Padded or Sequence feature, or an Image's height and width.
        self.lengths = lengths
        #: The number of records.
        self.size = size
        #: Counts from 0.
        self.epoch = epoch

    @functools.cached_property
    def record_keys(self) -> list[Key]:
        """Where each record came from. Empty for records that were given in memory."""
        return [] if self._places is None else make_keys(self._files, self._places)

    def flatten(self) -> dict[str, NDArray[Any]]:
        """Plain arrays, named as a module's inputs are: a sparse x gives x/indices and so on."""
        arrays = {}
        for name, value in self._features.items():
            if isinstance(value, np.ndarray):
                arrays[name] = value
            else:
                arrays |= {f"{name}/{part}": array for part, array in value._asdict().items()}
        return arrays

    def __getitem__(self, name: str) -> Any:
        return self._features[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._features)

    def __len__(self) -> int:
        return len(self._features)

    def __repr__(self) -> str:
        arrays = (f"{name}: {a.dtype}{list(a.shape)}" for name, a in self.flatten().items())
        return f"<graft.records.Batch of {self.size}: {', '.join(arrays)}>"
