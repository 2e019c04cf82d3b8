"""Large 3×3 convolutions of oneDNN tensors, with and without Winograd's algorithm."""

import numpy as np
import pytest
import torch
from bridge import GTensor, from_numpy, to_numpy

pytestmark = pytest.mark.skipif(not GTensor.has_dnnl(), reason="built without oneDNN")


@pytest.fixture(params=[True, False], ids=["winograd", "direct"])
def is_enabled(request):
    GTensor.set_winograd_enabled(request.param)
    yield GTensor.get_winograd_enabled()
    GTensor.set_winograd_enabled(True)


def convolve(images, filters, bias, padding):
    images, filters, bias = map(from_numpy, (images, filters, bias))
    return to_numpy(images.to_dnnl().conv2d(filters, bias, [1], padding, [1], 1))


@pytest.mark.parametrize("channels", [32, 48, 256])
@pytest.mark.parametrize("padding", [[1, 1], [0, 2]])
def test_accuracy(is_enabled, channels, padding):
    rng = np.random.default_rng(0)
    sizes = (2, channels, 17, 30), (64, channels, 3, 3), (64,)
    operands = [rng.standard_normal(each, np.float32) for each in sizes]
    exact = torch.conv2d(*(torch.from_numpy(each).double() for each in operands), padding=padding)

    bound = (2e-5 if is_enabled else 3e-6) * exact.abs().max().item()
    np.testing.assert_allclose(convolve(*operands, padding), exact, rtol=0, atol=bound)


def test_the_switch_keeps_a_nan_local(is_enabled):
    images = np.ones((1, 32, 16, 16), np.float32)
    images[0, 0, 5, 5] = np.nan
    result = convolve(images, np.ones((32, 32, 3, 3), np.float32), np.zeros(32, np.float32), [1])
    uses_winograd = is_enabled and GTensor.get_instruction_set() != "baseline"
    assert (np.isnan(result[0, 0]).sum() == 9) != uses_winograd
