"""The example app's real window, on an X server of its own."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from programs import SOURCE

# Nothing of the desktop that the tests may be running on.
ISOLATION = {
    "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    "GDK_BACKEND": "x11",
    "GDK_SCALE": "1",
    "GSETTINGS_BACKEND": "memory",
    "GSK_RENDERER": "cairo",
    "GTK_A11Y": "none",
    "LC_ALL": "C.UTF-8",
}

needs_display = pytest.mark.skipif(
    not (shutil.which("gjs") and shutil.which("xvfb-run")), reason="needs gjs and xvfb"
)


class Remote:
    """Talks to window-remote.js."""

    def __init__(self, folder, *arguments, env=os.environ):
        self.picture, self.log = folder / "picture.png", folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [
                    "xvfb-run",
                    "--auto-servernum",
                    "timeout",
                    "120",
                    "gjs",
                    "-m",
                    SOURCE / "tests/gjs/window.js",
                    *arguments,
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=env | ISOLATION | {"XDG_CONFIG_HOME": str(folder)},
            )

    def __enter__(self):
        return self

    def __exit__(self, kind, *exception):
        if kind is None:
            self.close()
        else:
            self.process.communicate()

    def do(self, action, *given, picture=None, settles=True):
        print(
            json.dumps({"action": action, "given": given, "picture": picture, "settles": settles}),
            file=self.process.stdin,
            flush=True,
        )
        answer = self.process.stdout.readline()
        assert answer.startswith("{"), answer + self.log.read_text()
        return json.loads(answer)

    def drop(self, path):
        return self.do("drop", path.as_uri())

    def see(self):
        self.do("wait", picture=str(self.picture))
        return np.asarray(Image.open(self.picture).convert("RGB"), int)

    def close(self):
        """It must end well, and without a warning."""
        rest, _ = self.process.communicate()
        ending = self.process.returncode, rest, self.log.read_text()
        assert ending == (0, "", ""), ending
