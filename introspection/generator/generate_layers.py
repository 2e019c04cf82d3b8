"""Generates what the GJS and Vala layers need, from the GIR and operators.json."""

import argparse
from collections.abc import Callable
from pathlib import Path

import gjs_code
import typescript_code
import vala_code
from api import read_api


def gjs_files(gir: str, operators: str, declarations: str) -> dict[str, str]:
    api = read_api(gir, operators)
    return {
        "signatures.js": gjs_code.signatures(api),
        "namespace.js": gjs_code.namespace(api),
        "gtensor.d.ts": typescript_code.declarations(api, declarations),
    }


def metadata_files(gir: str, operators: str, fixes: str) -> dict[str, str]:
    return {"GTensor-1.0.metadata": vala_code.metadata(read_api(gir, operators), fixes)}


def vapi_files(plain: str, idiom: str, typed_data: str) -> dict[str, str]:
    return {"gtensor-1.0.vapi": vala_code.extend_vapi(plain, idiom, typed_data)}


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

    files = PARTS[options.part](*(path.read_text("utf-8") for path in options.inputs))
    for name, text in files.items():
        (options.folder / name).write_text(text, "utf-8")


if __name__ == "__main__":
    main()
