"""Writes the operators' side of the core: prototypes, registry rows and typed entry points."""

from c_text import BANNER, constant, enum_typedef, includes, listing
from tables import DRIVERS, Arg, Enum, Op


def parameters(op: Op) -> list[str]:
    inputs = [arg.spelling.core + arg.name for arg in op.args]
    return [*inputs, *(f"GtTensor **{name}" for name in op.also_returns), "GError **error"]


def result_type(op: Op) -> str:
    return "GPtrArray *" if op.returns_list else "GtTensor *"


def first_result(op: Op) -> str:
    return "results[0].list" if op.returns_list else "results[0].tensor"


def hand_written(op: Op) -> dict[str, str]:
    """The functions that someone must write, by the name of the function that calls each."""
    functions = {} if op.driver else {f"run_{op.name}": f"gt_{op.name}_impl"}
    if op.has_sparse_form:
        functions[f"run_sparse_{op.name}"] = f"gt_{op.name}_sparse_impl"
    return functions


def declarations(op: Op) -> str:
    text = f"extern const GtOp gt_op_{op.name};\n"
    text += listing(f"{result_type(op)}gt_{op.name} (", parameters(op), ");\n")
    for name in hand_written(op).values():
        opening = f"{result_type(op)}{name} ("
        text += listing(opening, ["const GtCall *call", *parameters(op)], ");\n")
    return text


def header(ops: list[Op], enums: list[Enum]) -> str:
    parts = [BANNER + "#pragma once\n", includes(["ops/dispatch/op.h"])]
    for enum in enums:
        constants = (f"GT_{constant(enum.name, value)}" for value in enum.values)
        parts.append(enum_typedef(f"Gt{enum.name}", constants))
    parts.append("".join(f"GtOpFunc gt_{driver}_driver;\n" for driver in DRIVERS))
    return "\n".join([*parts, *map(declarations, ops)])


def default_value(arg: Arg) -> str:
    if arg.enum is not None:
        return f"GT_{constant(arg.enum.name, arg.default)}"
    match arg.type:
        case "tensor" | "generator":
            return "NULL"
        case "string":
            return f'"{arg.default}"'
        case "ints" if arg.default:
            values = ", ".join(map(str, arg.default))
            return f"{{ (const gint64[]){{ {values} }}, {len(arg.default)} }}"
        case "ints" | "tensors":
            return "{ NULL, 0 }"
        case "dtype":
            return "GT_DTYPE_NONE" if arg.default == "default" else f"GT_{arg.default.upper()}"
        case _:
            return str(arg.default).upper()


def param_row(arg: Arg) -> str:
    fields = [f'.name = "{arg.name}"', f".type = GT_ARG_{arg.spelling.tag}"]
    if arg.default is not None:
        fields += [".has_default = TRUE", f".fallback.{arg.spelling.member} = {default_value(arg)}"]
    if arg.keeps_dtype:
        fields.append(".keeps_dtype = TRUE")
    if arg.takes_quantized:
        fields.append(".takes_quantized = TRUE")
    if arg.enum is not None:
        names = "".join(f'"{value}", ' for value in arg.enum.values)
        fields.append(f".choices = (const char *const[]){{ {names}NULL }}")
    return listing("  { ", fields, " },\n")


def run_function(op: Op, name: str, implementation: str) -> str:
    """Unpacks the arguments for the hand-written implementation."""
    inputs = [f"args[{i}].{arg.spelling.member}" for i, arg in enumerate(op.args)]
    outputs = [f"&results[{i + 1}].tensor" for i in range(len(op.also_returns))]
    opening = f"  {first_result(op)} = {implementation} ("
    return (
        f"static gboolean\n{name} "
        "(const GtCall *call, const GtArg *args, GtArg *results, GError **error)\n{\n"
        + listing(opening, ["call", *inputs, *outputs, "error"], ");\n")
        + f"  return {first_result(op)} != NULL;\n}}\n"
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
        "result_rule": op.result != "same" and f"GT_RESULT_{op.result.upper()}",
        "keeps_dnnl": op.keeps_dnnl and "TRUE",
        "is_in_place": op.in_place and "TRUE",
        "returns_list": op.returns_list and "TRUE",
        "run": f"gt_{op.driver}_driver" if op.driver else f"run_{op.name}",
        "run_sparse": op.has_sparse_form and f"run_sparse_{op.name}",
        "gradient": op.gradient == "own" and f"&gt_gradient_{op.name}",
        "is_composed": op.gradient == "composed" and "TRUE",
        "kernels": op.driver and f"GT_ISA_BUILDS (gt_kernel_{op.name})",
    }
    body = "".join(f"  .{key} = {value},\n" for key, value in fields.items() if value)
    return f"const GtOp gt_op_{op.name} = {{\n{body}}};\n"


def entry_point(op: Op) -> str:
    """The typed call by which one operator uses another."""
    args = (f"{{ .{arg.spelling.member} = {arg.name} }}" for arg in op.args)
    outputs = (f"  *{name} = results[{i + 1}].tensor;\n" for i, name in enumerate(op.also_returns))
    return (
        f"{result_type(op)}\n"
        + listing(f"gt_{op.name} (", parameters(op), ")\n{\n")
        + listing("  GtArg args[] = { ", args, " };\n")
        + f"  GtArg results[{1 + len(op.also_returns)}];\n\n"
        + f"  gt_op_invoke (&gt_op_{op.name}, args, NULL, results, error);\n"
        + "".join(outputs)
        + f"  return {first_result(op)};\n}}\n"
    )


def definitions(op: Op) -> list[str]:
    rows = "".join(map(param_row, op.args))
    parts = [
        f"static const GtParam {op.name}_params[] = {{\n{rows}}};\n"
        f"G_STATIC_ASSERT (G_N_ELEMENTS ({op.name}_params) <= GT_MAX_PARAMS);\n"
    ]
    if op.gradient == "own":
        parts.append(f"extern const GtGradient gt_gradient_{op.name};\n")
    if op.driver:
        parts.append(f"GT_ISA_DECLARE ({DRIVERS[op.driver]}, gt_kernel_{op.name});\n")
    parts += [run_function(op, *names) for names in hand_written(op).items()]
    return [*parts, op_row(op), entry_point(op)]


def source(ops: list[Op]) -> str:
    parts = [BANNER + includes(["ops/operators.h", "cpu/kernel.h"])]
    for op in ops:
        parts += definitions(op)
    rows = "".join(f"  &gt_op_{name},\n" for name in sorted(op.name for op in ops))
    return "\n".join([*parts, f"const GtOp *const gt_ops[] = {{\n{rows}  NULL,\n}};\n"])
