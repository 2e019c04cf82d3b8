"""Writes the generated parts of the GJS module."""

import json
from typing import Any

from api import BANNER, Api, Function, Value


def param_entry(param: Value, api: Api) -> dict[str, Any]:
    kind = "int32" if param.type == "int" and param.c_type in ("int", "gint") else param.type
    entry: dict[str, Any] = {"name": param.name, "type": kind}
    if param.is_optional or param.is_nullable:
        members = api.enums.get(param.type)
        entry["fallback"] = members[param.default] if members and param.default else param.default
    return entry


def function_entry(function: Function, api: Api) -> dict[str, Any]:
    return {
        "owner": function.owner,
        "name": function.name,
        "isMethod": function.is_method,
        "params": [param_entry(param, api) for param in function.params],
        "finish": function.finish and function.finish.name,
    }


def signatures(api: Api) -> str:
    rows = "".join(f"    {json.dumps(function_entry(each, api))},\n" for each in api.functions)
    enums = json.dumps(list(api.enums))
    options = json.dumps(
        [
            {"owner": each.name, **param_entry(option, api)}
            for each in api.classes
            for option in each.writable
        ]
    )
    return (
        f"{BANNER}\nexport const ENUMS = {enums};\n\nexport const OPTIONS = {options};\n\n"
        f"export const SIGNATURES = [\n{rows}];\n"
    )


def namespace(api: Api) -> str:
    names = [
        *(each.name for each in api.classes),
        *api.enums,
        *api.error_domains,
        *(constant.name for constant in api.constants),
        *(function.name for function in api.functions if function.owner is None),
    ]
    listed = "".join(f"    {name},\n" for name in names)
    imported = 'import GTensor from "gi://GTensor?version=1.0";'
    return f"{BANNER}\n{imported}\n\nexport const {{\n{listed}}} = GTensor;\n"
