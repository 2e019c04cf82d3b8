"""Has Meson build the content of the wheel. pyproject.toml names this file."""

import os
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

# What Meson installs in /site goes into the wheel. Headers and the like are left outside it.
MESON_OPTIONS = [
    "--prefix=/",
    "--bindir=site/_gtensor_wheel/bin",
    "--libdir=site/_gtensor_wheel/lib",
    "--localedir=site/_gtensor_wheel/locale",
    "-Dpython_dir=site",
    "-Dpython=enabled",
    "-Dintrospection=enabled",
    "-Dvapi=disabled",
    "-Dexamples=false",
    "-Dtests=false",
]


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        # pip compiles PyGObject, which from 3.51 on needs a library that no marker can ask about.
        can_build_newest = subprocess.call(["pkg-config", "--exists", "girepository-2.0"]) == 0
        metadata["dependencies"] = ["PyGObject>=3.42" + ("" if can_build_newest else ",<3.51")]


def keep_runtime_files(libdir: Path) -> None:
    """Leaves the typelib, the modules, and the library under its soname: a wheel holds no links."""
    [link] = libdir.glob("*.so")
    link.resolve().replace(libdir / link.readlink())
    link.unlink()
    shutil.rmtree(libdir / "pkgconfig")
    (libdir / "girepository-1.0/GTensorJs-1.0.typelib").unlink()


class MesonBuild(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        builds = Path(self.root, ".build")
        builds.mkdir(exist_ok=True)
        self.folder = tempfile.TemporaryDirectory(prefix="wheel-", dir=builds)
        build = Path(self.folder.name)

        options = [*MESON_OPTIONS, *shlex.split(os.environ.get("GTENSOR_MESON_OPTIONS", ""))]
        subprocess.check_call(["meson", "setup", *options, build, self.root])
        subprocess.check_call(["meson", "install", "-C", build, "--destdir", build / "staged"])

        site = build / "staged/site"
        keep_runtime_files(site / "_gtensor_wheel/lib")
        shutil.copytree(Path(__file__).with_name("site"), site, dirs_exist_ok=True)

        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(tag=f"cp311-abi3-{platform}", pure_python=False)
        build_data["force_include"] |= {str(path): path.name for path in site.iterdir()}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
