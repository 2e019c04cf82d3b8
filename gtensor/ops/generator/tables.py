"""Reads and checks the operator tables. doc/architecture.md describes their keys."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class ArgType:
    """How one type of argument is spelt in C."""

    tag: str  # its GtArgType
    member: str  # its member of GtArg
    core: str
    public: str


@dataclass(frozen=True)
class Enum:
    name: str
    doc: str
    values: dict[str, str]
    since: str | None = None


@dataclass(frozen=True)
class Arg:
    name: str
    type: str
    spelling: ArgType
    enum: Enum | None
    doc: str = "a tensor"
    default: Any = None
    keeps_dtype: bool = False
    takes_quantized: bool = False

    @property
    def is_list(self) -> bool:
        return self.type in ("ints", "tensors")


@dataclass(frozen=True)
class Op:
    name: str
    doc: str
    args: list[Arg]
    dtype: str
    gradient: str
    result: str = "same"
    returns: str = "the result"
    returns_list: bool = False
    also_returns: dict[str, str] = field(default_factory=dict)
    accepts: list[str] = field(default_factory=list)
    opaque: str = "convert"
    keeps_dnnl: bool = False
    driver: str | None = None
    out_form: bool = False
    in_place: bool = False
    has_sparse_form: bool = False
    since: str | None = None


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    summary: str
    enums: list[Enum]
    ops: list[Op]


TYPES = {
    "tensor": ArgType("TENSOR", "tensor", "GtTensor *", "GTensor *"),
    "tensors": ArgType("TENSORS", "tensors", "GtTensors ", "GTensor **"),
    "int": ArgType("INT", "integer", "gint64 ", "gint64 "),
    "ints": ArgType("INTS", "ints", "GtInts ", "const gint64 *"),
    "float": ArgType("FLOAT", "real", "double ", "double "),
    "bool": ArgType("BOOL", "boolean", "gboolean ", "gboolean "),
    "dtype": ArgType("DTYPE", "dtype", "GtDType ", "GTensorDType "),
    "string": ArgType("STRING", "string", "const char *", "const char *"),
    "generator": ArgType("GENERATOR", "generator", "GtGenerator *", "GTensorGenerator *"),
}

# Each GtDTypeRule, and what the reference says of it.
DTYPE_RULES = {
    "first": "",
    "promote": "The operands' dtypes are promoted.",
    "inexact": "Bools and integers give float32.",
    "accumulate": "Bools and integers give 64-bit integers.",
}

# The same for each GtResultRule.
RESULT_RULES = {
    "same": "",
    "bool": "The result is of bools.",
    "index": "The result is of int64.",
    "real": "Complex numbers give their real dtype.",
    "complex": "The result is complex, with parts of at least float32.",
}

# What the reference calls each category of dtype.
CATEGORIES = {
    "bool": "bools",
    "integer": "integers",
    "float": "floats",
    "complex": "complex numbers",
}

# Each family driver, and the type of its kernels.
DRIVERS = {"elementwise": "GtKernel", "reduction": "GtReductionKernel"}

GRADIENT_POLICIES = ("own", "composed", "none")


def read_arg(name: str, entry: str | dict[str, Any], enums: dict[str, Enum]) -> Arg:
    keys = {"type": entry} if isinstance(entry, str) else entry
    enum = enums.get(keys["type"])
    if enum is None:
        spelling = TYPES[keys["type"]]
    else:
        spelling = ArgType("CHOICE", "choice", f"Gt{enum.name} ", f"GTensor{enum.name} ")
    return Arg(name=name, spelling=spelling, enum=enum, **keys)


def read_op(
    name: str, entry: dict[str, Any], defaults: dict[str, Any], enums: dict[str, Enum]
) -> Op:
    arg_entries = defaults.get("args", {}) | entry.get("args", {})
    args = [read_arg(key, value, enums) for key, value in arg_entries.items()]
    op = Op(name=name, **(defaults | entry | {"args": args}))
    if op.dtype not in DTYPE_RULES:
        raise ValueError(f"unknown dtype rule {op.dtype!r}")
    if op.result not in RESULT_RULES:
        raise ValueError(f"unknown result rule {op.result!r}")
    if op.gradient not in GRADIENT_POLICIES:
        raise ValueError(f"unknown gradient policy {op.gradient!r}")
    return op


def read_enums(table: dict[str, Any]) -> list[Enum]:
    return [Enum(name, **entry) for name, entry in table.get("enums", {}).items()]


def read_families(paths: list[Path]) -> list[Family]:
    tables = {path: tomllib.loads(path.read_text("utf-8")) for path in paths}
    enums = {enum.name: enum for table in tables.values() for enum in read_enums(table)}
    sparse_forms = {name for table in tables.values() for name in table.get("sparse_forms", [])}

    families = []
    for path, table in tables.items():
        ops = []
        for name, entry in table["ops"].items():
            defaults = table.get("defaults", {}) | {"has_sparse_form": name in sparse_forms}
            try:
                ops.append(read_op(name, entry, defaults, enums))
            except (KeyError, TypeError, ValueError) as error:
                raise SystemExit(f"{path}: operator {name}: {error!r}") from error
        families.append(Family(path.stem, table["title"], table["summary"], read_enums(table), ops))
    return families
