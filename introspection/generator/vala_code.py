"""Writes vapigen's metadata, and adds Vala's own members to what vapigen makes."""

import json
import re
import textwrap
from string import Template

from api import BANNER, Api, Function, Value

# Each Vala type and its dtype. C has the functions for double and int64.
ELEMENT_TYPES = {
    "float": "FLOAT32",
    **{name: name.upper() for name in ("int8", "int16", "int32")},
    **{name: name.upper() for name in ("uint8", "uint16", "uint32", "uint64")},
}


def literal(param: Value) -> str:
    if isinstance(param.default, str):
        return f"GTensor.{param.type}.{param.default.upper()}"
    return json.dumps(param.default)


def rules(function: Function) -> list[str]:
    path = ".".join(filter(None, (function.owner, function.name)))
    result = rules(function.finish) if function.finish else []
    returned = function.returned
    if returned and returned.type.endswith("[]") and returned.c_type.startswith("const "):
        # Vala has no const arrays. Told the C type, it casts, and the C compiler does not warn.
        result.append(f'{path} ctype="{returned.c_type}"')
    if returned and returned.c_type == "GPtrArray*":
        # The array frees its elements itself, which the GIR's "transfer container" cannot say.
        result.append(f'{path} type_arguments="GTensor.{returned.type.removesuffix("[]")}"')
    if returned and returned.type == "Tensor{}":
        result.append(f'{path} type_arguments="string,GTensor.Tensor"')
    for param in reversed(function.params):
        if not param.is_optional:
            break
        result.append(f"{path}.{param.name}#parameter default={literal(param)}")
    # Results that the caller does not want. Vala warns if they are required after a default.
    if function.is_operator or any(param.is_optional for param in function.params):
        result += [f"{path}.{out.name}#parameter default=null" for out in function.outs]
    return result


def metadata(api: Api, written: str) -> str:
    lines = [f"{rule}\n" for function in api.functions for rule in rules(function)]
    lines += [
        f"{each.name}.{value.name}#property nullable\n"
        for each in api.classes
        for value in (*each.read_only, *each.writable)
        if value.is_nullable
    ]
    return "\n".join([BANNER, written, "".join(lines)])


def members_by_class(source: str) -> list[tuple[str, str]]:
    return re.findall(r"^class (\w+) \{\n(.*?)^\}", source, re.MULTILINE | re.DOTALL)


def with_static_factories(vapi: str) -> str:
    """The GIR has some operators as constructors, which would need `new` where the rest do not.

    Metadata cannot undo that: vapigen would then make them methods of their first argument.
    """
    constructor = (
        r'(cname = "g_tensor_(\w+)"), has_construct_function = false(.*\s+public) Tensor\.\2'
    )
    return re.sub(constructor, r"\1\3 static GTensor.Tensor \2", vapi)


def extend_vapi(vapi: str, idiom: str, typed_data: str) -> str:
    """Adds members to the classes as text. vapigen would drop their comments and private parts."""
    vapi = with_static_factories(vapi)
    typed = (
        Template(typed_data).substitute(type=key, dtype=dtype)
        for key, dtype in ELEMENT_TYPES.items()
    )
    for name, members in members_by_class("".join([*typed, idiom])):
        opening = re.search(rf"^\tpublic (sealed )?class {name} .*\n", vapi, re.MULTILINE)
        if opening is None:
            raise SystemExit(f"The VAPI has no class {name}.")
        added = textwrap.indent(members.replace("    ", "\t"), "\t")
        vapi = f"{vapi[: opening.end()]}{added}\n{vapi[opening.end() :]}"
    return vapi
