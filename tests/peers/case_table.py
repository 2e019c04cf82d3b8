"""How the modules in cases/ describe an operator's test cases.

A case gives the operator's arguments in order, with T standing for a random tensor, and may leave
out or name those with defaults. The reference gets the same arguments, with NumPy arrays for
tensors. Its result has the expected dtype too, except that float32 stands for the 16-bit floats.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch

SIGNED = ["int8", "int16", "int32", "int64"]
INTEGERS = [*SIGNED, "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
REALS = INTEGERS + FLOATS
ORDERED = ["bool", *REALS]
INEXACT = FLOATS + COMPLEXES
NUMBERS = INTEGERS + INEXACT
EVERY_DTYPE = ["bool", *NUMBERS]


class MayBeEmpty(int):
    """A size that the case is also run with as 0."""


N = MayBeEmpty(3)


class T:
    """A random tensor of values from low to high, by default in the dtype under test.

    Matrices may be Hermitian, and may have a boost on their diagonals, to be far from singular.
    """

    def __init__(self, *sizes, low=-9, high=9, dtype=None, hermitian=False, boost=0):
        self.sizes, self.low, self.high, self.dtype = sizes, low, high, dtype
        self.hermitian, self.boost = hermitian, boost


@dataclass
class Case:
    op: str
    reference: Callable
    args: tuple
    dtypes: list[str]
    # Multiplies the dtype's usual tolerance; for integers, the allowed difference.
    slack: float = 0
    named: dict = field(default_factory=dict)
    # Takes the results, as arrays, to a form without their free choices, such as signs.
    settle: Callable | None = None


@dataclass
class Check:
    op: str
    function: Callable


CASES = []
CHECKS = []


def case(op, reference, *args, dtypes=EVERY_DTYPE, slack=0, settle=None, **named):
    CASES.append(Case(op, reference, args, dtypes, slack, named, settle))


def check(op):
    """Makes a function the case of an operator whose result no reference can give."""
    return lambda function: CHECKS.append(Check(op, function))


def by_torch(function):
    """Makes a PyTorch function a reference."""

    def convert(value):
        return torch.from_numpy(value.copy()) if isinstance(value, np.ndarray) else value

    def reference(*args, **named):
        result = function(*map(convert, args), **{key: convert(v) for key, v in named.items()})
        return (
            tuple(each.numpy() for each in result) if isinstance(result, tuple) else result.numpy()
        )

    return reference


def inexact(function):
    """NumPy turns integers into float64, where we follow PyTorch and use float32."""

    def convert(value):
        is_exact = isinstance(value, np.ndarray) and value.dtype.kind in "biu"
        return value.astype(np.float32) if is_exact else value

    return lambda *args, **named: function(*map(convert, args), **named)
