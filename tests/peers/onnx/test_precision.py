"""Models at a lower precision, against NumPy."""

import numpy as np
import pytest
from bridge import GTensor, from_numpy
from onnx_cases import floats, load, run
from onnx_graphs import parse


def rounded(rows, lowest, highest, steps):
    scale = (highest - lowest) / steps
    return np.rint(rows / scale) * scale


def test_int8_rounds_each_row_and_each_output():
    # A small row and a small output keep their accuracy beside large ones.
    x = floats(5, 96) * np.float32([[1], [1e-4], [50], [1], [1]])
    w = floats(96, 80) * np.logspace(-3, 3, 80, dtype="float32")
    model = load(parse("y = MatMul(x, w)", "x", {"w": w}))
    assert model.precision == GTensor.Precision.EXACT
    model.precision = "int8"
    (ours,) = run(model, {"x": from_numpy(x)})

    peaks, ends = np.abs(w).max(0), (x.min(1, keepdims=True), x.max(1, keepdims=True))
    expected = rounded(x, *ends, 255) @ rounded(w, -peaks, peaks, 254)
    units = np.abs(x).max(1, keepdims=True) * peaks
    np.testing.assert_allclose(ours / units, expected / units, rtol=0, atol=1e-4)
    np.testing.assert_array_equal(run(model.select_outputs(["y"]), {"x": from_numpy(x)})[0], ours)

    model.precision = GTensor.Precision.EXACT
    (exact,) = run(model, {"x": from_numpy(x)})
    np.testing.assert_allclose(exact / units, x @ w / units, rtol=0, atol=1e-5)


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_narrow_layers_stay_exact(precision):
    x, w = floats(5, 96), floats(96, 3)
    model = load(parse("y = MatMul(x, w)", "x", {"w": w}))
    model.precision = precision
    np.testing.assert_allclose(run(model, {"x": from_numpy(x)})[0], x @ w, rtol=0, atol=1e-4)


def test_an_unknown_precision():
    with pytest.raises(ValueError, match="int4"):
        load(parse("y = Relu(x)", "x", {})).precision = "int4"
