"""Reads the public API from the GIR, and the operators' defaults from operators.json."""

import json
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

BANNER = "// Generated from the GIR and the operator tables. Do not edit.\n"
SPACES = {"": "http://www.gtk.org/introspection/core/1.0"}
GLIB_SPACE = "http://www.gtk.org/introspection/glib/1.0"
C_SPACE = "http://www.gtk.org/introspection/c/1.0"

BASIC_TYPES = {
    **dict.fromkeys(("gint", "guint", "gint64", "guint64", "gsize"), "int"),
    **dict.fromkeys(("gfloat", "gdouble"), "float"),
    **dict.fromkeys(("utf8", "filename"), "string"),
    "gboolean": "bool",
}

OPTIONAL_TYPES = ("Gio.Cancellable", "ProgressFunc", "[]", "{}")
DEFAULTS_BY_NAME = {
    **dict.fromkeys(("gradient", "pair", "pairs")),
    **dict.fromkeys(("quality", "max_pixels", "max_length"), 0),
    "retain_graph": False,
    "flags": "none",
}
# More of those, for one class.
CLASS_DEFAULTS: dict[str | None, dict[str, Any]] = {
    "AudioReader": dict.fromkeys(("sample_rate", "channels", "max_frames"), 0),
    "Transcriber": {"sample_rate": 0},
}
# The properties that may be NULL, which a GIR cannot say.
NULLABLE_PROPERTIES = (
    *("chat_template", "json_schema", "system_prompt", "template_variables"),
    *("language", "prompt", "speaker", "token"),
)
# By class, for its constructors and setup(). They are PyTorch's.
LAYER_DEFAULTS: dict[str | None, dict[str, Any]] = {
    "Linear": {"bias": True},
    "Conv": {"stride": None, "padding": None, "dilation": None, "groups": 1, "bias": True},
    "BatchNorm": {"epsilon": 1e-5, "momentum": 0.1},
    "LayerNorm": {"epsilon": 1e-5},
    "GroupNorm": {"epsilon": 1e-5},
    "Dropout": {"probability": 0.5},
}
OPTIMIZER_DEFAULTS: dict[str, dict[str, Any]] = {
    "new_sgd": {"momentum": 0, "weight_decay": 0},
    "new_adamw": {
        "learning_rate": 1e-3,
        "weight_decay": 0.01,
        "beta1": 0.9,
        "beta2": 0.999,
        "epsilon": 1e-8,
    },
}


@dataclass
class Value:
    """A parameter or a result. A list's type is `T[]`, and that of a table by name `T{}`."""

    name: str
    type: str
    c_type: str
    is_nullable: bool
    is_optional: bool = False
    # None stands for NULL, and a string for a member of an enumeration.
    default: Any = None


@dataclass
class Function:
    owner: str | None
    name: str
    doc: str
    is_method: bool
    is_operator: bool
    # Without those that bindings fill in: lengths, user data and the callback of an async call.
    params: list[Value]
    returned: Value | None
    outs: list[Value]
    finish: "Function | None" = None


@dataclass
class Class:
    name: str
    doc: str
    parent: str | None
    is_interface: bool
    is_list: bool
    # Its own properties, with underscores in their names.
    read_only: list[Value]
    writable: list[Value]
    signals: list[Function]


@dataclass
class Api:
    classes: list[Class] = field(default_factory=list)
    enums: dict[str, dict[str, int]] = field(default_factory=dict)
    error_domains: dict[str, dict[str, int]] = field(default_factory=dict)
    constants: list[Value] = field(default_factory=list)
    callbacks: list[Function] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)


def children(node: Element, *paths: str) -> list[Element]:
    found = [child for path in paths for child in node.findall(path, SPACES)]
    return [
        child for child in found if child.get("introspectable") != "0" and not child.get("moved-to")
    ]


def tag_of(node: Element) -> str:
    return node.tag.partition("}")[2]


def type_of(node: Element) -> str:
    inner = [type_of(child) for child in children(node, "type", "array")]
    if tag_of(node) == "array":
        return f"{inner[0]}[]"
    if tag_of(node) != "type":
        return inner[0]
    name = node.get("name", "")
    return f"{inner[1]}{{}}" if name == "GLib.HashTable" else BASIC_TYPES.get(name, name)


def read_value(node: Element) -> Value:
    c_type = children(node, "type", "array")[0].get(f"{{{C_SPACE}}}type", "")
    return Value(node.get("name", "result"), type_of(node), c_type, node.get("nullable") == "1")


def visible_parameters(node: Element) -> list[Element]:
    parameters = node.findall("parameters/parameter", SPACES)
    links = {each.get(key) for each in node.iter() for key in ("length", "closure", "destroy")}
    return [
        parameter
        for index, parameter in enumerate(parameters)
        if not (
            str(index) in links and type_of(parameter) in ("int", "gpointer", "GLib.DestroyNotify")
        )
        and type_of(parameter) != "Gio.AsyncReadyCallback"
    ]


def take_table_defaults(params: list[Value], operator: dict[str, Any]) -> None:
    defaults = {arg["name"]: arg["default"] for arg in operator["args"]}
    for param in params:
        if defaults[param.name] is not None:
            param.is_optional = True
            # C takes NULL for the default of a tensor, a generator or a list.
            param.default = None if param.is_nullable else defaults[param.name]


def take_usual_defaults(function: Function, api: Api) -> None:
    """Functions that have no table get defaults for their last parameters by type."""
    by_name = DEFAULTS_BY_NAME | CLASS_DEFAULTS.get(function.owner, {})
    for param in reversed(function.params):
        first_member = next(iter(api.enums.get(param.type, [None])))
        if first_member == "auto" or (first_member and function.name.startswith("new")):
            param.default = first_member
        elif param.name in by_name:
            param.default = by_name[param.name]
        elif not (param.is_nullable and param.type.endswith(OPTIONAL_TYPES)):
            return
        param.is_optional = True


def read_function(
    node: Element, owner: str | None, api: Api, operators: dict[str, Any]
) -> Function:
    name = node.attrib["name"]
    parameters = visible_parameters(node)
    returned = read_value(children(node, "return-value")[0])
    function = Function(
        owner=owner,
        name=name,
        doc=node.findtext("doc", "", SPACES),
        is_method=tag_of(node) == "method",
        is_operator=owner == "Tensor" and name in operators,
        params=[read_value(each) for each in parameters if each.get("direction") != "out"],
        returned=None if returned.type == "none" else returned,
        outs=[read_value(each) for each in parameters if each.get("direction") == "out"],
    )
    if function.is_operator:
        take_table_defaults(function.params, operators[name])
    elif defaults := LAYER_DEFAULTS.get(owner) or OPTIMIZER_DEFAULTS.get(name):
        for param in function.params:
            param.is_optional, param.default = param.name in defaults, defaults.get(param.name)
    else:
        take_usual_defaults(function, api)
    return function


def read_functions(
    node: Element, owner: str | None, api: Api, operators: dict[str, Any]
) -> list[Function]:
    nodes = children(node, "constructor", "function", "method")
    by_name = {each.attrib["name"]: read_function(each, owner, api, operators) for each in nodes}
    for name in [name for name in by_name if name.endswith("_async")]:
        by_name[name].finish = by_name.pop(name.removesuffix("_async") + "_finish")
    return list(by_name.values())


def read_class(node: Element, api: Api) -> Class:
    properties: dict[bool, list[Value]] = {False: [], True: []}
    for each in children(node, "property"):
        value = read_value(each)
        value.name = value.name.replace("-", "_")
        value.is_nullable = value.name in NULLABLE_PROPERTIES
        properties[each.get("writable") == "1" and not each.get("construct-only")].append(value)
    doc, is_interface = node.findtext("doc", "", SPACES), tag_of(node) == "interface"
    name, is_list = node.attrib["name"], bool(children(node, "implements[@name='Gio.ListModel']"))
    signals = [
        read_function(each, name, api, {}) for each in children(node, f"{{{GLIB_SPACE}}}signal")
    ]
    return Class(
        name,
        doc,
        node.get("parent"),
        is_interface,
        is_list,
        properties[False],
        properties[True],
        signals,
    )


def read_api(gir: str, operators_json: str) -> Api:
    operators = json.loads(operators_json)
    namespace = children(ElementTree.fromstring(gir), "namespace")[0]
    api = Api(constants=[read_value(node) for node in children(namespace, "constant")])

    for node in children(namespace, "enumeration", "bitfield"):
        is_domain = f"{{{GLIB_SPACE}}}error-domain" in node.attrib
        members = {
            each.attrib["name"]: int(each.attrib["value"]) for each in children(node, "member")
        }
        (api.error_domains if is_domain else api.enums)[node.attrib["name"]] = members
    api.callbacks = [read_function(node, None, api, {}) for node in children(namespace, "callback")]
    api.functions = read_functions(namespace, None, api, operators)
    for node in children(namespace, "class", "interface", f"record[@{{{GLIB_SPACE}}}get-type]"):
        api.classes.append(read_class(node, api))
        api.functions += read_functions(node, node.attrib["name"], api, operators)
    return api
