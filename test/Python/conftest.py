from pathlib import Path

import pytest
from small_models import compile_scale

import graft


@pytest.fixture(scope="session")
def scale() -> graft.Module:
    return compile_scale()


@pytest.fixture(scope="session")
def scale_file(scale: graft.Module, tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("modules") / "scale.graft"
    scale.save(path)
    return path


@pytest.fixture(scope="session")
def vulkan_scale_file(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("modules") / "scale.graft"
    compile_scale("vulkan").save(path)
    return path
