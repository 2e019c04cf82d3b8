"""Writes the operators' public side: annotated wrappers for the scanner and gtk-doc."""

from dataclasses import dataclass

from c_text import BANNER, constant, doc_comment, enum_typedef, includes, listing
from tables import CATEGORIES, DTYPE_RULES, RESULT_RULES, Arg, Enum, Family, Op

OUT_DOC = (
    "Does what g_tensor_{name}() does, into @out. If @out is an operand the work is in place, and"
    " it must have the result's sizes; any other tensor is resized."
)
SECTION_DOC = (
    "These follow the [conventions of operators][overview-operators]. Outside C they belong to the"
    " class #GTensor."
)
HEADER_OPENING = f"""{BANNER}#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif
"""


@dataclass(frozen=True)
class Function:
    """A public function: an operator, or its form with an output."""

    op: Op
    has_out: bool

    @property
    def name(self) -> str:
        return f"g_tensor_{self.op.name}{'_out' if self.has_out else ''}"

    @property
    def result_type(self) -> str:
        return "GPtrArray *" if self.op.returns_list else "GTensor *"


def functions(family: Family) -> list[Function]:
    return [
        Function(op, has_out)
        for op in family.ops
        for has_out in (False, True)
        if op.out_form or not has_out
    ]


def parameters(function: Function) -> list[str]:
    result = []
    for arg in function.op.args:
        result.append(arg.spelling.public + arg.name)
        if arg.is_list:
            result.append(f"gsize n_{arg.name}")
    if function.has_out:
        result.append("GTensor *out")
    return [*result, *(f"GTensor **{name}" for name in function.op.also_returns), "GError **error"]


def default_note(arg: Arg) -> str:
    """The text of a dtype, a tensor or an empty list says for itself what its default means."""
    if arg.default is None:
        return ""
    if arg.is_list:
        return f"; none means {', '.join(map(str, arg.default))}" if arg.default else ""
    if arg.enum is not None:
        return f" (default: %G_TENSOR_{constant(arg.enum.name, arg.default)})"
    if arg.type == "bool":
        return f" (default: %{str(arg.default).upper()})"
    return f" (default: {arg.default:g})" if arg.type in ("int", "float") else ""


def arg_tags(arg: Arg) -> list[str]:
    nullable = " (nullable)" if arg.default is not None else ""
    doc = arg.doc + default_note(arg)
    if arg.is_list:
        return [
            f"@{arg.name}: (array length=n_{arg.name}){nullable}: {doc}",
            f"@n_{arg.name}: the length of @{arg.name}",
        ]
    if arg.type in ("tensor", "generator") and nullable:
        return [f"@{arg.name}:{nullable}: {doc}"]
    return [f"@{arg.name}: {doc}"]


def accepts_note(op: Op) -> str:
    if not op.accepts:
        return ""
    *others, last = (CATEGORIES[name] for name in op.accepts)
    return f"It computes only in {', '.join(others)}{' and ' if others else ''}{last}."


def notes(op: Op) -> str:
    types = [arg.type for arg in op.args if not arg.keeps_dtype]
    n_tensors = types.count("tensor") + 2 * types.count("tensors")
    sentences = [
        DTYPE_RULES[op.dtype] if n_tensors > (op.dtype == "promote") else "",
        accepts_note(op),
        RESULT_RULES[op.result],
        "With a oneDNN operand the result is a oneDNN tensor." if op.keeps_dnnl else "",
    ]
    return " ".join(filter(None, sentences))


def since_note(version: str | None) -> str:
    return f"Since: {version}" if version else ""


def documentation(function: Function) -> str:
    op = function.op
    paragraphs = op.doc.split("\n\n")
    tags = [tag for arg in op.args for tag in arg_tags(arg)]
    if function.has_out:
        tags.append("@out: where the result goes")
        text = [OUT_DOC.format(name=op.name), "Returns: (transfer none): @out"]
    elif op.in_place:
        text = [*paragraphs, "Returns: (transfer none): @self"]
    else:
        # A list drops its own elements when it is freed.
        transfer = "container) (element-type GTensor" if op.returns_list else "full"
        text = [*paragraphs, notes(op), f"Returns: (transfer {transfer}): {op.returns}"]
    for name, doc in op.also_returns.items():
        tags.append(f"@{name}: (out) (optional) (transfer full): {doc}")
    # The scanner would make a factory whose first argument is a tensor a method of that.
    is_factory = op.args[0].type == "tensor" and op.args[0].name != "self"
    title = f"{function.name}:{' (constructor)' if is_factory else ''}"
    tags.append("@error: return location for an error")
    return doc_comment(title, tags, [*text, since_note(op.since)])


def packed(arg: Arg) -> str:
    match arg.type:
        case "tensor" | "generator":
            return f"{{ .wrapper = {arg.name} }}"
        case "tensors":
            return f"{{ .wrappers = {{ {arg.name}, n_{arg.name} }} }}"
        case "ints":
            return f"{{ .ints = {{ {arg.name}, n_{arg.name} }} }}"
        case "dtype":
            return f"{{ .dtype = (GtDType) {arg.name} }}"
        case _:
            return f"{{ .{arg.spelling.member} = {arg.name} }}"


def wrapper(function: Function) -> str:
    op = function.op
    if function.has_out or op.in_place:
        target = "out" if function.has_out else "self"
        call = f"gt_call_operator_into (&gt_op_{op.name}, args, {target}, error)"
    elif op.returns_list:
        call = f"gt_call_list_operator (&gt_op_{op.name}, args, error)"
    else:
        others = f"(GTensor **[]){{ {', '.join(op.also_returns)} }}" if op.also_returns else "NULL"
        call = f"gt_call_operator (&gt_op_{op.name}, args, {others}, error)"
    return (
        documentation(function)
        + f"{function.result_type}\n"
        + listing(f"{function.name} (", parameters(function), ")\n{\n")
        + listing("  GtArg args[] = { ", map(packed, op.args), " };\n")
        + f"\n  return {call};\n}}\n"
    )


def public_header(included: list[str], parts: list[str]) -> str:
    opening = [HEADER_OPENING, includes(included), "G_BEGIN_DECLS\n"]
    return "\n".join([*opening, *parts, "G_END_DECLS\n"])


def header_name(family: Family) -> str:
    return f"gobject/g-tensor-{family.name}.h"


def header(family: Family) -> str:
    prototypes = [
        f"G_TENSOR_AVAILABLE_IN_{(function.op.since or 'ALL').replace('.', '_')}\n"
        + listing(f"{function.result_type}{function.name} (", parameters(function), ");\n")
        for function in functions(family)
    ]
    return public_header(
        ["gobject/tensor/g-tensor-generator.h", "gobject/tensor/g-tensor.h"], prototypes
    )


def source(family: Family) -> str:
    section = doc_comment(
        f"SECTION:g-tensor-{family.name}",
        [f"@title: {family.title}", f"@short_description: {family.summary}"],
        [SECTION_DOC],
    )
    included = includes([header_name(family), "gobject/call-private.h", "ops/operators.h"])
    return "\n".join([BANNER + included, section, *map(wrapper, functions(family))])


def umbrella_header(families: list[Family]) -> str:
    return HEADER_OPENING + "\n" + includes(map(header_name, families))


def enums_header(enums: list[Enum]) -> str:
    section = ["@title: Choices", "@short_description: The enumerations that operators take"]
    parts = [doc_comment("SECTION:g-tensor-choices", section, ["Value 0 of each is its default."])]
    for enum in enums:
        docs = {f"G_TENSOR_{constant(enum.name, key)}": doc for key, doc in enum.values.items()}
        tags = (f"@{name}: {doc}" for name, doc in docs.items())
        name = f"GTensor{enum.name}"
        text = [enum.doc, since_note(enum.since)]
        parts.append(doc_comment(f"{name}:", tags, text) + enum_typedef(name, docs))
    return public_header(["gobject/g-tensor-version.h"], parts)
