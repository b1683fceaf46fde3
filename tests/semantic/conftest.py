import pytest

from support import tiny_model


@pytest.fixture
def model(tmp_path):
    return tiny_model.build(tmp_path / "model")
