"""Completes the type stubs: write_stubs.py IDIOMS_PYI GIR OPERATORS_JSON OUTPUT"""

import ast
import sys
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import gir_stubs
from operator_table import Method, Param, read_methods

TYPES = {
    "tensor": "_Operand",
    "tensors": "Sequence[_Operand]",
    "ints": "_Ints",
    "int": "SupportsIndex",
    "string": "str",
}
UNARY_SIGNS = ("neg", "pos", "abs", "invert")
COMPARISONS = ("lt", "le", "gt", "ge")
BINARY_SIGNS = (
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "matmul",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
)


def spell_param(method: Method, param: Param) -> str:
    text = param.class_name or TYPES.get(param.kind, param.kind)
    if param.kind in ("dtype", "choice"):
        text += " | str"
    if param.default is not None:
        text += " | None"
    return f"{param.name}: {text}" + (
        f" = {param.python_default}" if method.shows_default(param) else ""
    )


def spell_operator(method: Method) -> str:
    params = [spell_param(method, param) for param in method.arguments]
    results = ", ".join(["Tensor"] * method.n_results)
    result = (
        "list[Tensor]"
        if method.returns == "list"
        else f"tuple[{results}]"
        if method.n_results > 1
        else results
    )
    opening = (
        "@staticmethod\n" * method.is_static
        + f"def {method.name}("
        + "self, " * (not method.is_static)
    )
    if [param.kind for param in method.arguments] != ["ints"]:
        return f"{opening}{', '.join(params)}) -> {result}:\n    {method.doc!r}\n"
    # Its only list may be spread out.
    return f"{opening}{params[0]}, *more: SupportsIndex) -> {result}:\n    {method.doc!r}\n"


def spell_signs() -> list[str]:
    binary = [*COMPARISONS, *(form + name for name in BINARY_SIGNS for form in ("", "r", "i"))]
    return [f"def __{name}__(self) -> Tensor: ...\n" for name in UNARY_SIGNS] + [
        f"def __{name}__(self, other: _Operand, /) -> Tensor: ...\n" for name in binary
    ]


def name_of(node: ast.stmt) -> str:
    if isinstance(node, ast.AnnAssign):
        return ast.unparse(node.target)
    return node.name if isinstance(node, ast.FunctionDef) else ast.unparse(node)


def spell_class(name: str, base: str, members: list[str], written: str | None) -> str:
    """The first member of each name wins, and a written one comes first."""
    text = written or f"class {name}({base}):"
    names = {
        name_of(node)
        for node in ast.walk(ast.parse(written or ""))
        if isinstance(node, ast.FunctionDef | ast.AnnAssign)
    }
    body = []
    for member in members:
        if (key := name_of(ast.parse(member).body[0])) not in names:
            names.add(key)
            body.append(member)
    return f"{text}\n{textwrap.indent(''.join(body) or '...', '    ')}\n"


def stubs(idioms: str, namespace: ElementTree.Element, methods: list[Method]) -> str:
    written = {
        node.name: ast.get_source_segment(idioms, node) or ""
        for node in ast.parse(idioms).body
        if isinstance(node, ast.ClassDef)
    }
    classes = gir_stubs.spell_classes(namespace)
    classes["Tensor"][1][:0] = [*spell_signs(), *map(spell_operator, methods)]

    text = idioms
    for name, (base, members) in classes.items():
        whole = spell_class(name, base, members, written.get(name))
        text = text.replace(written[name], whole) if name in written else f"{text}\n{whole}"
    return "".join(
        [
            text,
            *gir_stubs.spell_functions(namespace, namespace),
            *gir_stubs.spell_constants(namespace),
        ]
    )


if __name__ == "__main__":
    idioms_path, gir_path, table_path, output_path = map(Path, sys.argv[1:])
    (gir_namespace,) = ElementTree.parse(gir_path).iterfind("{*}namespace")
    output_path.write_text(
        stubs(idioms_path.read_text("utf-8"), gir_namespace, read_methods(table_path)), "utf-8"
    )
