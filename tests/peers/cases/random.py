import itertools

import numpy as np
from bridge import DType, GTensor, Layout, Tensor, from_numpy, to_numpy
from case_table import check
from scipy import stats

COUNT = 100_001
# The tests are seeded, so this is the chance that a correct change of the stream breaks one.
SIGNIFICANCE = 1e-4


def seeded():
    return GTensor.Generator.new(7)


def draw(op, dtype):
    return to_numpy(op([COUNT], dtype, Layout.STRIDED, seeded()))


def philox(n_blocks, seed=7):
    """The stream's words, as the paper defines them."""
    x = [np.arange(n_blocks, dtype=np.uint64), *np.zeros((3, n_blocks), np.uint64)]
    for i in range(10):
        key = (seed + i * 0x9E3779B9) % 2**32, i * 0xBB67AE85 % 2**32
        a, b = x[0] * 0xD2511F53, x[2] * 0xCD9E8D57
        x = [b >> 32 ^ x[1] ^ key[0], b % 2**32, a >> 32 ^ x[3] ^ key[1], a % 2**32]
    return np.stack(x, 1).ravel()


def doubles(words):
    return (words[::2] >> 5) * 2.0**-27 + (words[1::2] >> 6) * 2.0**-53


def assert_frequencies(values, weights):
    counts, weights = np.bincount(values, minlength=len(weights)), np.asarray(weights, float)
    assert not counts[weights == 0].any()
    expected = weights[weights > 0] / weights.sum() * len(values)
    assert stats.chisquare(counts[weights > 0], expected).pvalue > SIGNIFICANCE


@check("rand")
def uniform_values_are_the_top_bits_of_the_stream():
    words = philox(COUNT)
    for dtype, bits in ((DType.FLOAT32, 24), (DType.FLOAT16, 11), (DType.BFLOAT16, 8)):
        expected = (words[:COUNT] >> 32 - bits) / 2**bits
        np.testing.assert_array_equal(draw(Tensor.rand, dtype), expected)
    np.testing.assert_array_equal(draw(Tensor.rand, DType.FLOAT64), doubles(words)[:COUNT])
    np.testing.assert_array_equal(draw(Tensor.rand, DType.COMPLEX128).view(float), doubles(words))
    assert stats.kstest(draw(Tensor.rand, DType.FLOAT32), "uniform").pvalue > SIGNIFICANCE


@check("randn")
def normal_values_are_normal_and_independent():
    for dtype in (DType.FLOAT16, DType.FLOAT32, DType.FLOAT64):
        values = draw(Tensor.randn, dtype).astype(float)
        assert stats.kstest(values, "norm").pvalue > SIGNIFICANCE
        assert stats.pearsonr(values[1:], values[:-1]).pvalue > SIGNIFICANCE
    for dtype in (DType.COMPLEX64, DType.COMPLEX128):
        values = draw(Tensor.randn, dtype)
        assert stats.kstest(np.abs(values) ** 2, "expon").pvalue > SIGNIFICANCE
        assert stats.kstest(np.angle(values) / np.pi, "uniform", (-1, 2)).pvalue > SIGNIFICANCE


@check("randn")
def normal_values_are_within_four_ulps_of_their_radius():
    words = philox(COUNT)
    short_u = (((words[::2] >> 1).astype(np.float32) + np.float32(0.5)) * 2.0**-31).astype(float)
    for dtype, u, turn, quadrant in (
        (DType.FLOAT32, short_u, (words[1::2] >> 8) * 2.0**-24, words[1::2]),
        (DType.FLOAT64, 1 - doubles(words)[::2], doubles(words)[1::2], words[3::4]),
    ):
        radius, angle = np.sqrt(-2 * np.log(u)), (turn - 0.5) * np.pi / 2
        pairs = np.array([np.cos(angle), np.sin(angle)])
        pairs = np.where(quadrant & 1, pairs[::-1], pairs) * np.where(quadrant & 2, -radius, radius)
        values = draw(Tensor.randn, dtype)
        bound = 4 * np.finfo(values.dtype).eps * radius.repeat(2)[:COUNT]
        assert (np.abs(values - pairs.T.ravel()[:COUNT]) <= bound).all()


@check("randint")
def integers_are_equally_likely():
    for dtype in (DType.INT8, DType.INT32, DType.DEFAULT):
        values = to_numpy(Tensor.randint(-3, 8, [COUNT], dtype, seeded()))
        assert_frequencies(values + 3, np.ones(11))
    assert values.dtype == np.int64
    assert_frequencies(to_numpy(Tensor.randint(0, 2, [COUNT], DType.BOOL, seeded())), [1, 1])
    # Without rejection, every third value of this range would be twice as likely.
    values = to_numpy(Tensor.randint(-(2**63), 2**62, [COUNT], DType.INT64, seeded()))
    assert_frequencies(values % 3, np.ones(3))
    assert_frequencies((values >> 62) + 2, np.ones(3))


@check("randperm")
def permutations_are_equally_likely():
    generator = seeded()
    orders = list(itertools.permutations(range(4)))
    drawn = [tuple(to_numpy(Tensor.randperm(4, DType.UINT8, generator))) for _ in range(1200)]
    assert_frequencies([orders.index(order) for order in drawn], np.ones(24))
    values = to_numpy(Tensor.randperm(COUNT, DType.DEFAULT, generator))
    np.testing.assert_array_equal(np.sort(values), np.arange(COUNT), strict=True)
    assert stats.pearsonr(values, np.arange(COUNT)).pvalue > SIGNIFICANCE


@check("bernoulli")
def coins_compare_the_stream_with_their_probability():
    draws = doubles(philox(3 * COUNT))[: 5 * COUNT].reshape(COUNT, 5)
    for dtype in (np.float16, np.float32, np.float64):
        chances = np.array([0, 0.01, 0.5, 0.9, 1], dtype)
        tensor = from_numpy(chances).as_strided([COUNT, 5], [0, 1], 0)
        expected = (draws < chances).astype(dtype)
        np.testing.assert_array_equal(to_numpy(tensor.bernoulli(seeded())), expected, strict=True)


@check("multinomial")
def samples_follow_their_weights():
    weights = np.array([[1, 0, 2, 5, 0.5], [0, 0, 0, 3, 1]], np.float32)
    samples = to_numpy(from_numpy(weights).multinomial(COUNT, True, seeded()))
    for row, row_weights in zip(samples, weights, strict=True):
        assert_frequencies(row, row_weights)

    batch = from_numpy(weights).as_strided([COUNT, 5], [0, 1], 0)
    first, second = to_numpy(batch.multinomial(2, False, seeded())).T
    chances = weights[0] / weights[0].sum()
    of_pairs = np.outer(chances / (1 - chances), chances) * (1 - np.eye(5))
    assert_frequencies(first * 5 + second, of_pairs.ravel())
