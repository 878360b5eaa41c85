"""Every test runs under Vulkan's validation layer, and without the user's pipeline cache."""

import os

import pytest

os.environ |= {
    "GRAFT_CACHE_DIR": "",
    # TensorFlow's default depends on the processor, and only oneDNN has every convolution.
    "TF_ENABLE_ONEDNN_OPTS": "1",
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
    "VK_LAYER_DISABLES": "VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT",
}


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on the tests' names, and encoders need not give the same bytes twice."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.passed and "Validation Error" in report.capstdout:
        report.outcome = "failed"
        report.longrepr = "Vulkan's validation layer objects; see the captured output."
    return report
