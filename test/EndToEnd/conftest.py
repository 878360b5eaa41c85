from pathlib import Path

import pytest
from oracle import Program


@pytest.fixture(params=["cpu", "vulkan"])
def target(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["functions", "frames"])
def frames(request):
    """Whether control flow and lists are in TensorFlow 1's form."""
    return request.param


@pytest.fixture
def build(target, tmp_path, capfd):
    """Compiles TensorFlow functions for each target.

    A Vulkan test must dispatch a kernel, under a validation layer that has nothing to say.
    """
    programs = []

    def build(function, *specs, **options):
        programs.append(Program(function, specs, tmp_path, target=target, **options))
        return programs[-1]

    yield build
    if target == "vulkan" and programs:
        assert sum(program.dispatches for program in programs) > 0
        assert "libVkLayer_khronos_validation" in Path("/proc/self/maps").read_text()
        programs.clear()
        printed = "".join(capfd.readouterr())
        assert "Validation" not in printed, printed
