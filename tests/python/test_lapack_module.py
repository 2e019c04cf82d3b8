"""LAPACK is loaded at its first use, and the process is left as it was."""

import sys

import pytest
from optional_modules import needs_module
from programs import run

pytestmark = needs_module("lapack")

START = """
import pathlib, gtensor
x = gtensor.eye(300) * 2
def is_loaded():
    return "lapack" in pathlib.Path("/proc/self/maps").read_text()
"""


def output_of(code):
    process = run(sys.executable, "-c", START + code)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout.splitlines()


def test_it_is_loaded_at_its_first_use():
    code = """
gtensor.linalg.matrix_norm(x @ x), gtensor.fft.fft(x)
print(is_loaded(), x.inv()[0, 0].item(), is_loaded())
"""
    assert output_of(code) == ["False 0.5 True"]


def test_all_else_works_without_it(tmp_path, monkeypatch):
    (tmp_path / "liblapack.so.3").write_bytes(b"")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=":")
    code = """
try:
    x.inv()
except Exception as error:
    print(error.message)
print(x.matrix_power(2).trace().item())
"""
    message, trace = output_of(code)
    assert "inv: GTensor’s “lapack” module, which needs liblapack, cannot be loaded" in message
    assert trace == "1200.0"


def test_a_forked_child_can_factorise():
    code = """
import os, signal
x.inv()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(x.inv()[0, 0].item() != 0.5)
print(os.wait()[1])
"""
    assert output_of(code) == ["0"]


def test_openblas_keeps_the_hosts_thread_count():
    code = """
import ctypes
gtensor.set_num_threads(1)
x.inv()
lapack = ctypes.CDLL("liblapack.so.3")
if hasattr(lapack, "openblas_set_num_threads"):
    lapack.openblas_set_num_threads(3)
    x.inv()
    print(lapack.openblas_get_num_threads())
"""
    if not (counts := output_of(code)):
        pytest.skip("this LAPACK is not OpenBLAS")
    assert counts == ["3"]
