#include "gtensor/ops/dispatch/by-name.h"
#include "gtensor/ops/value/value-print.h"

static void
append_type (GString *text, const GtParam *param)
{
  static const char *const names[] = {
    [GT_ARG_TENSOR] = "tensor", [GT_ARG_TENSORS] = "tensors", [GT_ARG_INT] = "int",
    [GT_ARG_INTS] = "ints",     [GT_ARG_FLOAT] = "float",     [GT_ARG_BOOL] = "bool",
    [GT_ARG_DTYPE] = "dtype",   [GT_ARG_STRING] = "string",   [GT_ARG_GENERATOR] = "generator",
  };
  g_autofree char *choices =
      param->type == GT_ARG_CHOICE ? g_strjoinv ("|", (char **) param->choices) : NULL;

  g_string_append (text, choices != NULL ? choices : names[param->type]);
}

static void
append_default (GString *text, const GtParam *param)
{
  const GtArg *arg = &param->fallback;

  switch (param->type)
    {
    case GT_ARG_TENSOR:
    case GT_ARG_GENERATOR:
      g_string_append (text, "None");
      break;
    case GT_ARG_TENSORS:
      g_string_append (text, "[]");
      break;
    case GT_ARG_INT:
      g_string_append_printf (text, "%" G_GINT64_FORMAT, arg->integer);
      break;
    case GT_ARG_INTS:
      g_string_append (text, GT_TEXT (arg->ints));
      break;
    case GT_ARG_FLOAT:
      gt_append_double (text, arg->real);
      break;
    case GT_ARG_BOOL:
      g_string_append (text, arg->boolean ? "True" : "False");
      break;
    case GT_ARG_DTYPE:
      g_string_append (text, gt_param_option_name (param, arg->dtype));
      break;
    case GT_ARG_CHOICE:
      g_string_append (text, gt_param_option_name (param, arg->choice));
      break;
    case GT_ARG_STRING:
      g_string_append_printf (text, "\"%s\"", arg->string);
      break;
    }
}

char *
gt_op_get_signature (const GtOp *op)
{
  GString *text = g_string_new (op->name);

  g_string_append_c (text, '(');
  for (int i = 0; i < op->n_params; i++)
    {
      g_string_append_printf (text, "%s%s: ", i > 0 ? ", " : "", op->params[i].name);
      append_type (text, &op->params[i]);
      if (op->params[i].has_default)
        append_default (g_string_append (text, " = "), &op->params[i]);
    }

  g_string_append (text, ") -> ");
  if (op->n_results == 1)
    g_string_append (text, op->returns_list ? "tensors" : "tensor");
  else
    {
      for (int i = 0; i < op->n_results; i++)
        g_string_append (text, i > 0 ? ", tensor" : "(tensor");
      g_string_append_c (text, ')');
    }
  return g_string_free (text, FALSE);
}
