"""Operators on float32 unless named otherwise, allocation included. GTensor is called from C."""

import functools
import os
from types import SimpleNamespace

import numpy as np

SIDES = (32, 1024, 4096)
CHANNELS = 16
EPSILON = 1e-5


def uniform(seed, scale, dtype, *sizes):
    """Values from 0 to scale that operators.c can make too: SplitMix64's mixing of a counter."""
    counter = np.arange(np.prod(sizes), dtype=np.uint64) + np.uint64(seed << 32)
    bits = counter * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return (((bits >> np.uint64(41)) + 0.5) * 2.0**-23 * scale).astype(dtype).reshape(sizes)


@functools.lru_cache(1)
def make_inputs(side):
    x, y = (uniform(seed, 4, np.float32, side, side) for seed in (1, 2))
    row, pixels = uniform(3, 4, np.float32, side), uniform(5, 256, np.uint8, side, side)
    return {
        "x": x,
        "y": y,
        "row": row,
        "rows": uniform(4, side, np.int64, side),
        "pixels": pixels,
        "x_transposed": x.T,
        "x_stepped": x[:, ::2],
        "y_stepped": y[:, 1::2],
        "flat": x.ravel(),
        "column": row[:, None],
        "images": x.reshape(1, CHANNELS, side // 4, side // 4),
        "mask": x < y,
        "x64": x.astype(np.float64),
        "y64": y.astype(np.float64),
        "ints": pixels.astype(np.int64),
    }


def shared_calls(xp, a):
    """What NumPy and PyTorch spell alike."""
    return {
        "add": lambda: a.x + a.y,
        "add_row": lambda: a.x + a.row,
        "mul_column": lambda: a.x * a.column,
        "add_transposed": lambda: a.y + a.x_transposed,
        "add_stepped": lambda: a.x_stepped + a.y_stepped,
        "mul_scalar": lambda: a.x * 2.0,
        "add_int64": lambda: a.ints + a.ints,
        "compare": lambda: a.x < a.y,
        "where": lambda: xp.where(a.mask, a.x, a.y),
        "exp": lambda: xp.exp(a.x),
        "log": lambda: xp.log(a.x),
        "tanh": lambda: xp.tanh(a.x),
        "sin": lambda: xp.sin(a.x),
        "sum": lambda: a.x.sum(),
        "sum_rows": lambda: a.x.sum(0),
        "max_columns": lambda: xp.amax(a.x, 1),
        "argmax": lambda: a.x.argmax(),
        "var": lambda: xp.var(a.x, correction=0),
        "cumsum": lambda: a.x.cumsum(1),
        "cat": lambda: xp.concatenate((a.x, a.y), 1),
        "select_by_mask": lambda: a.x[a.mask],
        "matmul": lambda: a.x @ a.y,
        "matmul_float64": lambda: a.x64 @ a.y64,
    }


def numpy_calls(a):
    rng = np.random.default_rng(0)

    def gelu():
        from scipy.special import ndtr

        return a.x * ndtr(a.x)

    def softmax():
        powers = np.exp(a.x - a.x.max(1, keepdims=True))
        return np.divide(powers, powers.sum(1, keepdims=True), out=powers)

    def layer_norm():
        deviation = np.sqrt(a.x.var(1, keepdims=True) + EPSILON)
        return (a.x - a.x.mean(1, keepdims=True)) / deviation * a.row + a.row

    def max_pool():
        p = np.pad(a.images, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=-np.inf)
        p = np.maximum(np.maximum(p[:, :, :-2:2], p[:, :, 1:-1:2]), p[:, :, 2::2])
        return np.maximum(np.maximum(p[..., :-2:2], p[..., 1:-1:2]), p[..., 2::2])

    return shared_calls(np, a) | {
        "cast_uint8": lambda: a.pixels.astype(np.float32),
        "gelu": gelu,
        "sort": lambda: np.sort(a.flat),
        "topk": lambda: np.sort(np.partition(a.x, -5)[:, -5:])[:, ::-1],
        "transposed_copy": lambda: np.ascontiguousarray(a.x_transposed),
        "take_rows": lambda: a.x.take(a.rows, 0),
        "softmax": softmax,
        "layer_norm": layer_norm,
        "max_pool": max_pool,
        "randn": lambda: rng.standard_normal(a.x.shape, np.float32),
    }


def torch_calls(torch, a):
    functional = torch.nn.functional
    return shared_calls(torch, a) | {
        "cast_uint8": lambda: a.pixels.float(),
        "gelu": lambda: functional.gelu(a.x),
        "sort": lambda: a.flat.sort()[0],
        "topk": lambda: a.x.topk(5)[0],
        "transposed_copy": lambda: a.x_transposed.contiguous(),
        "take_rows": lambda: a.x.index_select(0, a.rows),
        "softmax": lambda: a.x.softmax(1),
        "layer_norm": lambda: functional.layer_norm(a.x, a.row.shape, a.row, a.row, EPSILON),
        "max_pool": lambda: functional.max_pool2d(a.images, 3, 2, 1),
        "randn": lambda: torch.randn(a.x.shape),
    }


def parse(workload):
    name, sizes = workload.split()
    return name, int(sizes.partition("×")[0])


def with_numpy(workload, _threads):
    name, side = parse(workload)
    return numpy_calls(SimpleNamespace(**make_inputs(side)))[name]


def with_torch(workload, threads):
    import torch

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    name, side = parse(workload)
    inputs = {key: torch.from_numpy(value) for key, value in make_inputs(side).items()}
    return torch_calls(torch, SimpleNamespace(**inputs))[name]


def digest(workload, result):
    """Random numbers can agree only in their statistics."""
    return np.round([result.mean(), result.std()]) if workload.startswith("randn") else result


WORKLOADS = [f"{name} {side}×{side}" for side in SIDES for name in sorted(numpy_calls(None))]
LIBRARIES = {
    "GTensor": f"{os.environ['GTENSOR_BUILD']}/tests/benchmarks/operators",
    "NumPy": with_numpy,
    "PyTorch": with_torch,
}
ROUNDS, SECONDS = 3, 0.1
