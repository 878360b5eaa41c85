"""Modules travel to other processes."""

import copy
import pickle

import pytest
from small_models import PAGERANK, run_python

import graft


@pytest.mark.parametrize("fixture", ["scale_file", "vulkan_scale_file"])
def test_a_pickle_runs_in_another_process_without_the_file(fixture, request, tmp_path):
    original = tmp_path / "m.graft"
    original.write_bytes(request.getfixturevalue(fixture).read_bytes())
    (tmp_path / "pickle").write_bytes(pickle.dumps(graft.load(original, threads=3)))
    original.unlink()
    printed = run_python(
        """
        import pickle, sys
        module = pickle.load(open(sys.argv[1], "rb"))
        print(module([[1, 2, 3]], 2)[1], module.threads)
        print("libgraft_compiler" in open("/proc/self/maps").read())
        """,
        tmp_path / "pickle",
    )
    assert printed == "[2. 4. 6.] 3\nFalse\n"


def test_the_default_thread_count_is_the_receiver_s(scale, monkeypatch):
    pickled = pickle.dumps(scale)
    monkeypatch.setenv("GRAFT_NUM_THREADS", "5")
    assert pickle.loads(pickled).threads == 5


def test_a_function_and_a_report_are_copied_too():
    module = graft.compile(PAGERANK, report=True)
    assert copy.deepcopy(module).report == module.report != ""
    [function] = module.functions.values()
    assert pickle.loads(pickle.dumps(function))([[0, 1], [1, 0]], 1e-3)[0].tolist() == [[0.5, 0.5]]
