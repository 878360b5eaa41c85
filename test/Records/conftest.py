import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["", "GZIP", "ZLIB"], ids=["plain", "gzip", "zlib"])
def compression(request):
    """As TensorFlow names it."""
    return request.param
