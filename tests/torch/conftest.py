import os

import mscred
import pytest
import torch


@pytest.fixture(params=mscred.BACKENDS)
def backend(request: pytest.FixtureRequest) -> str:
    if request.param not in mscred.available_backends():
        fail_or_skip = pytest.fail if os.environ.get("MSCRED_REQUIRE_GPU") == "1" else pytest.skip
        fail_or_skip(f"{request.param} is not available on this machine")
    return request.param


@pytest.fixture
def device(backend: str) -> str:
    return backend.split("-")[0]


@pytest.fixture(autouse=True)
def set_seed() -> None:
    torch.manual_seed(0)
