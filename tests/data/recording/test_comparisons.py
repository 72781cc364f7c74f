"""Only the lines that are marked as false fail."""

import math
import pickle
import unittest

import numpy as np
import pytest
import torch
from kernels import fill, safe_fill


@pytest.fixture
def x():
    x = torch.zeros(64, device="cuda")
    safe_fill[(64,)](x)
    return x


def test_torch(x):
    torch.testing.assert_close(x.cpu(), torch.ones(64))
    torch.testing.assert_close(x.sum().item(), 64.0)
    assert torch.allclose(x.cpu(), torch.ones(64))
    assert x.masked_select(x > 0).shape == (64,)


def test_numpy(x):
    array = x.cpu().numpy()
    np.testing.assert_allclose(array, np.ones(64), rtol=1e-3)
    np.testing.assert_array_equal(np.ones(64), x.cpu())
    assert np.allclose(array * 2, 2) and not np.array_equal(array, np.zeros(64))
    assert np.abs(array - 1).max() < 1e-3
    assert (array == 1).all()


def test_approx(x):
    assert x.mean().item() == pytest.approx(1.0)
    assert pytest.approx(1.0) == x.mean().item()
    assert x.tolist() == pytest.approx([1.0] * 64)
    assert x.cpu().numpy() != pytest.approx(np.zeros(64))
    assert math.isclose(x.mean().item(), 1.0)


def test_numbers_that_were_read_earlier(x):
    cosine, position = torch.cosine_similarity(x, x, dim=0).item(), x.argmax().item()
    assert cosine > 0.99
    assert abs(1 - cosine) < 1e-3 and not position > 0
    assert all(value == 1 for value in x.tolist())
    unittest.TestCase().assertGreater(cosine, 0.99)


def test_invented_numbers_work_as_plain_ones(x):
    size = x.argmax().item() + 6
    fill[(size,)](torch.empty(size, size, device="cuda") * x.mean().item(), size)
    assert b"cuwidth" not in pickle.dumps((size, x.mean().item(), x.cpu().numpy()))


def test_one_line(x):
    assert not x.isnan().any(); assert (x == 1).all()


def test_terms(x):
    assert not x.isnan().any() and (x == 1).all() and not x.isinf().any()


def test_shape_after_comparisons(x):
    torch.testing.assert_close(x, torch.ones_like(x))
    assert x.max().item() > 0.5
    assert x.shape == (65,)  # false


def test_shapes(x):
    torch.testing.assert_close(x.cpu(), torch.ones(4))  # false


def test_types(x):
    torch.testing.assert_close(x, x.half())  # false


def test_known_tensors(x):
    torch.testing.assert_close(torch.zeros_like(x), torch.ones_like(x))  # false


def test_known_arrays(x):
    np.testing.assert_allclose(torch.zeros_like(x).cpu().numpy(), np.ones(64))  # false


def test_known_numbers(x):
    assert torch.ones_like(x).sum().item() == pytest.approx(63)  # false
