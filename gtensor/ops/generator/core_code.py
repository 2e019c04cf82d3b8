"""Writes the operators' side of the core: prototypes, registry rows and typed entry points."""

from c_text import BANNER, constant, enum_typedef, includes, listing
from tables import DRIVERS, Arg, Enum, Op


def parameters(op: Op) -> list[str]:
    inputs = [arg.spelling.core + arg.name for arg in op.args]
    return [*inputs, *(f"GtTensor **{name}" for name in op.also_returns), "GError **error"]


def declarations(op: Op) -> str:
    text = f"extern const GtOp gt_op_{op.name};\n"
    text += listing(f"GtTensor *gt_{op.name} (", parameters(op), ");\n")
    if op.driver is None:
        opening = f"GtTensor *gt_{op.name}_impl ("
        text += listing(opening, ["const GtCall *call", *parameters(op)], ");\n")
    return text


def header(ops: list[Op], enums: list[Enum]) -> str:
    parts = [BANNER + "#pragma once\n", includes(["ops/op.h"])]
    for enum in enums:
        constants = (f"GT_{constant(enum.name, value)}" for value in enum.values)
        parts.append(enum_typedef(f"Gt{enum.name}", constants))
    parts.append("".join(f"GtOpFunc gt_{driver}_driver;\n" for driver in DRIVERS))
    return "\n".join([*parts, *map(declarations, ops)])


def default_value(arg: Arg) -> str:
    if arg.enum is not None:
        return f"GT_{constant(arg.enum.name, arg.default)}"
    match arg.type:
        case "tensor":
            return "NULL"
        case "ints" if arg.default:
            values = ", ".join(map(str, arg.default))
            return f"{{ (const gint64[]){{ {values} }}, {len(arg.default)} }}"
        case "ints":
            return "{ NULL, 0 }"
        case "dtype":
            return "GT_DTYPE_NONE" if arg.default == "default" else f"GT_{arg.default.upper()}"
        case _:
            return str(arg.default).upper()


def param_row(arg: Arg) -> str:
    fields = [f'.name = "{arg.name}"', f".type = GT_ARG_{arg.spelling.tag}"]
    if arg.default is not None:
        fields += [".has_default = TRUE", f".fallback.{arg.spelling.member} = {default_value(arg)}"]
    if arg.enum is not None:
        names = "".join(f'"{value}", ' for value in arg.enum.values)
        fields.append(f".choices = (const char *const[]){{ {names}NULL }}")
    return listing("  { ", fields, " },\n")


def run_function(op: Op) -> str:
    """Unpacks the arguments for the hand-written implementation."""
    inputs = [f"args[{i}].{arg.spelling.member}" for i, arg in enumerate(op.args)]
    outputs = [f"&results[{i + 1}].tensor" for i in range(len(op.also_returns))]
    opening = f"  results[0].tensor = gt_{op.name}_impl ("
    return (
        f"static gboolean\nrun_{op.name} "
        "(const GtCall *call, const GtArg *args, GtArg *results, GError **error)\n{\n"
        + listing(opening, ["call", *inputs, *outputs, "error"], ");\n")
        + "  return results[0].tensor != NULL;\n}\n"
    )


def op_row(op: Op) -> str:
    categories = " | ".join(f"1U << GT_CATEGORY_{name.upper()}" for name in op.accepts)
    fields = {
        "name": f'"{op.name}"',
        "params": f"{op.name}_params",
        "n_params": len(op.args),
        "n_results": 1 + len(op.also_returns),
        "dtype_rule": f"GT_RULE_{op.dtype.upper()}",
        "categories": categories or "~0U",
        "opaque": f"GT_OPAQUE_{op.opaque.upper()}",
        "keeps_dnnl": str(op.keeps_dnnl).upper(),
        "run": f"gt_{op.driver}_driver" if op.driver else f"run_{op.name}",
    }
    if op.driver:
        fields["kernels"] = f"GT_ISA_VARIANTS (gt_kernel_{op.name})"
    body = "".join(f"  .{key} = {value},\n" for key, value in fields.items())
    return f"const GtOp gt_op_{op.name} = {{\n{body}}};\n"


def entry_point(op: Op) -> str:
    """The typed call by which one operator uses another."""
    args = (f"{{ .{arg.spelling.member} = {arg.name} }}" for arg in op.args)
    outputs = (f"  *{name} = results[{i + 1}].tensor;\n" for i, name in enumerate(op.also_returns))
    return (
        "GtTensor *\n"
        + listing(f"gt_{op.name} (", parameters(op), ")\n{\n")
        + listing("  GtArg args[] = { ", args, " };\n")
        + f"  GtArg results[{1 + len(op.also_returns)}];\n\n"
        + f"  gt_op_invoke (&gt_op_{op.name}, args, NULL, results, error);\n"
        + "".join(outputs)
        + "  return results[0].tensor;\n}\n"
    )


def definitions(op: Op) -> list[str]:
    rows = "".join(map(param_row, op.args))
    return [
        f"static const GtParam {op.name}_params[] = {{\n{rows}}};\n"
        f"G_STATIC_ASSERT (G_N_ELEMENTS ({op.name}_params) <= GT_MAX_PARAMS);\n",
        f"GT_ISA_DECLARE ({DRIVERS[op.driver]}, gt_kernel_{op.name});\n"
        if op.driver
        else run_function(op),
        op_row(op),
        entry_point(op),
    ]


def source(ops: list[Op]) -> str:
    parts = [BANNER + includes(["ops/operators.h", "cpu/kernel.h"])]
    for op in ops:
        parts += definitions(op)
    rows = "".join(f"  &gt_op_{name},\n" for name in sorted(op.name for op in ops))
    return "\n".join([*parts, f"const GtOp *const gt_ops[] = {{\n{rows}  NULL,\n}};\n"])
