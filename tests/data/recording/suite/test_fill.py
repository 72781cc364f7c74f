import pytest
import torch
from kernels import fill, safe_fill


@pytest.fixture
def filled():
    x = torch.zeros(64, device="cuda")
    safe_fill[(64,)](x)
    return x


def test_comparisons(filled):
    ones = torch.ones_like(filled)
    torch.testing.assert_close(filled, ones)
    assert torch.allclose(filled, ones)
    assert not torch.equal(filled, -ones)
    assert (filled - ones).abs().max().item() < 1e-6
    assert (filled != ones).sum().item() == 0
    assert filled.sum() > 0
    if not filled.any():
        raise AssertionError


def test_exact_value(filled):
    assert str(filled.sum().item()) == "64.0"


def test_no_kernel():
    assert torch.arange(5, device="cuda").sum().item() == 10


def test_overflow():
    fill[(1 << 20,)](torch.empty(1 << 20, 1 << 13, device="cuda"), 1 << 13)
