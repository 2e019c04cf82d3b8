"""Reads operators.json as the methods that a tensor has in Python."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

# The classes of the namespace that argument types stand for. A choice names its own.
CLASSES = {"dtype": "DType", "generator": "Generator"}


@dataclass(frozen=True)
class Param:
    name: str
    kind: str  # a type of the tables, or "choice"
    doc: str
    class_name: str | None = None
    default: Any = None
    choices: tuple[str, ...] = ()

    @property
    def python_default(self) -> str:
        if self.kind in ("tensor", "dtype", "generator"):
            return "None"
        return repr(tuple(self.default) if isinstance(self.default, list) else self.default)


@dataclass(frozen=True)
class Method:
    name: str
    doc: str
    params: list[Param]
    n_results: int
    returns: str  # "tensors", "list" or "target"
    is_simple: bool

    @property
    def is_static(self) -> bool:
        return self.params[0].name != "self"

    @property
    def arguments(self) -> list[Param]:
        """The parameters after self."""
        return self.params[not self.is_static :]

    def shows_default(self, param: Param) -> bool:
        """A Python signature can have no default before a parameter without one."""
        return all(each.default is not None for each in self.params[self.params.index(param) :])


VIEWS = {"flatten", "narrow", "permute", "reshape", "select", "squeeze", "transpose", "unsqueeze"}


def read_param(arg: dict[str, Any]) -> Param:
    kind = "choice" if arg["enum"] else arg["type"]
    class_name = arg["type"] if arg["enum"] else CLASSES.get(kind)
    choices = tuple(arg["enum"]["values"]) if arg["enum"] else ()
    return Param(arg["name"], kind, arg["doc"], class_name, arg["default"], choices)


def read_methods(path: Path) -> list[Method]:
    methods = []
    for name, op in json.loads(path.read_text("utf-8")).items():
        returns = "list" if op["returns_list"] else "target" if op["in_place"] else "tensors"
        params = [read_param(arg) for arg in op["args"]]
        is_simple = bool(op["driver"]) or name in VIEWS
        method = Method(name, op["doc"], params, 1 + len(op["also_returns"]), returns, is_simple)
        methods.append(method)
        if op["out_form"]:
            out = Param("out", "tensor", "where the result goes")
            methods.append(
                replace(method, name=f"{name}_out", params=[*params, out], returns="target")
            )
    return methods
