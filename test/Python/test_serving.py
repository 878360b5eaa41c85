"""A module in a long-lived process: threads, forks, and very many calls."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from small_models import FORMAT_1, PAGERANK, run_python

import graft


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serving")
    for target in ("cpu", "vulkan"):
        graft.compile(FORMAT_1 / "program.mlir", target=target).save(folder / target)
    return folder


@pytest.mark.parametrize("target", ["cpu", "vulkan"])
def test_threads_keep_their_own_results_and_errors(files, target):
    functions = graft.load(files / target, threads=2).functions

    def serve(n):
        x = np.full((n * 100, 3), n, np.float32)
        assert (functions["dense"](x)[0] == n * np.array([3, 1, 1, 5, 7, 5])).all()
        with pytest.raises(graft.Error, match=rf"\b{n + 100}\b"):
            functions["pick"]([1, 2], [n + 100])
        return functions["record"]([1]).item()

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(serve, range(200))) == [n + 1.5 for n in range(200)]


@pytest.mark.parametrize(
    "work",
    [
        "cpu([[1]], 1)",
        "cpu([[1]], -1)",
        "cpu([[1] * 1000] * 1000, 1)",
        "vulkan([[1]], 1)",
        "vulkan([[1]], -1)",
        "graft.compile(path)",
        "list(graft.records.read(records))",
    ],
)
def test_python_exits_while_a_daemon_thread_is_at_work(work, tmp_path):
    # With a tolerance of -1, the loop never ends.
    program = f"""
        import sys, threading, time, graft, graft.records
        path, records = sys.argv[1:]
        cpu, vulkan = graft.compile(path), graft.compile(path, target="vulkan")
        open(records, "w").close()
        def serve():
            while True:
                {work}
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        time.sleep(0.3)
        print(thread.is_alive())
        """
    assert run_python(program, PAGERANK, tmp_path / "records") == "True\n"


def test_children_forked_during_calls_can_call(files):
    printed = run_python(
        """
        import os, signal, sys, threading, graft, numpy as np
        functions = graft.load(sys.argv[1], threads=2).functions
        x = np.ones((30_000, 3), np.float32)

        def works():
            functions["record"]([])
            return (functions["dense"](x)[0] == [3, 1, 1, 5, 7, 5]).all()

        def keep_calling():
            while not done.is_set():
                works()

        done = threading.Event()
        threading.Thread(target=keep_calling).start()
        statuses = []
        for _ in range(20):
            if (child := os.fork()) == 0:
                signal.alarm(60)
                os._exit(0 if works() else 1)
            statuses.append(os.waitpid(child, 0)[1])
        done.set()
        print(set(statuses))
        """,
        files / "cpu",
    )
    assert printed == "{0}\n"


# A call on a software device takes a hundred times as long.
@pytest.mark.parametrize(("target", "calls"), [("cpu", 100_000), ("vulkan", 2_500)])
def test_calls_leak_nothing(files, target, calls):
    printed = run_python(
        """
        import ctypes, gc, os, sys, graft, numpy as np

        class Heap(ctypes.Structure):
            _fields_ = [("words", ctypes.c_size_t * 10)]

        mallinfo = ctypes.CDLL(None).mallinfo2
        mallinfo.restype = Heap
        functions = graft.load(sys.argv[1]).functions
        x = np.ones((3, 2), np.float32)
        calls = [
            ("grow", x[0], 20),
            ("lists", x, [2, 0, 1], [2, 1]),
            ("pick", x[:, 0], [0, 1]),
            ("record", []),
            ("dense", [[1, 2, 3]]),
            # These fail: in a kernel, in a list, in an assertion, and twice on their inputs.
            ("pick", x[0], [9]),
            ("lists", x, [2, 0, 1], [5]),
            ("record", [-1]),
            ("dense", x),
            ("dense", "text"),
        ]

        def measure(count):
            failures = 0
            for name, *inputs in calls * (count // len(calls)):
                try:
                    functions[name](*inputs)
                except graft.Error:
                    failures += 1
            assert failures == count // 2
            gc.collect()
            words = mallinfo().words
            mapped, in_use = words[4], words[7]
            return np.array([mapped + in_use, sys.getallocatedblocks(), len(os.listdir("/dev/fd"))])

        before = measure(500)
        print(*measure(int(sys.argv[2])) - before, sys.getrefcount(x))
        """,
        files / target,
        calls,
        # Memory that a thread keeps for reuse would count as in use.
        GLIBC_TUNABLES="glibc.malloc.tcache_count=0",
    )
    heap_bytes, objects, descriptors, references = map(int, printed.split())
    # One block of the smallest size, lost by one of the ten kinds of call, would exceed these.
    assert heap_bytes < 32 * 250
    assert objects < 100
    assert descriptors == 0
    assert references < 100
