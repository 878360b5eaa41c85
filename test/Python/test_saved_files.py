"""Files as people save them give the clean file's result, or a message that names the cause."""

import subprocess

import numpy as np
import pytest
import tensorflow as tf
from small_models import INPUTS, ROOT

import graft

X = np.arange(6, dtype=np.float32).reshape(2, 3)
SAVERS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "no-last-newline": lambda text: text.rstrip().encode(),
}


def run(tool, *arguments):
    return subprocess.check_output([ROOT / "build/bin" / tool, *arguments], text=True)


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "Mes modèles (copie 2)"
    path.mkdir()
    return path


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("name", ["été 1.pbtxt", "really text.pb", "été 1.mlir"])
def test_text(folder, name, saver):
    clean = INPUTS / "scale.pbtxt"
    is_mlir = name.endswith(".mlir")
    text = run("graft-compile", clean, "--emit=nodes") if is_mlir else clean.read_text()
    path = folder / name
    path.write_bytes(SAVERS[saver](("// é\n" if is_mlir else "# é\n") + text))
    assert run("graft-compile", path, "--emit=tg") == run("graft-compile", clean, "--emit=tg")
    export = ["graft-translate", "--export-graphdef", "--text"]
    assert run(*export, path) == run(*export, clean)
    if is_mlir:
        assert run("graft-opt", path).strip() == text.strip()


def test_a_text_graph_with_carriage_returns_alone(folder):
    clean, path = INPUTS / "scale.pbtxt", folder / "scale.pbtxt"
    path.write_bytes(("# A comment\n" + clean.read_text()).replace("\n", "\r").encode())
    assert run("graft-compile", path, "--emit=tg") == run("graft-compile", clean, "--emit=tg")


@pytest.mark.parametrize(("stray", "code"), [("\0", "0x00"), ("\x1b[0m", "0x1b")])
def test_a_text_graph_with_a_control_character(folder, stray, code):
    path = folder / "scale.pbtxt"
    path.write_text(f"\n\n{stray}" + (INPUTS / "scale.pbtxt").read_text())
    with pytest.raises(graft.Error, match=rf"scale\.pbtxt:3: .* control character {code}"):
        graft.compile(path)


def save_doubler(path):
    module = tf.Module()
    module.factor = tf.Variable(2.0)
    scale = tf.function(lambda x: x * module.factor)
    tf.saved_model.save(module, path, scale.get_concrete_function(tf.TensorSpec([None, 3])))


def test_a_saved_model_by_any_name(folder, monkeypatch):
    model = folder / "modèle v2.pb"
    save_doubler(model)
    monkeypatch.chdir(model)
    for path in [model, f"{model}/", model / "saved_model.pb", "saved_model.pb", "."]:
        np.testing.assert_array_equal(graft.compile(path)(X), 2 * X)

    renamed = (model / "saved_model.pb").rename(model / "frozen graph.pb")
    np.testing.assert_array_equal(graft.compile(renamed)(X), 2 * X)
    with pytest.raises(graft.Error, match=r"variables\.index: cannot read the checkpoint's index"):
        graft.compile(renamed.rename(folder / "alone.pb"))


@pytest.mark.parametrize("name", ["saved_model.pb", "variables.index", "variables.data*"])
def test_a_git_lfs_pointer(folder, name):
    save_doubler(folder)
    (path,) = folder.rglob(name)
    path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
    for read, source in [(graft.compile, folder), (graft.load, path)]:
        with pytest.raises(graft.Error, match=rf"{path.name}.* LFS pointer.*; run git lfs pull"):
            read(source)


def test_bytes_are_not_taken_for_a_path():
    with pytest.raises(TypeError, match=r"not bytes; graft\.Graph\.load"):
        graft.compile((INPUTS / "scale.pbtxt").read_bytes())


@pytest.mark.parametrize("saver", SAVERS)
def test_an_edited_list_of_checkpoints(folder, saver):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        step = tf.Variable(0.0)
        tf.identity(step, "y")
        checkpoints = tf.compat.v1.train.Saver()
        for number in (1, 2):
            session.run(step.assign(number))
            checkpoints.save(session, str(folder / "modèle"), global_step=number)
    (folder / "checkpoint").write_bytes(SAVERS[saver]('model_checkpoint_path: "modèle-1"\n'))
    assert graft.compile(folder, outputs="y")() == 1


def test_paths_reach_every_tool(folder, scale):
    module, x, y = folder / "échelle 1.graft", folder / "entrée 1.npy", folder / "sortie 1.npy"
    run("graft-compile", INPUTS / "scale.pbtxt", "--outputs=scaled", "-o", module)
    np.save(x, X)
    run("graft-run", module, "--input", x, "--input=2", "--output", y)
    np.testing.assert_array_equal(np.load(y), 2 * X)
    scale.save(module)
    np.testing.assert_array_equal(graft.load(module)(X, 3)[0], 3 * X)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(folder, scale, scale_file, save):
    path = folder / "inputs.npz"
    save(path, x=np.asfortranarray(X), factor=np.float32(2))
    with np.load(path) as archive:
        np.testing.assert_array_equal(scale(**archive)[0], 2 * X)
    command = [ROOT / "build/bin/graft-run", scale_file, "--input", path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "it is a .npz archive; save the array alone, with numpy.save" in done.stderr


@pytest.mark.parametrize(
    "x",
    [
        np.broadcast_to(X[0], (4, 3)),
        np.lib.stride_tricks.sliding_window_view(X.ravel(), 3),
        np.rec.fromarrays([X, X.astype(np.int8)], names="a,b").a,
        np.asfortranarray(X.astype(">f4"))[::-1, ::-1],
    ],
    ids=["broadcast", "overlapping", "field", "all-at-once"],
)
def test_views(scale, x):
    np.testing.assert_array_equal(scale(x, 2)[0], 2 * x)
