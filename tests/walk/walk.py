"""Calls every public name of the Python layer with arguments of the wrong types.

Each call is printed before it is made, so the last line names one that crashed.
"""

import contextlib
import functools
import inspect
import os
import random
import sys
import types
import warnings

import _gtensor_native
import gi
import numpy as np
from gi.repository import Gio, GLib, GObject, GTensor

import gtensor

MAX_ARGUMENTS = 5
SEARCH_STEPS = 40


class Liar:
    """Claims to be a number, a sequence and an array, and fails at each."""

    def fail(self, *args, **kwargs):
        raise KeyError("on purpose")

    __index__ = __float__ = __bool__ = __len__ = __getitem__ = __array__ = __repr__ = fail

    def __dlpack__(self, **kwargs):
        return 1


def released():
    tensor = gtensor.ones(2)
    tensor.release()
    return tensor


def cycle():
    items = [1]
    items.append(items)
    return items


def done_future():
    future = GTensor.Future()
    future.complete(GTensor.IValue.new_int(1))
    return future


def buzz():
    """It swells and fades, so that it passes for a voice."""
    return gtensor.asarray(np.sin(np.arange(8000) / 5) * np.hanning(8000) ** 4)


@functools.cache
def sound_file():
    buzz().save_audio_to_file("buzz.wav", 16000)
    return "buzz.wav"


NAMES = {**vars(), "gt": gtensor, "G": GTensor, "np": np, "Gio": Gio, "GLib": GLib, "sys": sys}
TAME = ["gt.ones((2, 2))", "1", "'x'", "[1]", "0.5", "None", "G.IValue.new_int(1)", "gt.arange(2)"]
WRONG = [
    *("None", "True", "-1", "2**63", "-2**63", "10**400", "1.5", "gt.nan", "1j", "...", "object()"),
    *("''", "'a\\0b'", "'__class__'", "b'\\xff'", "bytearray(3)", "int", "print"),
    *("[]", "[None]", "['x']", "[1.5]", "[2**64]", "[[1], 2]", "cycle()", "{1}", "iter([1, 'x'])"),
    *("{'x': None}", "{1: 1}", "{'x': G.Storage()}", "slice('x', 2**70)", "(..., ..., None)"),
    *("Liar()", "[Liar()]", "G.Tensor()", "released()", "[released()]", "gt.float32"),
    *("GObject.Object()", "[GObject.Object()]", "G.Storage()", "[G.Module()]", "G.IValue()"),
    *("GObject.Value()", "GLib.Bytes()", "GLib.Error()", "Gio.Task()", "gt.ones(0).__dlpack__()"),
    *("gt.eye(2).to_sparse_coo()", "np.ones(2, '>f4')", "np.array(['x'])", "np.array([None])"),
    *("np.zeros(2, 'i1,f8')", "np.ones((1,) * 17)", "memoryview(b'abcd')[::-2]"),
]
UNINITIALISED = "G.Tensor.__new__(G.Tensor)"
# PyGObject itself crashes on these where it wants another class, so only the extension gets them.
NATIVE_ONLY = [UNINITIALISED, f"[{UNINITIALISED}]"]
# Its newer versions do not survive this either, where they want an enum.
(WRONG if gi.version_info < (3, 50) else NATIVE_ONLY).append("'\\ud800'")
# How to make an instance that is more use than a bare one. A pending future would block.
INSTANCES = {
    "Tensor": "gt.ones((2, 2))",
    "IValue": "G.IValue.new_list(G.Tag.ANY, [G.IValue.new_int(1)])",
    "Future": "done_future()",
    "Model": "G.Model.new_from_file(sys.argv[1])",
    "Port": "G.Model.new_from_file(sys.argv[1]).get_inputs()[0]",
    "Optimizer": "G.Optimizer.new_sgd(G.Linear(2, 2), 0.1, 0, 0)",
    "Linear": "G.Linear(2, 2)",
} | {
    name: f"G.{name}.new_from_file(sys.argv[2] + '/{model}')"
    for name, model in {
        **dict.fromkeys(("Tokenizer", "TextEmbedder", "TextClassifier"), "bert"),
        "TextGenerator": "llama",
        "Transcriber": "whisper",
        "Synthesizer": "voice",
        "ImageClassifier": "vit",
        "ObjectDetector": "detector.onnx",
        "ImageFilter": "doubler.onnx",
    }.items()
}
INSTANCES |= {"TextTask": INSTANCES["TextEmbedder"], "ImageTask": INSTANCES["ImageFilter"]}
INSTANCES |= dict.fromkeys(("Chat", "GenerationTask"), f"G.Chat({INSTANCES['TextGenerator']})")
INSTANCES["Message"] = INSTANCES["TextGenerator"] + ".complete_full('x')"
INSTANCES |= {
    "Encoding": INSTANCES["Tokenizer"] + ".encode_full('x')",
    "DecodeStream": f"G.DecodeStream.new({INSTANCES['Tokenizer']})",
    "Prediction": INSTANCES["TextClassifier"] + ".classify('x')[0]",
    "Detection": INSTANCES["ObjectDetector"] + ".detect(gt.zeros((2, 2), dtype=gt.uint8))[0]",
    "Transcript": INSTANCES["Transcriber"] + ".transcribe(buzz())",
    "Segment": INSTANCES["Transcriber"] + ".transcribe(buzz())[0]",
    "AudioReader": "G.AudioReader.new_from_file(sound_file())",
    "QuantizedTensor": "gt.ones((1, 32)).quantize(G.Quantization.Q8_0)",
}


@functools.cache
def compiled(text):
    return compile(text, "<walk>", "eval")


def evaluate(text):
    return eval(compiled(text), NAMES)


def attempt(callee, arguments):
    os.write(1, f"{callee}({', '.join(arguments)})\n".encode())
    with contextlib.suppress(Exception):
        evaluate(callee)(*map(evaluate, arguments))
        return True
    return False


def is_native(callee):
    with contextlib.suppress(Exception):
        return isinstance(evaluate(callee), types.BuiltinFunctionType | types.MethodWrapperType)
    return False


def walk(callee):
    """Looks for a call that works, then puts each wrong value in each of its places."""
    draw = random.Random(callee)
    counts = range(1, MAX_ARGUMENTS + 1)
    baseline = TAME[:1] if attempt(callee, []) else TAME[:2]
    for _ in range(SEARCH_STEPS):
        arguments = draw.choices(TAME, k=draw.choices(counts, [8, 8, 3, 1, 1])[0])
        if attempt(callee, arguments):
            baseline = arguments
            break
    if INSTANCES["Tensor"] in callee:
        for instance in ("released()", UNINITIALISED):
            attempt(callee.replace(INSTANCES["Tensor"], instance), [])
            attempt(callee.replace(INSTANCES["Tensor"], instance), baseline)
    for place in range(len(baseline)):
        for wrong in WRONG + NATIVE_ONLY * is_native(callee):
            attempt(callee, [*baseline[:place], wrong, *baseline[place + 1 :]])


def members(owner):
    """What a class has of its own, with the signs and protocols."""
    inherited = set(GObject.Object.__mro__) | {GObject.GInterface, GObject.GBoxed}
    ours = [base for base in owner.__mro__ if base not in inherited]
    parents = [base for base in ours if base.__name__ not in (owner.__name__, "TensorBase")]
    names = {name for base in ours if base not in parents for name in vars(base)}
    if parents:
        names -= set(vars(_gtensor_native.TensorBase))
    return sorted(name for name in names if name[:1] != "_" or name[:2] == "__")


def callees():
    for module in ("gt", "G", "_gtensor_native"):
        for name in dir(NAMES[module]):
            value = getattr(NAMES[module], name, None) if name[0] != "_" else None
            if not callable(value) or name.endswith(("Class", "Interface")):
                continue
            yield f"{module}.{name}"
            if module != "G" or not inspect.isclass(value) or issubclass(value, int):
                continue
            instance = INSTANCES.get(name, f"G.{name}()")
            for member in members(value):
                attribute = inspect.getattr_static(value, member)
                if inspect.isdatadescriptor(attribute) and member[0] != "_":
                    yield f"(lambda: {instance}.{member})"
                    yield f"(lambda value: setattr({instance}, '{member}', value))"
                elif member.endswith("_async"):
                    # Without a callback, PyGObject 3.50 and later mishandle a wrong cancellable.
                    yield f"functools.partial({instance}.{member}, callback=slice)"
                elif callable(getattr(value, member, None)):
                    yield f"{instance}.{member}"


warnings.simplefilter("ignore")
GLib.log_set_always_fatal(GLib.LogLevelFlags.LEVEL_CRITICAL | GLib.LogLevelFlags.LEVEL_WARNING)
gtensor.set_num_threads(1)
for callee in [*callees()]:
    walk(callee)
    while GLib.MainContext.default().iteration(False):
        pass
