"""Writes small ONNX files where the onnx package is missing. The numbers are onnx.proto's."""

import numpy as np

DATA_TYPES = {"float32": 1, "uint8": 2, "int64": 7}
OPSET = 17


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *values):
    encoded = b""
    for value in values:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def port(name, dtype, sizes, is_sequence=False):
    """A size is a number, a symbol, or None."""
    dims = (
        b"" if size is None else field(2 if isinstance(size, str) else 1, size) for size in sizes
    )
    kind = field(1, field(1, DATA_TYPES[dtype]) + field(2, field(1, *dims)))
    return field(1, name) + field(2, field(4, field(1, kind)) if is_sequence else kind)


def node(operator, inputs, output, **attributes):
    """An attribute is an integer or a list of them."""
    encoded = (
        field(1, key)
        + (
            field(3, value) + field(20, 2)
            if isinstance(value, int)
            else field(8, *value) + field(20, 7)
        )
        for key, value in attributes.items()
    )
    return (
        field(1, *inputs)
        + field(2, output)
        + field(3, output)
        + field(4, operator)
        + field(5, *encoded)
    )


def constant(name, array):
    array = np.asarray(array)
    return (
        field(1, *array.shape)
        + field(2, DATA_TYPES[array.dtype.name])
        + field(8, name)
        + field(9, array.tobytes())
    )


def write(path, inputs, nodes, outputs, constants=(), metadata=()):
    graph = field(1, *nodes) + field(5, *constants) + field(11, *inputs) + field(12, *outputs)
    entries = (field(1, key) + field(2, value) for key, value in dict(metadata).items())
    path.write_bytes(
        field(1, 8) + field(7, graph) + field(8, field(2, OPSET)) + field(14, *entries)
    )
    return path
