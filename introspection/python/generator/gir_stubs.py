"""Spells the members of a GIR as PyGObject presents them, in the syntax of a stub."""

import keyword
from xml.etree.ElementTree import Element

SIMPLE_TYPES = {
    **dict.fromkeys(("gint", "guint", "gint64", "guint64", "gsize", "gssize", "guint8"), "int"),
    "gboolean": "bool",
    "gdouble": "float",
    "utf8": "str",
    "none": "None",
    "gpointer": "Any",
    "GObject.Value": "Any",
    "GLib.Quark": "int",
}
# What the modules of _gtensor convert, by the parameter's name.
CONVERTED_TYPES = {
    **dict.fromkeys(("file", "folder"), "Gio.File | _Path"),
    **dict.fromkeys(("image", "sound"), "_Array | Gio.File | _Path"),
}
# What _gtensor/arguments.py fills in, by the start of the C function's name.
DEFAULTS = {
    "g_tensor_audio_reader": dict.fromkeys(("sample_rate", "channels", "max_frames"), "0"),
    "g_tensor_decode_stream": {"flags": "..."},
    "g_tensor_save_audio": {"format": "..."},
    "g_tensor_tokenizer": {"max_length": "0", "flags": "..."},
    "g_tensor_transcriber": {"precision": "...", "sample_rate": "0"},
}
C_NAME = "{http://www.gtk.org/introspection/c/1.0}identifier"


def tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def spell_type(holder: Element, is_input: bool) -> str:
    """The type of a parameter, a return value or an array's elements."""
    if holder.get("scope"):
        text = "Callable[..., Any]"
    else:
        text = spell_element(
            next(child for child in holder if tag(child) in ("type", "array")), is_input
        )
    return f"{text} | None" if holder.get("nullable") else text


def spell_element(element: Element, is_input: bool) -> str:
    name = element.attrib.get("name", "")
    inner = ", ".join(spell_element(child, is_input) for child in element)
    if tag(element) == "array":
        return f"{'Sequence' if is_input else 'list'}[{inner}]"
    if name == "GLib.HashTable":
        return f"{'Mapping' if is_input else 'dict'}[{inner}]"
    if name == "filename":
        return "_Path" if is_input else "str"
    return SIMPLE_TYPES.get(name, name)


def visible_parameters(function: Element) -> list[Element]:
    """PyGObject hides lengths and destroy notifies, and spreads out the last user data."""
    parameters = function.findall("{*}parameters/{*}parameter")
    hidden = {array.get("length") for array in function.iterfind(".//{*}array")}
    for parameter in parameters:
        hidden.add(parameter.get("destroy"))
    visible = [each for i, each in enumerate(parameters) if str(i) not in hidden]
    return visible[:-1] if any(each.get("closure") for each in visible) else visible


def spell_inputs(inputs: list[Element], symbol: str, named_types: set[str]) -> list[str]:
    defaults = next((each for start, each in DEFAULTS.items() if symbol.startswith(start)), {})
    texts = []
    for i, parameter in enumerate(inputs):
        name = parameter.attrib["name"] + "_" * keyword.iskeyword(parameter.attrib["name"])
        kind = CONVERTED_TYPES.get(name) or spell_type(parameter, True)
        text = f"{name}: {kind}" + " | str" * (kind in named_types)
        if all(each.get("nullable") or each.get("name") in defaults for each in inputs[i:]):
            text += f" = {defaults.get(name, 'None')}"
        texts.append(text)
    return texts + ["*user_data: Any"] * any(each.get("closure") for each in inputs)


def spell_result(function: Element, owner: Element) -> str:
    name = function.attrib["name"]
    if name.endswith("_async"):
        # Under asyncio, and without a callback.
        (finish,) = owner.iterfind(f"*[@name='{name.removesuffix('_async')}_finish']")
        is_constructor = tag(finish) == "constructor"
        return f"Awaitable[{owner.get('name') if is_constructor else spell_result(finish, owner)}]"
    outputs = [
        *function.findall("{*}return-value"),
        *(each for each in visible_parameters(function) if each.get("direction") == "out"),
    ]
    results = [text for each in outputs if (text := spell_type(each, False)) != "None"]
    return f"tuple[{', '.join(results)}]" if len(results) > 1 else "".join(results) or "None"


def spell_function(function: Element, owner: Element, namespace: Element) -> str:
    parameters = [each for each in visible_parameters(function) if each.get("direction") != "out"]
    # _gtensor/namespace.py adapts these, and they then take a member of an enumeration by name.
    is_adapted = function.get("throws") or function.attrib["name"].endswith("_async")
    enumerations = namespace.findall("{*}enumeration") if is_adapted else []
    named_types = {each.attrib["name"] for each in enumerations}
    inputs = spell_inputs(parameters, function.attrib[C_NAME], named_types)
    result = spell_result(function, owner)

    name = function.attrib["name"]
    decorator = ""
    if tag(function) == "method":
        inputs.insert(0, "self")
    elif tag(function) == "constructor":
        decorator, result = "@classmethod\n", "Self"
        inputs.insert(0, "cls")
    elif owner is not namespace:
        decorator = "@staticmethod\n"
    return f"{decorator}def {name}({', '.join(inputs)}) -> {result}: ...\n"


def spell_functions(owner: Element, namespace: Element) -> list[str]:
    return [
        spell_function(child, owner, namespace)
        for child in owner
        if tag(child) in ("method", "constructor", "function")
        and child.get("introspectable") != "0"
        and not child.get("moved-to")
    ]


def spell_property(element: Element) -> str:
    name, kind = element.attrib["name"].replace("-", "_"), spell_type(element, False)
    if not element.get("writable") or element.get("construct-only"):
        return f"@property\ndef {name}(self) -> {kind}: ...\n"
    if kind == "GLib.Variant":
        kind = "float | Sequence[float]"
    elif kind[0].isupper():
        # An enumeration takes its member's name too, and an object may be None.
        kind += " | Any"
    return f"{name}: {kind}\n"


def spell_members(owner: Element, namespace: Element) -> list[str]:
    values = [
        f"{each.attrib['name'].upper()} = {each.attrib['value']}\n"
        for each in owner.iterfind("{*}member")
    ]
    properties = map(spell_property, owner.iterfind("{*}property"))
    return [*values, *properties, *spell_functions(owner, namespace)]


def spell_classes(namespace: Element) -> dict[str, tuple[str, list[str]]]:
    """Each class's base and members, by its name."""
    bases = {"enumeration": "enum.IntEnum", "interface": "GObject.GInterface", "record": "object"}
    bases["bitfield"] = "enum.IntFlag"
    return {
        each.attrib["name"]: (
            each.get("parent") or bases[tag(each)],
            spell_members(each, namespace),
        )
        for each in namespace
        if tag(each) in ("class", *bases) and any(key.endswith("}get-type") for key in each.attrib)
    }


def spell_constants(namespace: Element) -> list[str]:
    return [
        f"{each.attrib['name']}: {spell_type(each, False)}\n"
        for each in namespace.iterfind("{*}constant")
    ]
