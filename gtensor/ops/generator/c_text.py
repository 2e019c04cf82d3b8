"""Lays out C text so that the generated files read like the written ones."""

import re
import textwrap
from collections.abc import Iterable

WIDTH = 100
BANNER = "/* Generated from the operator tables. Do not edit. */\n"


def listing(opening: str, items: Iterable[str], closing: str) -> str:
    """Puts comma-separated items between two texts, wrapped under the first item."""
    lines = [opening]
    for position, item in enumerate(items):
        if position == 0:
            lines[-1] += item
        elif len(lines[-1]) + len(item) + len(closing) + 2 <= WIDTH:
            lines[-1] += f", {item}"
        else:
            lines[-1] += ","
            lines.append(" " * len(opening) + item)
    return "\n".join(lines) + closing


def doc_comment(name: str, tags: Iterable[str], paragraphs: Iterable[str]) -> str:
    lines = [name, *tags]
    for paragraph in filter(None, paragraphs):
        lines += ["", *textwrap.wrap(paragraph, WIDTH - len(" * "), break_on_hyphens=False)]
    return "/**\n" + "".join(f" * {line}".rstrip() + "\n" for line in lines) + " */\n"


def constant(enum_name: str, value: str) -> str:
    """PadMode and reflect give PAD_MODE_REFLECT."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", f"{enum_name}_{value}").upper()


def enum_typedef(name: str, constants: Iterable[str]) -> str:
    return "typedef enum\n{\n" + "".join(f"  {each},\n" for each in constants) + f"}} {name};\n"


def includes(paths: Iterable[str]) -> str:
    return "".join(f'#include "gtensor/{path}"\n' for path in paths)
