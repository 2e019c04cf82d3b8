"""Joins the ES modules of the GJS layer into one script, which GJS can load without an await."""

import re

from api import BANNER

IMPORT = re.compile(r'^import (?:([^;]+) from )?"(.+)";$', re.MULTILINE)
RE_EXPORT = re.compile(r'^export (\*|\{[^;]+\}) from "(.+)";$', re.MULTILINE)
EXPORT = re.compile(r"^export (?=(?:const|function|async function) (\w+|\{[^}]+\}))", re.MULTILINE)
PRELUDE = '"use strict";\nimports.gi.versions.GTensor = "1.0";\nconst modules = {};\n'


def names_in(text: str) -> list[str]:
    return re.findall(r"\w+", text)


class Script:
    """Each module becomes a function that runs after those that it imports."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources
        self.parts: list[str] = []
        # For each module, the expression for each name that it exports.
        self.exports: dict[str, dict[str, str]] = {}

    def load(self, specifier: str) -> str:
        """Gives an expression for the module."""
        if specifier.startswith("gi://"):
            return f"imports.gi.{names_in(specifier)[1]}"
        if not specifier.startswith("./"):
            return f"imports.{specifier}"
        if specifier not in self.exports:
            self.add(specifier)
        return f'modules["{specifier}"]'

    def add(self, specifier: str) -> None:
        exports = self.exports[specifier] = {}

        def bind(match: re.Match[str]) -> str:
            module = self.load(match[2])
            return f"const {match[1]} = {module};" if match[1] else ""

        def pass_on(match: re.Match[str]) -> str:
            module = self.load(match[2])
            names = self.exports[match[2]] if match[1] == "*" else names_in(match[1])
            exports.update({name: f"{module}.{name}" for name in names})
            return ""

        def declare(match: re.Match[str]) -> str:
            exports.update({name: name for name in names_in(match[1])})
            return ""

        body = IMPORT.sub(bind, self.sources[specifier.removeprefix("./")])
        body = EXPORT.sub(declare, RE_EXPORT.sub(pass_on, body))
        if unknown := re.search(r"^(import|export)\b.*", body, re.MULTILINE):
            raise SystemExit(f"{specifier}: this form is not supported: {unknown[0]}")
        fields = "".join(f"    {name}: {value},\n" for name, value in exports.items())
        self.parts.append(
            f'modules["{specifier}"] = (() => {{\n{body}\nreturn {{\n{fields}}};\n}})();\n'
        )


def entry_points(sources: dict[str, str]) -> dict[str, str]:
    """The script, and an ES module that exports the same objects."""
    script = Script(sources)
    main = script.load("./main.js")
    names = f"{{ {', '.join(script.exports['./main.js'])} }}"
    return {
        "GTensorJs.js": "\n".join([BANNER, PRELUDE, *script.parts, f"var {names} = {main};\n"]),
        "gtensor.js": (
            f'{BANNER}\nimport Gio from "gi://Gio";\n\n'
            "imports.searchPath.push(Gio.File.new_for_uri(import.meta.url).get_parent().get_uri());\n"
            f"export const {names} = imports.GTensorJs;\n"
        ),
    }
