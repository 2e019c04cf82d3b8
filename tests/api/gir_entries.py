"""The entries of the API listing that the GIR gives: what C and every binding can call."""

import re
from xml.etree import ElementTree

CORE = "{http://www.gtk.org/introspection/core/1.0}"
C = "{http://www.gtk.org/introspection/c/1.0}"
GLIB = "{http://www.gtk.org/introspection/glib/1.0}"

CALLABLES = ("constructor", "function", "method", "virtual-method", "callback", "signal")
ANNOTATIONS = (
    "direction",
    "transfer-ownership",
    "nullable",
    "optional",
    "scope",
    "caller-allocates",
)


def tag_of(node):
    return node.tag.partition("}")[2]


def flags_of(node, keys):
    """Attributes that are 1 by their name, and others by their value, unless that is the usual."""
    values = {key: node.get(key) for key in keys}
    return [
        key if value == "1" else value
        for key, value in values.items()
        if value not in (None, "0", "none", "in")
    ]


def type_of(node):
    inner = [type_of(child) for child in node if tag_of(child) in ("type", "array")]
    if tag_of(node) == "array":
        ending = "" if node.get("length") else node.get("fixed-size", "0")
        return f"{inner[0]}[{ending}]"
    if tag_of(node) == "type":
        return node.get("name", node.get(C + "type")) + (f"<{', '.join(inner)}>" if inner else "")
    return inner[0]


def describe_value(node):
    return " ".join([type_of(node), *flags_of(node, ANNOTATIONS)])


def describe_parameter(node):
    name = "self" if tag_of(node) == "instance-parameter" else node.get("name")
    return f"{name}: {describe_value(node)}"


def signature_of(node):
    parameters = map(describe_parameter, node.findall(f"{CORE}parameters/*"))
    result = describe_value(node.find(CORE + "return-value"))
    return " ".join([f"({', '.join(parameters)}) -> {result}", *flags_of(node, ["throws"])])


def version_of(node):
    """What Since: says. An enum's value has it at the end of its text."""
    in_text = re.search(r"Since: ([\d.]+)$", node.findtext(CORE + "doc", ""))
    return node.get("version") or (in_text and in_text[1])


def callable_entry(node, name):
    words = [tag_of(node), name, signature_of(node)]
    if symbol := node.get(C + "identifier") or node.get(C + "type"):
        words.append(f"= {symbol}")
    if node.get("introspectable") == "0":
        words.append("(C only)")
    return " ".join(words)


def field_entries(node, name, versions):
    """Subclasses are compiled against each field's place. Padding may give way to new fields."""
    slots = 0
    for field in node.findall(CORE + "field"):
        array = field.find(CORE + "array")
        if field.get("name") != "padding":
            what = "virtual" if field.find(CORE + "callback") is not None else type_of(field)
            since = f" since {version}" if (version := versions.get(field.get("name"))) else ""
            yield f"field {name}.{field.get('name')} {what} at {slots}{since}"
        slots += 1 if array is None else int(array.get("fixed-size", 1))
    if slots:
        yield f"record {name} of {slots} slots"


def entries_of(node, name, parent):
    tag = tag_of(node)
    if tag in CALLABLES:
        yield callable_entry(node, name)
    elif tag == "property":
        flags = flags_of(node, ["writable", "construct-only"])
        yield " ".join(["property", name, type_of(node), *flags])
    elif tag == "member":
        yield f"member {name} {node.get('value')} = {node.get(C + 'identifier')}"
    elif tag == "constant":
        yield f"constant {name} {type_of(node)} = {node.get(C + 'type')}"
    elif tag == "function-macro":
        yield f"macro {node.get(C + 'identifier')}"
    elif tag == "implements":
        yield f"implements {name}"
    elif tag == "record" and (owner := node.get(GLIB + "is-gtype-struct-for")):
        if len(node.findall(CORE + "field")) > 1:
            # A field has the version of its virtual method.
            methods = parent.findall(f"*[@name='{owner}']/{CORE}virtual-method")
            versions = {each.get("name"): version_of(each) for each in methods}
            yield from field_entries(node, name, versions)
    elif tag in ("class", "interface", "record", "enumeration", "bitfield"):
        words = flags_of(node, ["parent", "abstract", GLIB + "error-domain"])
        yield " ".join([tag, name, *words, "=", node.get(C + "type")])
        yield from entries_under(node, name + ".")


def entries_under(node, prefix):
    """An entry with no version of its own has that of its type, and otherwise is of 1.0."""
    for child in node:
        if not child.get("moved-to"):
            version = version_of(child)
            for entry in entries_of(child, prefix + child.get("name", ""), node):
                yield f"{entry} since {version}" if version and " since " not in entry else entry


def gir_entries(path):
    return entries_under(ElementTree.parse(path).find(CORE + "namespace"), "")
