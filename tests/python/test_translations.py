"""Messages follow the user's language; numbers in files and printed values do not."""

import os
import subprocess
import sys

import pytest
from programs import BUILD, run

COMMAND = BUILD / "gtensor/cli/gtensor"

# The index needs more than 32 bits, so its format is one that gettext fills in at run time.
OUT_OF_RANGE = {
    "de": "select: Der Index 1099511627776 liegt bei der Größe 3 außerhalb des gültigen Bereichs",
    "es": "select: el índice 1099511627776 está fuera de los límites para el tamaño 3",
    "fr": "select: index 1099511627776 is out of range for size 3",
}

SELECT_IN_PYTHON = """
import locale, sys
from gi.repository import GLib, GTensor
locale.setlocale(locale.LC_ALL, "")
try:
    GTensor.Tensor.zeros([3]).select(0, 2**40)
except GLib.Error as error:
    sys.stdout.buffer.write(error.message.encode())
"""

SELECT_IN_GJS = """
try {
    const { GTensor } = imports.gi;
    GTensor.Tensor.zeros([3], GTensor.DType.FLOAT32, GTensor.Layout.STRIDED).select(0, 2 ** 40);
} catch (error) {
    print(error.message);
}
"""

NUMBERS = """
import locale
from gi.repository import GTensor
import gtensor
locale.setlocale(locale.LC_ALL, "")
print(locale.str(0.5))
print(gtensor.asarray([0.5, 1234.25]))
print(GTensor.IValue.new_double(0.125).to_string())
layer = GTensor.Linear(1, 1)
archive = GTensor.Archive.new()
GTensor.Optimizer.new_sgd(layer, 0.25).save_state(archive)
print(*archive.get_metadata().values())
resumed = GTensor.Optimizer.new_sgd(layer, 1)
resumed.load_state(archive)
print(resumed.get_learning_rate())
"""

# The least that makes a locale, so that the system needs neither German nor the sources for it.
CHARMAP = """
CHARMAP
<U0000>..<U007F> \\x00
END CHARMAP
"""
LOCALE = """
LC_NUMERIC
decimal_point ","
thousands_sep "."
grouping 3
END LC_NUMERIC
"""


@pytest.fixture(scope="module")
def run_in(tmp_path_factory):
    """Runs a command in a language and with a decimal comma, and gives its output."""
    folder = tmp_path_factory.mktemp("locales")
    (folder / "charmap").write_text(CHARMAP)
    (folder / "source").write_text(LOCALE)
    process = run(
        "localedef", "-c", "-f", folder / "charmap", "-i", folder / "source", folder / "comma"
    )
    # 1 stands for warnings, here of the categories that are missing.
    assert process.returncode <= 1, process.stderr

    environment = {name: text for name, text in os.environ.items() if not name.startswith("LC_")}
    environment |= {"LANG": "C.UTF-8", "LC_MESSAGES": "comma", "LC_NUMERIC": "comma"}
    environment |= {"LOCPATH": folder, "GTENSOR_LOCALEDIR": BUILD / "po"}

    def output_of(language, *command, **variables):
        return subprocess.run(
            command,
            env=environment | {"LANGUAGE": language} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        ).stdout.strip()

    return output_of


@pytest.mark.parametrize("language", OUT_OF_RANGE)
def test_an_error_in_python(run_in, language):
    assert run_in(language, sys.executable, "-c", SELECT_IN_PYTHON) == OUT_OF_RANGE[language]


def test_an_error_in_gjs(run_in):
    assert run_in("es", "gjs", "-c", SELECT_IN_GJS) == OUT_OF_RANGE["es"]


def test_a_message_is_utf8_in_an_ascii_locale(run_in):
    assert run_in("de", sys.executable, "-c", SELECT_IN_PYTHON, LC_CTYPE="C") == OUT_OF_RANGE["de"]


@pytest.mark.parametrize(
    ("language", "message"),
    [
        ("de", "Keine safetensors-, GGUF-, .npy- oder .npz-Datei: Sie ist leer"),
        ("es", "no es un archivo safetensors, GGUF, .npy ni .npz: está vacío"),
    ],
)
def test_an_error_of_the_library_in_the_command(run_in, tmp_path, language, message):
    (tmp_path / "empty.npy").touch()
    assert run_in(language, COMMAND, "info", tmp_path / "empty.npy").endswith(message)


def test_the_help_of_the_command(run_in):
    assert run_in("es", COMMAND, "--help").startswith("Uso: gtensor COMANDO")
    text = run_in("de", COMMAND, "run", "--help")
    for part in ["MODELL", "Führt ein ONNX-Modell", "--output=DATEI", "N Threads", "Eine EINGABE"]:
        assert part in text


def test_numbers_keep_their_point(run_in):
    local, tensor, value, state, rate = run_in("de", sys.executable, "-c", NUMBERS).splitlines()
    assert local == "0,5"
    assert "0.5000" in tensor and "1234.2500" in tensor
    assert "0.125" in value
    assert "0.25" in state.split()
    assert rate == "0.25"
