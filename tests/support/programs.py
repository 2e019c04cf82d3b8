"""Runs the command and the example classifiers."""

import os
import re
import subprocess
import sys
from pathlib import Path

BUILD = Path(os.environ["GTENSOR_BUILD"])
SOURCE = Path(os.environ["GTENSOR_SOURCE"])
# What runs the programs of a cross build.
EMULATOR = os.environ.get("MESON_EXE_WRAPPER", "").split()
LANGUAGES = ["c", "python", "gjs", "vala"]


def run(*command):
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)


def multiplies_bfloat16():
    """Whether GTensor does so on this processor without being asked."""
    words = set(Path("/proc/cpuinfo").read_text().split())
    return {"AuthenticAMD", "avx512_bf16"} <= words or bool({"amx_bf16", "bf16"} & words)


def fetch(name):
    """By the command, since the peers' Python has a GLib of its own, without HTTPS."""
    return subprocess.check_output([BUILD / "gtensor/cli/gtensor", "fetch", name], text=True)[:-1]


def classify(language, model, *images):
    command = {
        "python": [sys.executable, SOURCE / "examples/python/classify.py"],
        "gjs": ["gjs", "-m", SOURCE / "examples/gjs/classify.js"],
    }.get(language, [BUILD / f"examples/classify-{language}"])
    return run(*command, model, *images)


def rankings(process):
    """For each image that a classifier printed, its labels and their percentages."""
    assert process.returncode == 0, process.stderr
    blocks = re.split(r"^\S.* ms\)$", process.stdout, flags=re.MULTILINE)[1:]
    return [
        [(label, float(score)) for score, label in re.findall(r"([\d.]+)%  (.*)", block)]
        for block in blocks
    ]
