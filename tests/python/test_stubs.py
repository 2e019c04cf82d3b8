"""The type stubs, as a user's checker sees them."""

import ast
import sys

from bridge import GTensor
from programs import BUILD, run

STUBS = BUILD / "introspection/python/gi-stubs/repository/GTensor.pyi"

# With --strict, an ignore comment on a line that has no such error is itself one.
PROGRAM = """
from pathlib import Path
from typing import Any, assert_type

import gtensor
from gi.repository import GTensor
from gi.repository.GTensor import Archive, DType, IValue, Model, Module, Optimizer, Tensor

x = Tensor([[1.0, 2.0]], DType.FLOAT32)
x += 1
assert_type(2 * x[:, None, ...] @ x.mT == 0, Tensor)
assert_type(x.sum(0, keepdim=True).reshape(1, 2).shape, tuple[int, ...])
assert_type(Tensor.zeros([2], "int8").topk(1), tuple[Tensor, Tensor])
assert_type(x.get_sizes(), list[int])
assert_type(gtensor.asarray([1]), Tensor)
assert_type(gtensor.load("file"), Tensor | dict[str, Tensor])
assert_type(Archive.new_from_file(Path("file"))["name"], Tensor)
assert_type(Model.new_from_file("file").run({"x": x}), dict[str, Any])
assert_type(IValue.from_native(x).get_tensor(), Tensor)
Module().training = Optimizer.new_adamw(Module()).learning_rate > 0
assert_type(GTensor.Hub().fetch("org/name"), str)
x.save_audio_to_file("file", 8000, "flac")

async def ask(chat: GTensor.Chat) -> None:
    assert_type(await chat.send_async("Hello"), str)
    assert_type(await GTensor.Tokenizer.new_from_gfile_async("folder"), GTensor.Tokenizer)
    chat.generator = chat.generator  # type: ignore[misc]

x.sum(axis=0)  # type: ignore[call-arg]
x.softmax(0.5)  # type: ignore[arg-type]
x.add(None)  # type: ignore[arg-type]
"""


def test_the_stubs_name_only_what_exists():
    def check(node, owner):
        for child in node.body:
            if isinstance(child, ast.ClassDef | ast.FunctionDef) and not child.name.startswith("_"):
                member = getattr(owner, child.name)
                yield from check(child, member)
                yield child.name

    assert set(check(ast.parse(STUBS.read_text()), GTensor)) > set(GTensor.list_operators())


def test_a_typed_program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    process = run(sys.executable, "-m", "mypy", "--strict", "-c", PROGRAM)
    assert process.returncode == 0, process.stdout
