"""Writes the extension's operator methods: write_operators.py OPERATORS_JSON HEADER SOURCE"""

import json
import sys
from pathlib import Path

from operator_table import Method, Param, read_methods

BANNER = "/* Generated from the operator tables. Do not edit. */\n"
MEMBERS = {"tensor": "object", "generator": "object", "float": "real", "string": "string"}


def c_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def param_row(param: Param) -> str:
    fields = [c_string(param.name), f"GTP_ARG_{param.kind.upper()}"]
    if param.default is not None:
        fields.append(".has_default = TRUE")
        # The other types' defaults are zero, NULL or empty in C.
        if param.kind in ("int", "bool", "float"):
            fields.append(f".fallback.{MEMBERS.get(param.kind, 'integer')} = {param.default + 0}")
        elif param.kind == "choice":
            fields.append(f".fallback.integer = {param.choices.index(param.default)}")
    if param.class_name:
        fields.append(f".klass = &gtp_class_{param.class_name}")
    return f"  {{ {', '.join(fields)} }},\n"


def c_arguments(method: Method) -> str:
    arguments = []
    for i, param in enumerate(method.params):
        if param.kind in ("ints", "tensors"):
            arguments += [f"args[{i}].list.values", f"args[{i}].list.length"]
        else:
            arguments.append(f"args[{i}].{MEMBERS.get(param.kind, 'integer')}")
    others = [f"&other_results[{i}]" for i in range(method.n_results - 1)]
    return ", ".join([*arguments, *others, "error"])


def definitions(method: Method) -> str:
    name = method.name
    return f"""
static const GtpParam {name}_params[] = {{
{"".join(map(param_row, method.params))}}};
G_STATIC_ASSERT ({len(method.params)} <= GTP_MAX_PARAMS && {method.n_results} <= GTP_MAX_RESULTS);

static gpointer
run_{name} (const GtpArg *args, GTensor **other_results, GError **error)
{{
  return g_tensor_{name} ({c_arguments(method)});
}}

const GtpOperator gtp_op_{name} = {{
  .name = "{name}",
  .params = {name}_params,
  .n_params = {len(method.params)},
  .returns = GTP_RETURNS_{method.returns.upper()},
  .n_results = {method.n_results},
  .is_simple = {str(method.is_simple).upper()},
  .run = run_{name},
}};

static PyObject *
method_{name} (PyObject *self, PyObject *const *args, Py_ssize_t n_args, PyObject *keywords)
{{
  return gtp_call_method (&gtp_op_{name}, self, args, n_args, keywords);
}}
"""


def docstring(method: Method) -> str:
    """It opens with the signature, in the form that inspect reads."""
    parameters = [] if method.is_static else ["$self", "/"]
    for param in method.arguments:
        default = f"={param.python_default}" if method.shows_default(param) else ""
        parameters.append(param.name + default)
    notes = "".join(f"\n{param.name}: {param.doc}" for param in method.arguments)
    return f"{method.name}({', '.join(parameters)})\n--\n\n{method.doc}\n{notes}".rstrip()


def method_row(method: Method) -> str:
    flags = "METH_FASTCALL | METH_KEYWORDS" + (" | METH_STATIC" if method.is_static else "")
    return (
        f'  {{ "{method.name}", GTP_FUNCTION (method_{method.name}), {flags},\n'
        f"    {c_string(docstring(method))} }},\n"
    )


def header(methods: list[Method]) -> str:
    rows = "".join(f"extern const GtpOperator gtp_op_{method.name};\n" for method in methods)
    return f'{BANNER}#pragma once\n\n#include "operator.h"\n\n{rows}'


def source(methods: list[Method]) -> str:
    params = [param for method in methods for param in method.params]
    classes = sorted({param.class_name for param in params if param.class_name} - {"DType"})
    return (
        f'{BANNER}#include "operators.h"\n\n'
        + "".join(f'static GtpClass gtp_class_{name} = {{ "{name}" }};\n' for name in classes)
        + "".join(map(definitions, methods))
        + "\nPyMethodDef gtp_operator_methods[] = {\n"
        + "".join(map(method_row, methods))
        + "  { NULL },\n};\n"
    )


if __name__ == "__main__":
    table_path, header_path, source_path = map(Path, sys.argv[1:])
    header_path.write_text(header(read_methods(table_path)), "utf-8")
    source_path.write_text(source(read_methods(table_path)), "utf-8")
