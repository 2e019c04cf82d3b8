"""Large 3×3 convolutions in models and of oneDNN tensors, with and without Winograd's algorithm."""

import numpy as np
import pytest
import torch
from bridge import GTensor, from_numpy, to_numpy
from onnx_cases import case, load, make_model, run


@pytest.fixture(params=[True, False], ids=["winograd", "direct"])
def is_enabled(request):
    GTensor.set_winograd_enabled(request.param)
    yield GTensor.get_winograd_enabled()
    GTensor.set_winograd_enabled(True)


def convolve_eagerly(images, filters, bias, padding):
    if not GTensor.has_dnnl():
        pytest.skip("built without oneDNN")
    images, filters, bias = map(from_numpy, (images, filters, bias))
    return to_numpy(images.to_dnnl().conv2d(filters, bias, [1], padding, [1], 1))


def convolve_in_a_model(images, filters, bias, padding):
    model = make_model(case("Conv", images, filters, bias, pads=padding * 2), ("x1", "x2"))
    return run(load(model), {"x0": from_numpy(images)})[0]


@pytest.fixture(params=[convolve_eagerly, convolve_in_a_model])
def convolve(request):
    return request.param


@pytest.mark.parametrize("channels", [32, 48, 256])
@pytest.mark.parametrize("padding", [[1, 1], [0, 2]])
def test_accuracy(convolve, is_enabled, channels, padding):
    rng = np.random.default_rng(0)
    sizes = (2, channels, 17, 30), (64, channels, 3, 3), (64,)
    operands = [rng.standard_normal(each, np.float32) for each in sizes]
    exact = torch.conv2d(*(torch.from_numpy(each).double() for each in operands), padding=padding)

    bound = (2e-5 if is_enabled else 3e-6) * exact.abs().max().item()
    np.testing.assert_allclose(convolve(*operands, padding), exact, rtol=0, atol=bound)


IMAGES, FILTERS = (1, 64, 56, 56), (64, 64, 3, 3)


def compare(convolve, images, filters):
    """Our result and the exact one."""
    images, filters = images.astype("float32"), filters.astype("float32")
    exact = torch.conv2d(*(torch.from_numpy(x).double() for x in (images, filters)), padding=1)
    return convolve(images, filters, np.zeros(64, "float32"), [1, 1]), exact.numpy()


def test_the_switch_changes_the_rounding():
    rng = np.random.default_rng(0)
    operands = rng.standard_normal(IMAGES), rng.standard_normal(FILTERS)
    errors = []
    for is_enabled in (False, True):
        GTensor.set_winograd_enabled(is_enabled)
        errors.append(np.abs(np.subtract(*compare(convolve_in_a_model, *operands))).mean())
    assert errors[1] > 1.5 * errors[0]


def test_an_empty_window_gives_exactly_zero(convolve):
    rng = np.random.default_rng(0)
    ours, exact = compare(convolve, rng.random(IMAGES) < 0.002, rng.uniform(0.01, 1, FILTERS))
    np.testing.assert_array_equal(np.sign(ours), np.sign(exact))


@pytest.mark.parametrize("density", [0.002, 0.5])
@pytest.mark.parametrize("step", [1, 3, 1 / 16])
@pytest.mark.parametrize("n_whole", [1, 64])
def test_whole_filters_count_exactly(convolve, density, step, n_whole):
    rng = np.random.default_rng(0)
    filters = rng.standard_normal(FILTERS)
    filters[-n_whole:] = step
    ours, exact = compare(convolve, rng.random(IMAGES) < density, filters)
    np.testing.assert_array_equal(ours[:, -n_whole:], exact[:, -n_whole:])


@pytest.mark.parametrize("outlier", [1e3, 1e6, 1e37, np.inf, -np.inf, np.nan])
@pytest.mark.parametrize("place", [(0, 0), (21, 22), (23, 24), (55, 30)])
def test_an_outlier_stays_in_its_windows(convolve, outlier, place):
    rng = np.random.default_rng(0)
    images = rng.standard_normal(IMAGES)
    images[(0, 37, *place)] = outlier
    ours, exact = compare(convolve, images, rng.standard_normal(FILTERS))
    np.testing.assert_allclose(ours, exact, rtol=1e-4, atol=3e-3)


@pytest.mark.parametrize(("images", "filters"), [(1e35, 1), (1, 1e35), (1e-5, 3e37)])
def test_large_values_do_not_overflow_on_the_way(convolve, images, filters):
    rng = np.random.default_rng(0)
    operands = images * rng.standard_normal(IMAGES), filters * rng.standard_normal(FILTERS)
    ours, exact = compare(convolve, *operands)
    np.testing.assert_allclose(ours, exact, rtol=0, atol=3e-3 * images * filters)
