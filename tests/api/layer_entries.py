"""The entries of the API listing that the GIR lacks: defaults, each language's idiom, and flags."""

import ast
import importlib
import inspect
import json
import re

from programs import run


def operator_entries(path):
    for name, operator in json.loads(path.read_text()).items():
        args = [
            f"{arg['name']}: {arg['type']}"
            + ("" if arg["default"] is None else f" = {arg['default']}")
            for arg in operator["args"]
        ]
        yield f"{name}({', '.join(args)})"


def is_public(name):
    return not name.startswith("_") or name.endswith("__")


def stub_entries(node, prefix):
    for child in node.body:
        if isinstance(child, ast.AnnAssign) and is_public(child.target.id):
            yield f"{prefix}{child.target.id}: {ast.unparse(child.annotation)}"
        elif isinstance(child, ast.FunctionDef) and is_public(child.name):
            kinds = "".join(f" @{ast.unparse(each)}" for each in child.decorator_list)
            signature = f"({ast.unparse(child.args)}) -> {ast.unparse(child.returns)}"
            yield f"{prefix}{child.name}{signature}{kinds}"
        elif isinstance(child, ast.ClassDef) and is_public(child.name):
            yield f"{prefix}{child.name}({', '.join(map(ast.unparse, child.bases))})"
            yield from stub_entries(child, f"{prefix}{child.name}.")


def module_entries(module_name):
    module = importlib.import_module(module_name)
    for name in getattr(module, "__all__", vars(module)):
        member = getattr(module, name)
        if (
            name.startswith("_") and not name.startswith(("__array", "__version__"))
        ) or inspect.ismodule(member):
            continue
        if not inspect.isfunction(inspect.unwrap(member)):
            yield f"{module_name}.{name}"
            continue
        signature = inspect.signature(member)
        parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        yield f"{module_name}.{name}{inspect.Signature(parameters)}"


def python_entries(stubs_path):
    yield from stub_entries(ast.parse(stubs_path.read_text()), "GTensor.")
    for module_name in "gtensor", "gtensor.fft", "gtensor.linalg":
        yield from module_entries(module_name)


def declarations(text):
    """Splits C-like text into declarations, each under the names of the blocks around it."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)
    blocks, pending = [], ""
    for line in map(str.strip, text.splitlines()):
        pending = f"{pending} {line}".strip()
        if line.startswith("}"):
            blocks.pop()
            if pending.endswith("{"):
                blocks.append(None)
        elif pending.endswith("{"):
            named = re.search(
                r"\b(?:class|interface|namespace|enum|errordomain|struct) (\w+)", pending
            )
            blocks.append(named and named[1])
            if all(blocks[:-1]):
                yield blocks[:-1], pending.removesuffix(" {")
        elif not pending.endswith((";", "set; }", "get; }", "construct; }")) and not re.fullmatch(
            r"\w+( = \d+)?,?", pending
        ):
            continue
        elif all(blocks):
            yield blocks, pending.rstrip(",;")
        pending = ""


def gjs_entries(path):
    for blocks, declaration in declarations(path.read_text()):
        # The form with named arguments repeats the one before it.
        if not re.search(r"\bnamed: \{", declaration) and declaration != "export {}":
            yield ": ".join([*blocks, declaration.removeprefix("export ")])


def vala_entries(path):
    # Attributes say how to reach C, which the GIR's entries cover.
    text = re.sub(r"\[[A-Z]\w+(?: \(.*?\))?\] ?", "", path.read_text())
    for blocks, declaration in declarations(text):
        if not declaration.startswith(("private ", "delegate ")):
            plain = re.sub(r"\b(public|sealed) |GTensor\.|global::", "", declaration)
            yield ": ".join([*blocks[1:], plain])


def command_entries(program):
    usage = run(program, "--help").stdout
    yield from re.findall(r"gtensor --\w+", usage)
    for command in re.findall(r"^  (\w+) ", usage, re.MULTILINE):
        yield f"gtensor {command}"
        for option in re.findall(
            r"^  ((?:-\w, )?--[\w-]+=?)", run(program, command, "--help").stdout, re.MULTILINE
        ):
            yield f"gtensor {command} {option}"


def build_option_entries(path):
    for name, kind in re.findall(r"option\(\s*'(\w+)',\s*type: '(\w+)'", path.read_text()):
        yield f"meson -D{name}={kind}"
