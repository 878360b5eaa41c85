"""Checks graft.records and graft-records against the record files that lie beside the repository.

usage: check_records.py SHARED, where SHARED has the folders `records` and `public-records`.
"""

import base64
import collections
import hashlib
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graft import records

TOOL = Path(__file__).resolve().parents[1] / "build/bin/graft-records"
DTYPES = {"bytes": "bytes", "float": "float32", "int64": "int64"}


def expect(actual: object, wanted: object, what: str) -> None:
    if actual != wanted:
        raise AssertionError(f"{what}: {actual!r:.300}, not {wanted!r:.300}")


def read_payloads(path: Path) -> list[bytes]:
    return [record.data for record in records.read(path)]


def check_file(path: Path, stated: dict[str, Any]) -> None:
    payloads, fault = [], None
    try:
        for record in records.read(path):
            payloads.append(record.data)
    except records.RecordError as error:
        fault = (error.file, error.record, error.offset)
    # Graft takes none of the leeway that the file allows.
    bad = stated.get("first_bad") or stated.get("may_reject")
    expect(fault, bad and (str(path), bad["index"], bad["offset"]), "the fault")
    expect(list(map(len, payloads)), stated["lengths"], "the lengths")
    expect(hashlib.sha256(b"".join(payloads)).hexdigest(), stated["sha256"], "the digest")
    counted = subprocess.run([TOOL, "count", path], capture_output=True, text=True)
    expect(counted.stdout, "" if bad else f"{stated['count']}\n", "graft-records count")
    verified = subprocess.run([TOOL, "verify", path], capture_output=True)
    expect(verified.returncode, 1 if bad else 0, "the status of graft-records verify")


def to_array(values: Any, dtype: str) -> NDArray[Any]:
    listed = values if isinstance(values, list) else [values]
    if dtype == "bytes":
        return np.array(list(map(base64.b64decode, listed)), object)
    return np.array(list(map(float, listed)) if dtype == "float32" else listed, dtype)


def check_value(actual: Any, stated: dict[str, Any], what: str) -> None:
    if "indices" in stated:
        for part, array in (actual._asdict() | {"dense": actual.to_dense()}).items():
            check_value(array, stated[part], f"{what}.{part}")
        return
    wanted = to_array(stated["values"], stated["dtype"]).reshape(stated["shape"])
    expect((actual.dtype, actual.shape), (wanted.dtype, wanted.shape), what)
    # As text, a NaN equals itself, and the two zeros differ.
    expect(repr(actual.tolist()), repr(wanted.tolist()), what)


def describe(spec: dict[str, Any], is_list: bool) -> records.Feature:
    dtype, shape = spec["dtype"], tuple(spec.get("shape", ()))
    fill = to_array(spec["default"], dtype) if "default" in spec else None
    if spec["kind"] == "VarLen":
        return records.SparseSequence(dtype) if is_list else records.Sparse(dtype)
    if spec["kind"] == "FixedLen":
        return records.Fixed(dtype, shape, fill)
    if is_list:
        return records.Sequence(dtype, shape, padding=fill, allow_missing=spec["allow_missing"])
    return records.Padded(dtype, shape, padding=fill, allow_missing=True)


def check_parse(folder: Path, case: dict[str, Any]) -> None:
    payloads = [payload for name in case["files"] for payload in read_payloads(folder / name)]
    features = {
        name: describe(spec, is_list=part == "sequence")
        for part in ("features", "context", "sequence")
        for name, spec in case.get(part, {}).items()
    }
    try:
        batch = records.parse([payloads[index] for index in case["records"]], features)
    except records.RecordError:
        if "raises" in case:
            return
        raise
    expect("a result", case.get("raises", "a result"), "the outcome")
    stated = case["result"]
    if "sequence" in case:
        for name, lengths in stated["lengths"].items():
            check_value(batch.lengths[name], lengths, f"the lengths of {name}")
        stated = stated["context"] | stated["sequence"]
    expect(set(batch), set(stated), "the names")
    for name, value in stated.items():
        check_value(batch[name], value, name)


def check_image(folder: Path, case: dict[str, Any]) -> None:
    payload = read_payloads(folder / "images.tfrecord")[case["record"]]
    image = records.Image((None, None, case["channels"]), key="image/encoded")
    [pixels] = records.parse([payload], {"image": image})["image"]
    expect(list(pixels.shape), case["pixels"]["shape"], "the shape")
    error = np.abs(pixels.ravel() - np.array(case["pixels"]["values"])).max()
    expect(max(error, case["tolerance"]), case["tolerance"], "the largest error")


def check_public_file(path: Path, notes: str) -> None:
    """Compares the tool's survey and the parser's counts with a section of SOURCES.md."""
    [count] = re.findall(r"- records: (\d+)", notes)
    survey = subprocess.check_output([TOOL, "features", path], text=True)
    expect(survey.splitlines()[0], f"{count} records", "the count")
    payloads = read_payloads(path)
    if "ExampleListWithContext" in notes:
        payloads = [item for each in payloads for item in records.split_example_list(each)[0]]
    stated = [
        (name, kinds, length, int(seen), "- feature lists" in notes[: notes.index(f"`{name}`")])
        for name, kinds, length, seen in re.findall(
            r"`(\w+)`: ([\w ]+), length ([\w ]+), seen (\d+) times", notes
        )
    ]
    seen_in = collections.Counter(name for p in payloads for name in records.decode_example(p))
    for stem, last in re.findall(r"`(\w+_)1` to `\w+_(\d+)`: float, length 1,", notes):
        names = (f"{stem}{number}" for number in range(1, int(last) + 1))
        stated += [(name, "float", "1", seen_in[name], False) for name in names]
    expect(survey.count("\n  "), len(stated), "the number of features")

    for name, kinds, length, seen, is_list in stated:
        dtype = DTYPES.get(kinds.split()[0], "int64")
        [line] = [line for line in survey.splitlines() if line.startswith(f"  {name}: ")]
        expect(line.split(", ")[:2], [f"  {name}: {kinds}", f"length {length}"], name)
        if is_list:
            steps = records.Sequence(dtype, (int(length),), allow_missing=True)
            expect(records.parse(payloads, {name: steps}).lengths[name].sum(), seen, name)
            continue
        expect(line.split(", ")[-1], f"in {seen}", name)
        values = records.Padded(dtype, allow_missing=True)
        lengths = records.parse(payloads, {name: values}).lengths[name]
        found = np.sort(lengths)[-seen:]
        expect(" to ".join(map(str, sorted({found[0], found[-1]}))), length, name)


def list_checks(shared: Path) -> Iterator[tuple[str, Any, Path, Any]]:
    folder, public = shared / "records", shared / "public-records"
    expected = json.loads((folder / "expected.json").read_text())
    for name, stated in expected["files"].items():
        yield name, check_file, folder / name, stated
    for case in expected["parses"]:
        yield case["name"], check_parse, folder, case
    for case in expected["images"]:
        yield f"image {case['record']}", check_image, folder, case
    sections = (public / "SOURCES.md").read_text().split("\n## ")[1:]
    notes = dict(section.split("\n", 1) for section in sections)
    for path in sorted(public.glob("*.tfrecord*")):
        yield path.name, check_public_file, path, notes[path.name]


def main() -> None:
    checks, failures = list(list_checks(Path(sys.argv[1]))), 0
    for name, check, *arguments in checks:
        try:
            check(*arguments)
        except (AssertionError, records.RecordError) as error:
            print(f"{name}: {error}")
            failures += 1
    print(f"{len(checks) - failures} of {len(checks)} checks of records passed")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
