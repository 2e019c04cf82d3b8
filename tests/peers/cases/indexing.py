import numpy as np
import torch
from case_table import EVERY_DTYPE, ORDERED, N, T, by_torch, case

# One of each size of element.
SOME = ["bool", "float16", "float32", "int64", "complex128"]
ONCE = ["float32"]
UFUNCS = {"add": np.add, "multiply": np.multiply, "max": np.maximum, "min": np.minimum}


def indices(size, *sizes, dtype="int64"):
    return T(*sizes, low=-size, high=size - 1, dtype=dtype)


def mask(*sizes):
    return T(*sizes, dtype="bool")


def key(subscript, arrays):
    """The subscript as Python reads it."""
    return eval(
        f"s[{subscript.replace('?', 'next(arrays)')}]", {"s": np.s_, "arrays": iter(arrays)}
    )


def write(a, where, values, reduce):
    if reduce == "replace":
        a[where] = values
    else:
        UFUNCS[reduce].at(a, where, values)
    return a


def index_put(a, subscript, arrays, values, accumulate):
    return write(a, key(subscript, arrays), values, "add" if accumulate else "replace")


def scatter(a, dim, index, source, reduce):
    where = list(np.indices(a.shape, sparse=True))
    where[dim] = index
    return write(a, tuple(where), source, reduce)


def index_add(a, dim, index, source):
    return write(a, (slice(None),) * dim + (index,), source, "add")


for subscript, tensors in (
    ("1:, ..., None, ::-2", []),
    ("..., -1", []),
    (":, ?", [indices(4, 2, 7)]),
    ("..., ?, ?", [indices(4, 6, 1), indices(9, 5, dtype="int8")]),
    ("?, :, -2", [indices(3, N)]),
    ("?", [mask(N, 4, 9)]),
    ("?, 1:", [mask(N, 4)]),
    (":, None, ?", [mask(4, 9)]),
):
    case(
        "index", lambda a, *args: a[key(*args)].copy(), T(N, 4, 9), subscript, tensors, dtypes=SOME
    )

# The last dimension is of size 1, so that the tensor can be written in the broadcast layout too.
for accumulate in (False, True):
    for subscript, tensors, values in (
        ("1:, ::-2", [], T(2, 1, 1)),
        (":, ?", [indices(4, 7)], T(7, 9, 1)),
        (":, ?, ?", [indices(4, 6, 1), indices(9, 5)], T(N, 6, 5, 1)),
        ("?", [mask(N, 4, 9, 1)], T()),
        ("?", [mask(N, 4)], T(9, 1)),
    ):
        case(
            "index_put",
            index_put,
            T(N, 4, 9, 1),
            subscript,
            tensors,
            values,
            accumulate,
            dtypes=SOME,
        )

for dim, index in (
    (0, indices(40, N)),
    (1, indices(5, 2, 3)),
    (-1, indices(20, dtype="uint16")),
    (2, indices(20, 50)),
):
    case(
        "index_select", lambda a, dim, i: np.take(a, i, dim), T(40, 5, 20), dim, index, dtypes=SOME
    )
case(
    "embedding",
    lambda i, weight: weight[i],
    indices(10, N, 4, dtype="int32"),
    T(10, 33),
    dtypes=SOME,
)

case("index_add", index_add, T(5, 40), 0, indices(5, 30), T(30, 40))
case("index_add", index_add, T(N, 5), 1, indices(5, 30), T(N, 30), dtypes=SOME)
case(
    "index_add",
    by_torch(torch.index_add),
    T(9),
    0,
    T(N, low=0, high=8, dtype="int64"),
    T(N),
    dtypes=ONCE,
)

for sizes, dim, index in (
    ((N, 20), -1, indices(20, N, 33)),
    ((6, 20), 0, indices(6, 2, 20)),
    ((1, 6, 2), 1, indices(6, N, 9, 1)),
):
    case(
        "gather",
        lambda a, dim, i: np.take_along_axis(a, i, dim),
        T(*sizes),
        dim,
        index,
        dtypes=SOME,
    )

for reduce in ("replace", *UFUNCS):
    dtypes = ORDERED if reduce in ("max", "min") else EVERY_DTYPE
    source = T(N, 7, low=-2, high=2)
    case("scatter", scatter, T(N, 5), 1, indices(5, N, 7), source, reduce, dtypes=dtypes)
    case(
        "scatter",
        scatter,
        T(5, 40),
        0,
        indices(5, 7, 1),
        T(40, low=-2, high=2),
        reduce,
        dtypes=dtypes,
    )

case("masked_fill", lambda a, where, value: np.where(where, value, a), T(N, 40), mask(40), T())
case("one_hot", by_torch(torch.nn.functional.one_hot), T(N, 4, low=0, high=5), 6, dtypes=["int64"])
case(
    "one_hot",
    lambda i, n, dtype: np.eye(n, dtype=dtype)[i],
    indices(4, dtype="int8"),
    4,
    "bool",
    dtypes=ONCE,
)
