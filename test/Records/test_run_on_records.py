"""graft-run --records."""

import contextlib
import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from record_files import (
    TOOLS,
    compile_graph,
    example,
    find_offsets,
    flip,
    read_with_tensorflow,
    run_tool,
    write,
)

COUNT = 1000
X = np.arange(3 * COUNT, dtype=np.float32).reshape(COUNT, 3)
PAYLOADS = [example(x=row, id=number, unused=b"a") for number, row in enumerate(X)]
OUTPUTS = ["--output=y.npy", "--output=n.npy"]


def run(*arguments, status=0):
    return run_tool("graft-run", *arguments, status=status)


def compile_model(path, batch_size=None):
    return compile_graph(
        lambda x, id, scale: {"y": x * scale, "n": id + 1},
        path,
        x=tf.TensorSpec([batch_size, 3]),
        id=tf.TensorSpec([batch_size], tf.int32),
        scale=tf.TensorSpec([]),
    )


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.graft"
    compile_model(path)
    return [path, "--input=scale=2"]


@pytest.fixture(autouse=True)
def shards(in_scratch_folder):
    write("data-0", PAYLOADS[:600])
    write("data-1", PAYLOADS[600:], "GZIP")


def assert_outputs(rows=slice(None)):
    np.testing.assert_array_equal(np.load("y.npy"), 2 * X[rows], strict=True)
    ids = np.arange(COUNT, dtype=np.int32)[rows]
    np.testing.assert_array_equal(np.load("n.npy"), ids + 1, strict=True)


@pytest.mark.parametrize("batch_size", [1, 64, 5000])
def test_npy_files_have_a_row_for_each_record_in_order(model, batch_size):
    done = run(*model, "--records=data-*", f"--batch-size={batch_size}", "--threads=4", *OUTPUTS)
    assert done.stdout == done.stderr == ""
    assert_outputs()


@pytest.mark.parametrize(("name", "kind"), [("out.tfrecord", ""), ("out.gz", "GZIP")])
def test_tensorflow_reads_the_results_as_examples(model, name, kind):
    run(*model, "--records=data-0", "--records=data-1", f"--output={name}")
    features = {
        "y": tf.io.FixedLenFeature([3], tf.float32),
        "n": tf.io.FixedLenFeature([], tf.int64),
    }
    results = tf.io.parse_example(read_with_tensorflow(name, kind), features)
    np.testing.assert_array_equal(results["y"], 2 * X)
    np.testing.assert_array_equal(results["n"], np.arange(COUNT) + 1)


def test_results_on_standard_output_follow_what_its_file_holds(model):
    with open("all", "wb") as file:
        for shard in ("data-0", "data-1"):
            command = [TOOLS / "graft-run", *model, f"--records={shard}", "--output=/dev/stdout"]
            subprocess.run(command, stdout=file, check=True)
    assert len(read_with_tensorflow("all")) == COUNT


def test_results_do_not_replace_the_module(model):
    done = run(*model, "--records=data-0", f"--output={model[0]}", status=1)
    assert "would replace the records, the module" in done.stderr


def test_no_records_give_empty_outputs(model):
    run(*model, f"--records={write('empty', [])}", *OUTPUTS)
    assert_outputs(slice(0))


def test_a_fixed_batch_size_takes_any_number_of_records():
    compile_model("fixed.graft", 7)
    arguments = ["fixed.graft", "--input=scale=2", "--records=data-*"]
    run(*arguments, *OUTPUTS)
    assert_outputs()
    assert "7 records at a time, not 8" in run(*arguments, "--batch-size=8", status=1).stderr


def test_sequences_are_padded_and_images_decoded():
    def function(tokens, image):
        return {"same": tokens, "light": tf.reduce_max(image, [1, 2, 3])}

    tokens, image = tf.TensorSpec([None, None], tf.int64), tf.TensorSpec([None, 2, 2, 1], tf.uint8)
    compile_graph(function, "m.graft", tokens=tokens, image=image)
    images = [tf.io.encode_png(np.full((2, 2, 1), n, np.uint8)).numpy() for n in range(4)]
    write("data", [example(tokens=[7] * n, image=images[n]) for n in (1, 2, 3)])
    arguments = ["m.graft", "--records=data", "--output=same.npy", "--output=light.npy"]
    run(*arguments)
    assert np.load("same.npy").tolist() == [[7, 0, 0], [7, 7, 0], [7, 7, 7]]
    assert np.load("light.npy").tolist() == [1, 2, 3]
    assert "a .npy file has one shape" in run(*arguments, "--batch-size=2", status=1).stderr

    write("data", [example(misspelt=[7], image=images[0])])
    assert "feature 'tokens': it is missing" in run(*arguments, status=1).stderr


def test_damage_prints_the_results_before_it_and_writes_no_file(model):
    offset = find_offsets(PAYLOADS)[2]
    flip("data-0", offset + 20)
    done = run(*model, "--records=data-*", status=1)
    assert "n:0: int32[2] = [1, 2]" in done.stdout
    assert f"error: 'data-0', record 2 at offset {offset}: " in done.stderr

    Path("y.npy").write_bytes(b"old")
    for outputs in (OUTPUTS, ["--output=out.tfrecord"]):
        run(*model, "--records=data-1", "--records=data-0", *outputs, status=1)
        assert sorted(os.listdir()) == ["data-0", "data-1", "y.npy"]
        assert Path("y.npy").read_bytes() == b"old"

    done = run(*model, "--records=data-*", "--skip-damaged", *OUTPUTS)
    assert "'data-0', record 2 at" in done.stderr and "skipped 1 damaged" in done.stderr
    assert_outputs(np.arange(COUNT) != 2)


def test_a_pipe_is_refused_for_npy_before_any_work(model):
    os.mkfifo("y.npy")
    assert "'y.npy' is a pipe" in run(*model, "--records=data-0", *OUTPUTS, status=1).stderr


def test_a_killed_run_leaves_no_output(model):
    os.mkfifo("pipe")
    command = [TOOLS / "graft-run", *model, "--records=pipe", *OUTPUTS]
    with subprocess.Popen(command) as process, open("pipe", "wb", buffering=0) as pipe:
        # Far more than the pipe and the reader hold, so some results have been written.
        pipe.write(Path("data-0").read_bytes() * 500)
        process.kill()
    assert not list(Path().glob("*.npy"))


def test_a_terminal_shows_progress(model):
    ours, theirs = pty.openpty()
    command = [TOOLS / "graft-run", *model, "--records=data-*", *OUTPUTS]
    shown = b""
    with subprocess.Popen(command, stderr=theirs) as process, open(ours, "rb", 0) as terminal:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how a terminal says that its program has ended
            while text := terminal.read(1000):
                shown += text
    assert process.returncode == 0 and shown.endswith(b"\n")
    steps = re.findall(rb"\r *(\d+)%  (\d+) records", shown)
    assert (steps[0], steps[1][1], steps[-1]) == ((b"0", b"0"), b"256", (b"100", b"1000"))


def test_a_failed_call_names_its_batch():
    spec = tf.TensorSpec([None], tf.int64)
    compile_graph(lambda id: {"y": tf.gather(tf.zeros(650), id)}, "m.graft", id=spec)
    message = run("m.graft", "--records=data-*", "--batch-size=64", status=1).stderr
    assert "in the batch from 'data-1', record 40: " in message and "650" in message


def test_an_output_needs_a_row_for_each_record():
    compile_graph(lambda x: {"total": tf.reduce_sum(x)}, "m.graft", x=tf.TensorSpec([None, 3]))
    message = run("m.graft", "--records=data-0", "--output=y.npy", status=1).stderr
    assert "output 'total:0' is float32[], but needs a row for each of 256 records" in message


@pytest.mark.parametrize(
    ("payload", "message"),
    [
        (example(id=1), "feature 'x': it is missing"),
        (example(id=1, x=[1, 2, 3]), "feature 'x': it holds int64 values, but must hold float"),
        (example(id=2**31, x=X[0]), "feature 'id': its value 2147483648 does not fit in int32"),
    ],
)
def test_a_wrong_feature_is_named_with_its_record(model, payload, message):
    write("bad", [PAYLOADS[0], payload])
    printed = run(*model, "--records=bad", status=1).stderr
    assert f"'bad', record 1 at offset {len(PAYLOADS[0]) + 16}: {message}" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--records=absent-*"], "no file matches 'absent-*'"),
        (["--records=data-0", "data-1"], "put the pattern of --records in quotes"),
        (["--records=data-0", "--batch-size=0"], "--batch-size"),
        (["--batch-size=8"], "need --records"),
        (["--records=data-0", "--max-record-bytes=9"], "is past the limit of 9"),
        (["--records=data-0", "--input=1"], "name each input"),
        (["--records=data-0", "--output=y.npy"], "the function has 2 outputs"),
        (["--records=data-*", "--output=./data-1"], "would replace the records"),
        (["--records=data-0", "--output=y.npy", "--output=y.npy"], "or another output"),
        (["--records=data-0", "--output=y.npy", "--output=no/n.npy"], "cannot write 'no/n.npy'"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(model, arguments, message):
    assert message in run(*model, *arguments, status=1).stderr
    assert sorted(os.listdir()) == ["data-0", "data-1"]


def test_a_scalar_input_must_be_given(model):
    assert "--input=scale:0=VALUE" in run(model[0], "--records=data-0", status=1).stderr
