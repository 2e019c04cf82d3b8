"""Linear algebra beyond the operator test: hard matrices, and scikit-learn on our tensors."""

import os

import numpy as np
import pytest
import torch
from bridge import GLib, from_numpy, to_numpy
from test_gradients import compare

import gtensor

# SciPy reads this as it is imported.
os.environ["SCIPY_ARRAY_API"] = "1"

import sklearn
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

RANDOM = np.random.default_rng(0)
ROUTINES = ["inv", "det", "slogdet", "cholesky", "qr", "eigh", "eigvalsh", "eig", "eigvals"]
ROUTINES += ["svd", "svdvals", "pinv", "matrix_rank"]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ROUTINES)
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_matrix_that_is_not_finite(name, dtype, value):
    for n, place in (1, (0, 0)), (3, (2, 1)), (40, (0, 0)), (40, (39, 7)):
        matrix = (RANDOM.normal(size=(n, n)) + 20 * np.eye(n)).astype(dtype)
        matrix[place] = value
        call = getattr(gtensor.linalg, name)
        if name not in ("inv", "det", "slogdet", "qr"):
            with pytest.raises(ValueError, match="NaN or infinity"):
                call(from_numpy(matrix))
            continue
        ours, theirs = call(from_numpy(matrix)), getattr(np.linalg, name)(matrix)
        if isinstance(ours, tuple):
            ours, theirs = ours[1], theirs[1]
        assert np.isfinite(to_numpy(ours)).all() == np.isfinite(theirs).all()


@pytest.mark.parametrize("name", ["svdvals", "eigvalsh", "eigvals"])
@pytest.mark.parametrize("scale", [1e-305, 1e305])
def test_extreme_magnitudes(name, scale):
    matrix = RANDOM.normal(size=(30, 30))
    matrix += matrix.T
    ours = to_numpy(getattr(gtensor.linalg, name)(from_numpy(matrix * scale))) / scale
    np.testing.assert_allclose(np.sort(ours), np.sort(getattr(np.linalg, name)(matrix)), atol=1e-11)


def test_determinants_at_the_ends_of_the_range():
    assert from_numpy(np.diag([1e200, 1e200, -1e-300])).det().item() == pytest.approx(-1e100)
    assert from_numpy(np.diag([1e200, -1e200])).det().item() == -np.inf
    sign, logarithm = from_numpy(np.eye(400, dtype="float32") * -1000).slogdet()
    assert (sign.item(), logarithm.item()) == (1, pytest.approx(400 * np.log(1000)))
    singular = from_numpy(np.array([[1.0, 2], [2, 4]]))
    assert [singular.det().item(), *(each.item() for each in singular.slogdet())] == [0, 0, -np.inf]


@pytest.mark.parametrize("sizes", [(5, 3), (3, 5), (2, 0, 3), (2, 3, 0)], ids=str)
def test_complete_factors(sizes):
    matrix = RANDOM.normal(size=sizes)
    pairs = zip(
        (*from_numpy(matrix).svd(), *from_numpy(matrix).qr("complete")),
        (*np.linalg.svd(matrix), *np.linalg.qr(matrix, "complete")),
        strict=True,
    )
    for ours, theirs in pairs:
        np.testing.assert_allclose(abs(to_numpy(ours)), abs(theirs), atol=1e-12, strict=True)


def test_one_triangle_is_read():
    lower = np.tril(RANDOM.normal(size=(4, 4))) + 9 * np.eye(4)
    spoilt = from_numpy(lower + np.triu(np.full((4, 4), np.nan), 1))
    np.testing.assert_allclose(to_numpy(spoilt.cholesky()), np.linalg.cholesky(lower))
    np.testing.assert_allclose(to_numpy(spoilt.mT.cholesky(True)), np.linalg.cholesky(lower).T)
    np.testing.assert_allclose(to_numpy(spoilt.eigh()[0]), np.linalg.eigvalsh(lower))
    np.testing.assert_allclose(
        to_numpy(spoilt.solve_triangular(from_numpy(lower))), np.eye(4), atol=1e-15
    )


SQUARE = RANDOM.normal(size=(2, 4, 4))
DEFINITE = SQUARE @ SQUARE.mT + np.eye(4)
TALL = RANDOM.normal(size=(2, 5, 3))
GRADIENTS = {
    "solve": (lambda la, a: la.solve(a, a[0, 0]), SQUARE),
    "inv": (lambda la, a: la.inv(a), SQUARE),
    "det": (lambda la, a: la.det(a), SQUARE),
    "slogdet": (lambda la, a: la.slogdet(a)[1], SQUARE),
    "cholesky": (lambda la, a: la.cholesky(a), DEFINITE),
    "eigh": (lambda la, a: la.eigh(a)[1] ** 2, DEFINITE),
    "equal eigenvalues": (lambda la, a: la.eigvalsh(a).sum(), np.eye(3)),
    "equal singular values": (lambda la, a: la.matrix_norm(a, ord="nuc"), np.eye(4, 3)),
    "pinv of equal values": (lambda la, a: la.pinv(a), np.eye(4, 3)),
    "full svd": (lambda la, a: la.svd(a)[0][..., :3] ** 2, TALL),
    "full svd, wide": (lambda la, a: la.svd(a)[2][..., :3, :] ** 2, TALL.mT),
    "qr": (lambda la, a: la.qr(a)[0], TALL),
}


@pytest.mark.parametrize("name", GRADIENTS)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-4), ("float64", 1e-11)])
def test_gradients_are_pytorchs(name, dtype, tolerance):
    function, matrices = GRADIENTS[name]
    compare(
        lambda a: function(gtensor.linalg, a),
        lambda a: function(torch.linalg, a),
        [matrices.astype(dtype)],
        tolerance=tolerance,
    )


def expand_by_minors(a):
    return (torch.linalg.cross(a[..., 0, :], a[..., 1, :]) * a[..., 2, :]).sum(-1)


def test_the_gradient_of_a_singular_determinant():
    rank_two = [[1.0, 2, 3], [2, 4, 6], [1, 0, 5]]
    matrices = np.stack([rank_two, np.ones((3, 3)), np.zeros((3, 3)), SQUARE[0, :3, :3]])
    compare(gtensor.linalg.det, expand_by_minors, [matrices], tolerance=1e-12)


@pytest.mark.parametrize(
    ("function", "matrix", "message"),
    [
        (lambda a: a.svd()[0], TALL, "svd: the vectors that only complete a basis"),
        (lambda a: a.qr("complete")[0], TALL, "qr: the vectors that only complete a basis"),
        (lambda a: a.eigvals().abs(), SQUARE, "through complex numbers"),
        (lambda a: a.eig()[1].abs(), SQUARE, "through complex numbers"),
        (lambda a: a.det(), np.ones((2, 2)), "det: inv: the matrix is singular"),
    ],
)
def test_a_derivative_that_there_is_not(function, matrix, message):
    leaf = from_numpy(matrix)
    leaf.requires_grad = True
    with pytest.raises(GLib.Error, match=message):
        function(leaf).sum().compute_gradients([leaf], create_graph=True)


SAMPLES = RANDOM.normal(size=(200, 8)) @ RANDOM.normal(size=(8, 8))
TARGETS = SAMPLES @ RANDOM.normal(size=8) + RANDOM.normal(size=200)
CLASSES = np.digitize(TARGETS, [-2, 2])


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-3), ("float64", 1e-10)])
@pytest.mark.parametrize(
    ("estimator", "targets", "method"),
    [
        (PCA(3, svd_solver="full", whiten=True), TARGETS, "transform"),
        (PCA(3, svd_solver="covariance_eigh"), TARGETS, "score_samples"),
        (
            PCA(3, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0),
            TARGETS,
            "transform",
        ),
        (Ridge(solver="svd"), TARGETS, "predict"),
        (LinearDiscriminantAnalysis(), CLASSES, "predict_proba"),
        (LinearDiscriminantAnalysis(), CLASSES, "predict"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_scikit_learn(estimator, targets, method, dtype, tolerance):
    def fit_and_apply(convert):
        x, y = SAMPLES.astype(dtype), targets if targets is CLASSES else targets.astype(dtype)
        return getattr(sklearn.clone(estimator).fit(convert(x), convert(y)), method)(convert(x))

    with sklearn.config_context(array_api_dispatch=True):
        ours = fit_and_apply(gtensor.asarray)
    assert isinstance(ours, gtensor.Tensor)
    np.testing.assert_allclose(
        to_numpy(ours), fit_and_apply(np.asarray), atol=tolerance, strict=True
    )
