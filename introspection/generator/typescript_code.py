"""Writes the TypeScript declarations of the GJS module."""

import re
import textwrap

from api import BANNER, Api, Class, Function, Value

RESULT_TYPES = {
    "int": "number",
    "float": "number",
    "bool": "boolean",
    "string": "string",
    "GLib.Bytes": "Bytes",
    "GObject.Value": "unknown",
    "gpointer": "unknown",
}

# What arguments.js converts.
PARAM_TYPES = RESULT_TYPES | {
    "int": "Integer",
    "int[]": "Integer | readonly Integer[]",
    "string[]": "string | readonly string[]",
    "Tensor": "Operand",
    "IValue": "Native",
    "GLib.Bytes": "Bytes | Uint8Array",
    "Gio.File": "string | GObject",
    "Gio.Cancellable": "GObject",
}

# tasks.js lets these properties take an object too.
JSON_PROPERTIES = ("json_schema", "template_variables")

RESERVED_WORDS = {"default", "function", "new", "var"}


def spell(name: str, api: Api, is_param: bool) -> str:
    known = PARAM_TYPES if is_param else RESULT_TYPES
    if name in known:
        return known[name]
    if name.endswith("[]"):
        return f"{'ReadonlyArray' if is_param else 'Array'}<{spell(name[:-2], api, is_param)}>"
    if name.endswith("{}"):
        return f"Record<string, {spell(name[:-2], api, is_param)}>"
    if is_param and name in api.enums:
        return f"{name} | Lowercase<keyof typeof {name}>"
    if "." in name:
        # Other libraries' declarations may not be installed, so their objects go unchecked.
        return "object" if is_param else "any"
    return name


def value_type(value: Value, api: Api, is_param: bool) -> str:
    return spell(value.type, api, is_param) + (" | null" if value.is_nullable else "")


def result_type(function: Function, api: Api) -> str:
    if function.finish is not None:
        return f"Promise<{result_type(function.finish, api)}>"
    values = [value for value in (function.returned, *function.outs) if value is not None]
    types = [value_type(value, api, False) for value in values] or ["void"]
    return types[0] if len(types) == 1 else f"[{', '.join(types)}]"


def declare(param: Value, api: Api, is_optional: bool) -> str:
    name = param.name + "_" * (param.name in RESERVED_WORDS)
    kind = (
        "Tensor | string | GObject" if name in ("image", "sound") else value_type(param, api, True)
    )
    return f"{name}{'?' * is_optional}: {kind}"


def parameter_lists(params: list[Value], api: Api) -> list[str]:
    """All by position, and then each way of giving the last ones by name."""
    n_required = max((i + 1 for i, each in enumerate(params) if not each.is_optional), default=0)
    required = [declare(each, api, False) for each in params]
    optional = [declare(each, api, True) for each in params]
    lists = [required[:n_required] + optional[n_required:]]
    for split in range(n_required, len(params)):
        lists.append([*required[:split], f"named: {{ {'; '.join(optional[split:])} }}"])
    return [", ".join(each) for each in lists]


def comment(doc: str) -> str:
    """The first paragraph, without gtk-doc's marks."""
    text = " ".join(doc.split("\n\n")[0].split()).replace("*/", "* /")
    text = re.sub(r"%(TRUE|FALSE|NULL)\b", lambda match: match[1].lower(), text)
    text = re.sub(r"(?<!\w)[@#%](\w+)", r"`\1`", text)
    return f"/** {text} */\n" if text else ""


def overloads(function: Function, api: Api, prefix: str) -> str:
    name = f'"{function.name}"' if function.name == "new" else function.name
    lists = parameter_lists(function.params, api)
    if function.name == "new" and any(each.parent == function.owner for each in api.classes):
        # TypeScript wants a subclass's static functions to fit its parent's.
        lists = [each or "...unused: any[]" for each in lists]
    return "".join(
        f"{comment(function.doc)}{prefix}{name}({params}): {result_type(function, api)};\n"
        for params in lists
    )


def property_declarations(each: Class, api: Api) -> str:
    """GJS gives each property a name in camel case too."""
    lines = []
    for value in (*each.read_only, *each.writable):
        is_colors = value.type == "GLib.Variant"
        result = "number[]" if is_colors else value_type(value, api, False)
        given = "number | readonly number[]" if is_colors else value_type(value, api, True)
        given += " | object" * (value.name in JSON_PROPERTIES)
        camel = re.sub("_(.)", lambda match: match[1].upper(), value.name)
        for name in dict.fromkeys((value.name, camel)):
            if value in each.read_only:
                lines.append(f"readonly {name}: {result};\n")
            elif given == result:
                lines.append(f"{name}: {result};\n")
            else:
                lines.append(f"get {name}(): {result};\nset {name}(value: {given});\n")
    return "".join(lines)


def signal_declarations(each: Class, api: Api) -> str:
    """An overload hides those of the parent, so each class repeats what it inherits."""
    by_name = {other.name: other for other in api.classes}
    lineage = [each]
    while lineage[-1].parent in by_name:
        lineage.append(by_name[lineage[-1].parent or ""])
    if not any(other.signals or other.read_only or other.writable for other in lineage):
        return ""

    handlers = {"`notify::${string}`": ""}
    for signal in (signal for other in lineage for signal in other.signals):
        params = (f", {param.name}: {value_type(param, api, False)}" for param in signal.params)
        handlers[f'"{signal.name}"'] = "".join(params)
    if each.is_list:
        handlers['"items-changed"'] = ", position: number, removed: number, added: number"
    connects = (
        f"connect(signal: {name}, handler: (self: this{params}) => void): number;\n"
        for name, params in handlers.items()
    )
    return "".join(connects) + "disconnect(id: number): void;\n"


def class_declaration(each: Class, api: Api, written: str) -> str:
    """A method that the written declarations have is left to them."""
    block = re.search(rf"^export interface {each.name} .*?^}}", written, re.MULTILINE | re.DOTALL)
    replaced = re.findall(r"^    (\w+)[(<]", block[0], re.MULTILINE) if block else []
    members = "".join(
        overloads(function, api, "" if function.is_method else "static ")
        for function in api.functions
        if function.owner == each.name and function.name not in replaced
    )
    members += signal_declarations(each, api)
    if (
        any(other.name == "new" and other.owner == each.name for other in api.functions)
        and each.writable
    ):
        members += f"constructor(properties?: Partial<{each.name}>);\n"
    parent = f" extends {each.parent}" if each.parent and "." not in each.parent else ""
    keyword = "abstract class" if each.is_interface else "class"
    body = textwrap.indent(property_declarations(each, api) + members, "    ")
    return f"{comment(each.doc)}export {keyword} {each.name}{parent} {{\n{body}}}\n"


def enum_declaration(name: str, members: dict[str, int]) -> str:
    body = "".join(f"    {key.upper()} = {value},\n" for key, value in members.items())
    return f"export enum {name} {{\n{body}}}\n"


def error_declaration(name: str, codes: dict[str, int]) -> str:
    body = "".join(f"    static readonly {key.upper()}: {code};\n" for key, code in codes.items())
    return f"export class {name} extends GError {{\n{body}}}\n"


def callback_declaration(callback: Function, api: Api) -> str:
    params = ", ".join(f"{each.name}: {value_type(each, api, False)}" for each in callback.params)
    return f"export type {callback.name} = ({params}) => {result_type(callback, api)};\n"


def declarations(api: Api, written: str) -> str:
    parts = [
        BANNER,
        written,
        *(enum_declaration(*entry) for entry in api.enums.items()),
        *(error_declaration(*entry) for entry in api.error_domains.items()),
        *(f"export const {each.name}: {value_type(each, api, False)};\n" for each in api.constants),
        *(callback_declaration(each, api) for each in api.callbacks),
        *(class_declaration(each, api, written) for each in api.classes),
        *(overloads(each, api, "export function ") for each in api.functions if not each.owner),
    ]
    return "\n".join(parts)
