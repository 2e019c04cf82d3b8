"""Generates what the GJS and Vala layers need, from the GIR and operators.json."""

import argparse
from collections.abc import Callable
from pathlib import Path

import gjs_code
import gjs_script
import typescript_code
import vala_code
from api import read_api


def read(path: Path) -> str:
    return path.read_text("utf-8")


def gjs_files(gir: Path, operators: Path, declarations: Path, *modules: Path) -> dict[str, str]:
    api = read_api(read(gir), read(operators))
    sources = {path.name: read(path) for path in modules}
    sources |= {"signatures.js": gjs_code.signatures(api), "namespace.js": gjs_code.namespace(api)}
    return gjs_script.entry_points(sources) | {
        "gtensor.d.ts": typescript_code.declarations(api, read(declarations))
    }


def metadata_files(gir: Path, operators: Path, fixes: Path) -> dict[str, str]:
    api = read_api(read(gir), read(operators))
    return {"GTensor-1.0.metadata": vala_code.metadata(api, read(fixes))}


def vapi_files(plain: Path, idiom: Path, typed_data: Path) -> dict[str, str]:
    return {"gtensor-1.0.vapi": vala_code.extend_vapi(read(plain), read(idiom), read(typed_data))}


PARTS: dict[str, Callable[..., dict[str, str]]] = {
    "gjs": gjs_files,
    "metadata": metadata_files,
    "vapi": vapi_files,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("folder", type=Path, help="where the files go")
    parser.add_argument("inputs", type=Path, nargs="+")
    options = parser.parse_args()

    files = PARTS[options.part](*options.inputs)
    for name, text in files.items():
        (options.folder / name).write_text(text, "utf-8")


if __name__ == "__main__":
    main()
