import numpy as np
from bridge import DTYPES, from_numpy, to_numpy
from case_table import check

# These write to their first operand, which the table's expanded inputs would refuse.
SOURCE = np.array([[0, 1, 2.5], [3, 0, 100]])


def each_target():
    for name in DTYPES:
        yield name, from_numpy(np.ones((3, 2), name)).transpose(0, 1)


@check("fill")
def fills():
    for name, target in each_target():
        assert target.fill(from_numpy([2.5])) is target
        np.testing.assert_array_equal(to_numpy(target), np.full((2, 3), 2.5).astype(name))


@check("zero")
def zeroes():
    for name, target in each_target():
        np.testing.assert_array_equal(to_numpy(target.zero()), np.zeros((2, 3), name), strict=True)


@check("copy")
def copies():
    for name, target in each_target():
        for source in (SOURCE, SOURCE[1], SOURCE[:, 2:]):
            expected = np.broadcast_to(source, (2, 3)).astype(name)
            target.copy(from_numpy(source))
            np.testing.assert_array_equal(to_numpy(target), expected, strict=True)


def takes_sizes_and_dtype(write):
    for _, target in each_target():
        write(target, from_numpy(SOURCE).transpose(0, 1))
        np.testing.assert_array_equal(to_numpy(target), SOURCE.T, strict=True)


check("copy_from")(lambda: takes_sizes_and_dtype(lambda out, x: out.copy_from(x)))
check("stop_gradient")(lambda: takes_sizes_and_dtype(lambda out, x: x.stop_gradient(out)))
