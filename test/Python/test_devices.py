"""Choosing a device, and leaving results on it."""

import numpy as np
import pytest
from small_models import MOCK_GPU, compile_identity, run_python

import graft

X = np.arange(3000, dtype=np.float32).reshape(-1, 3)


def test_a_discrete_gpu_is_the_default_and_any_device_can_be_chosen(vulkan_scale_file):
    program = """
        import sys, graft
        [default] = [device for device in graft.devices() if device.is_default]
        print(default.kind, graft.load(sys.argv[1]).device_name == default.name)
        for device in graft.devices():
            if device.is_usable:
                module = graft.load(sys.argv[1], device=device)
                print(module.device_name == device.name, device.kind, module([[1, 2, 3]], 2)[1])"""
    first, *rest = run_python(program, vulkan_scale_file, VK_ADD_DRIVER_FILES=MOCK_GPU).splitlines()
    assert first == "discrete True"
    assert {"True discrete [2. 4. 6.]", "True software [2. 4. 6.]"} <= set(rest)


def test_there_are_no_devices_without_a_driver():
    no_driver = {"VK_DRIVER_FILES": "absent.json", "VK_ICD_FILENAMES": "absent.json"}
    assert run_python("import graft; print(graft.devices())", **no_driver) == "()\n"


def test_results_stay_on_the_device(vulkan_scale_file):
    module = graft.load(vulkan_scale_file)
    doubled, _ = module.keep_on_device(X, 2)
    assert repr(doubled) == "<graft.DeviceArray float32[1000, 3]>"
    sixfold, total = module.keep_on_device(factor=3, x=doubled)
    assert module.statistics.uploaded_bytes + module.statistics.downloaded_bytes < 100
    del module
    np.testing.assert_array_equal(doubled.numpy(), 2 * X, strict=True)
    np.testing.assert_array_equal(sixfold, 6 * X, strict=True)
    np.testing.assert_array_equal(total, 6 * X.sum(0), strict=True)


@pytest.mark.parametrize("rows", [0, 1, 1000])
def test_kept_results_pass_between_targets(scale, vulkan_scale_file, rows):
    on_device = graft.load(vulkan_scale_file)
    x = X[:rows]
    for module in on_device, scale, on_device:
        x, _ = module.keep_on_device(x, 2)
    np.testing.assert_array_equal(scale(x, 1)[0], 8 * X[:rows], strict=True)


def test_a_kept_result_must_fit_its_input(vulkan_scale_file, tmp_path):
    module = graft.load(vulkan_scale_file)
    scaled, total = module.keep_on_device(X, 2)
    with pytest.raises(graft.Error, match=r"'x:0' has shape \[3\]"):
        module(total, 2)
    with pytest.raises(graft.Error, match=r"float32.*int32"):
        compile_identity(tmp_path, "int32", (None, 3))(scaled)
    with pytest.raises(ValueError, match="without copying"):
        np.asarray(scaled, copy=False)
