"""Renews the parts of doc/performance.md that lie between markers."""

import argparse
import datetime
import io
import platform
import re
import statistics
import subprocess
import sys
from contextlib import redirect_stdout

from harness import PAGE, describe_processor, print_header, print_row, run_suite

# Each row's work, peers, suite, and pattern for the suite's workloads.
SUMMARIES = [
    ("Operators on 1M and 16M elements", "NumPy, PyTorch", "operators", " (1024|4096)×"),
    ("Operators on 1K elements, from C", "NumPy, PyTorch", "operators", " 32×"),
    ("Small calls from Python", "PyTorch", "python", ""),
    ("Fourier transforms", "NumPy, PyTorch", "fourier", ""),
    ("Sparse products", "SciPy, PyTorch", "sparse", ""),
    ("Factorisations", "Debian's NumPy", "linalg", ""),
    ("A training step", "PyTorch", "training", ""),
    ("Embedding sentences", "ONNX Runtime", "embedding", ""),
    (
        "Quantized, float16 and optimised files",
        "ONNX Runtime",
        "published",
        r"^(mini|mob|res)\w+\.",
    ),
]
PRINT_VERSIONS = """import importlib.metadata, sys
print(*map(importlib.metadata.version, sys.argv[1:]))"""


def narrowed(options, only):
    """For some workloads, on the most threads."""
    return argparse.Namespace(**vars(options) | {"only": only, "threads": [max(options.threads)]})


def print_machine(options):
    from suites import chat, models, speech

    packages = {
        options.peer_python: {
            "onnxruntime": "ONNX Runtime",
            "torch": "PyTorch",
            "numpy": "NumPy",
            "scipy": "SciPy",
        },
        chat.get_llama_python(): {"llama-cpp-python": "the llama.cpp of llama-cpp-python"},
        speech.get_peers_python(): {
            "faster-whisper": "faster-whisper",
            "pywhispercpp": "the whisper.cpp of pywhispercpp",
            "piper-tts": "Piper",
        },
    }
    peers = [f"OpenVINO {models.OPENVINO.partition('==')[2]}"]
    for python, names in packages.items():
        versions = subprocess.check_output([python, "-c", PRINT_VERSIONS, *names], text=True)
        peers += map(" ".join, zip(names.values(), versions.split(), strict=True))
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    print(f"Measured on {datetime.date.today()}: {describe_processor()}, with {system}.")
    print(f"The peers: {', '.join(peers)}.")


def print_summaries(options):
    print_header("Work", "Against the faster of", "Cases", "Geometric mean", "Lowest")
    for work, peers, suite, only in SUMMARIES:
        with redirect_stdout(sys.stderr):
            ratios = run_suite(suite, narrowed(options, only))
        worst = min(ratios, key=ratios.get)
        mean = statistics.geometric_mean(ratios.values())
        print_row(work, peers, len(ratios), f"{mean:.2f}×", f"{ratios[worst]:.2f}×, `{worst[0]}`")


PARTS = {
    "machine": print_machine,
    "models": lambda options: run_suite("models", options),
    "precision": lambda options: run_suite("precision", options),
    "chat": lambda options: run_suite("chat", narrowed(options, "SmolLM2|1B Q4_0 0")),
    "speech": lambda options: run_suite("speech", narrowed(options, "base|errors|voices")),
    "summaries": print_summaries,
}


class Transcript(io.StringIO):
    """Keeps what is printed, and shows it too."""

    def write(self, text):
        print(text, end="", file=sys.__stdout__, flush=True)
        return super().write(text)


def renew(part, options):
    with redirect_stdout(Transcript()) as transcript:
        PARTS[part](options)
    marked = re.compile(f"(?<=<!-- begin {part} -->\n).*?(?=<!-- end {part} -->)", re.DOTALL)
    text = f"\n{transcript.getvalue().strip()}\n\n"
    PAGE.write_text(marked.sub(lambda _: text, PAGE.read_text("utf-8")), "utf-8")
