"""Turns the operator tables into C, and into JSON for the language layers and the tests."""

import argparse
import dataclasses
import json
from pathlib import Path

import core_code
import public_code
from tables import Enum, Family, read_families


def core_files(families: list[Family], enums: list[Enum]) -> dict[str, str]:
    ops = [op for family in families for op in family.ops]
    return {
        "operators.h": core_code.header(ops, enums),
        "operators.c": core_code.source(ops),
        "operators.json": json.dumps({op.name: dataclasses.asdict(op) for op in ops}, indent=1),
    }


def public_headers(families: list[Family], enums: list[Enum]) -> dict[str, str]:
    return {
        "g-tensor-choices.h": public_code.enums_header(enums),
        "g-tensor-operators.h": public_code.umbrella_header(families),
        **{f"g-tensor-{family.name}.h": public_code.header(family) for family in families},
    }


def public_sources(families: list[Family], _enums: list[Enum]) -> dict[str, str]:
    return {f"g-tensor-{family.name}.c": public_code.source(family) for family in families}


PARTS = {"core": core_files, "headers": public_headers, "wrappers": public_sources}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("folder", type=Path, help="where the files go")
    parser.add_argument("tables", type=Path, nargs="+")
    options = parser.parse_args()

    families = read_families(options.tables)
    enums = [enum for family in families for enum in family.enums]
    for name, text in PARTS[options.part](families, enums).items():
        (options.folder / name).write_text(text, "utf-8")


if __name__ == "__main__":
    main()
