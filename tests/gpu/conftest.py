"""Tests on a real GPU, run by `tools/dev gpu`. They fail, and never skip, where there is none."""

import pytest
import torch


@pytest.fixture(autouse=True)
def _gpu():
    if not torch.cuda.is_available():
        pytest.exit("PyTorch finds no CUDA GPU", returncode=1)
    torch.manual_seed(0)
    yield
    torch.cuda.synchronize()  # a kernel's fault belongs to the test that launched it
