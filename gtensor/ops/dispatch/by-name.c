#include "gtensor/ops/dispatch/by-name.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/core/value/container.h"
#include "gtensor/core/value/payloads.h"

/* The arguments of one call, and what keeps them alive until it ends. */
typedef struct
{
  GtArg args[GT_MAX_PARAMS];
  /* Of each argument, at most one of these. */
  GtTensor *tensor[GT_MAX_PARAMS];
  GPtrArray *tensors[GT_MAX_PARAMS];
  gint64 *ints[GT_MAX_PARAMS];
  int length;
} Arguments;

static void
arguments_clear (Arguments *arguments)
{
  for (int i = 0; i < arguments->length; i++)
    {
      gt_unref (arguments->tensor[i]);
      g_clear_pointer (&arguments->tensors[i], g_ptr_array_unref);
      gt_free (arguments->ints[i]);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Arguments, arguments_clear)

const GtOp *
gt_op_find (const char *name, GError **error)
{
  static GHashTable *ops_by_name;

  if (g_once_init_enter (&ops_by_name))
    {
      GHashTable *table = g_hash_table_new (g_str_hash, g_str_equal);

      for (const GtOp *const *op = gt_ops; *op != NULL; op++)
        g_hash_table_insert (table, (gpointer) (*op)->name, (gpointer) *op);
      g_once_init_leave (&ops_by_name, table);
    }

  const GtOp *op = g_hash_table_lookup (ops_by_name, name);
  return op != NULL
             ? op
             : gt_fail_null (error, GT_ERROR_NOT_FOUND, _ ("no operator is named “%s”"), name);
}

static GtTensor *
read_tensor (const GtValue *value, GError **error)
{
  switch (value->tag)
    {
    case GT_TAG_BOOL:
      return gt_tensor_new_weak_scalar (GT_BOOL, &(guint8){ value->boolean }, error);
    case GT_TAG_INT:
      return gt_tensor_new_weak_scalar (GT_INT64, &value->integer, error);
    case GT_TAG_DOUBLE:
      return gt_tensor_new_weak_scalar (GT_FLOAT64, &value->real, error);
    case GT_TAG_COMPLEX:
      return gt_tensor_new_weak_scalar (GT_COMPLEX128, value->number->parts, error);
    default:
      return gt_value_check (value, GT_TAG_TENSOR, error) ? gt_ref (value->tensor) : NULL;
    }
}

static gboolean
read_tensors (const GtValue *value, GPtrArray **holder, GtTensors *tensors, GError **error)
{
  if (!gt_value_check_sequence (value, error))
    return FALSE;

  GPtrArray *array = *holder = g_ptr_array_new_with_free_func (gt_unref);
  for (gsize i = 0; i < value->container->n_items; i++)
    {
      g_ptr_array_add (array, read_tensor (&value->container->items[i], error));
      if (array->pdata[i] == NULL)
        return FALSE;
    }
  *tensors = (GtTensors){ (GtTensor **) array->pdata, array->len };
  return TRUE;
}

/* One integer stands for a list of it. */
static gboolean
read_ints (const GtValue *value, gint64 **holder, GtInts *ints, GError **error)
{
  if (value->tag == GT_TAG_INT)
    {
      *ints = (GtInts){ &value->integer, 1 };
      return TRUE;
    }
  if (!gt_value_check_sequence (value, error)
      || (*holder = gt_alloc (value->container->n_items * sizeof (gint64), error)) == NULL)
    return FALSE;

  *ints = (GtInts){ *holder, value->container->n_items };
  for (gsize i = 0; i < ints->length; i++)
    {
      if (!gt_value_check (&value->container->items[i], GT_TAG_INT, error))
        return FALSE;
      (*holder)[i] = value->container->items[i].integer;
    }
  return TRUE;
}

/* Takes a number, a name, or an Enum of that name, in which GLib would write "_" as "-". */
static gboolean
read_option (const GtParam *param, const GtValue *value, int *option, GError **error)
{
  g_autofree char *name = NULL;

  if (value->tag == GT_TAG_STRING || value->tag == GT_TAG_ENUM)
    name = g_strdelimit (
        g_strdup (value->tag == GT_TAG_ENUM ? value->member->name : value->string->text), "-", '_');
  else if (value->tag != GT_TAG_INT)
    return gt_fail (error, GT_ERROR_TYPE, _ ("expected String, Int or Enum, got %s"),
                    gt_tag_name (value->tag));

  for (*option = 0; gt_param_option_name (param, *option) != NULL; ++*option)
    if (name != NULL ? g_str_equal (name, gt_param_option_name (param, *option))
                     : value->integer == *option)
      return TRUE;
  if (name == NULL)
    name = g_strdup_printf ("%" PRId64, value->integer);
  return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is not one of its values"), name);
}

static gboolean
read_argument (Arguments *arguments, int i, const GtParam *param, const GtValue *value,
               GError **error)
{
  GtArg *arg = &arguments->args[i];
  int option = 0;

  switch (param->type)
    {
    case GT_ARG_TENSOR:
      arg->tensor = arguments->tensor[i] = read_tensor (value, error);
      return arg->tensor != NULL;
    case GT_ARG_TENSORS:
      return read_tensors (value, &arguments->tensors[i], &arg->tensors, error);
    case GT_ARG_INTS:
      return read_ints (value, &arguments->ints[i], &arg->ints, error);
    case GT_ARG_INT:
      arg->integer = value->integer;
      return gt_value_check (value, GT_TAG_INT, error);
    case GT_ARG_FLOAT:
      arg->real = value->tag == GT_TAG_INT ? (double) value->integer : value->real;
      return value->tag == GT_TAG_INT || gt_value_check (value, GT_TAG_DOUBLE, error);
    case GT_ARG_BOOL:
      arg->boolean = value->boolean;
      return gt_value_check (value, GT_TAG_BOOL, error);
    case GT_ARG_STRING:
      arg->string = value->tag == GT_TAG_STRING ? value->string->text : NULL;
      return gt_value_check (value, GT_TAG_STRING, error);
    case GT_ARG_GENERATOR:
      arg->generator = value->generator;
      return gt_value_check (value, GT_TAG_GENERATOR, error);
    case GT_ARG_DTYPE:
    case GT_ARG_CHOICE:
      if (!read_option (param, value, &option, error))
        return FALSE;
      *arg = param->type == GT_ARG_DTYPE ? (GtArg){ .dtype = option } : (GtArg){ .choice = option };
      return TRUE;
    }
  g_assert_not_reached ();
}

static gboolean
read_arguments (Arguments *arguments, const GtOp *op, const GtValue *values, gsize n_values,
                GError **error)
{
  if (n_values > (gsize) op->n_params)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("%zu arguments were given, but it takes at most %d"), n_values,
                    op->n_params);

  for (int i = 0; i < op->n_params; i++)
    {
      const GtParam *param = &op->params[i];

      /* An undefined tensor is passed on, and refused: a released bias must not count as an omitted
       * one. */
      if ((gsize) i >= n_values || values[i].tag == GT_TAG_NONE)
        {
          if (!param->has_default)
            return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), param->name);
          arguments->args[i] = param->fallback;
        }
      else if (!read_argument (arguments, i, param, &values[i], error))
        {
          g_prefix_error (error, _ ("“%s”: "), param->name);
          return FALSE;
        }
    }
  return TRUE;
}

/* Takes @results. */
static gboolean
box_results (const GtOp *op, GtArg *results, GtValue *boxed, GError **error)
{
  if (!op->returns_list && op->n_results == 1)
    {
      *boxed = gt_value_take (GT_TAG_TENSOR, results[0].tensor);
      return TRUE;
    }

  g_autoptr (GArray) items = gt_value_array_new ();
  if (!op->returns_list)
    {
      for (int i = 0; i < op->n_results; i++)
        gt_value_array_add (items, gt_value_take (GT_TAG_TENSOR, results[i].tensor));
      return gt_value_new_tuple ((GtValue *) items->data, items->len, boxed, error);
    }

  g_autoptr (GPtrArray) list = results[0].list;
  for (guint i = 0; i < list->len; i++)
    gt_value_array_add (items, gt_value_take (GT_TAG_TENSOR, gt_ref (list->pdata[i])));
  return gt_value_new_list (GT_TAG_TENSOR, (GtValue *) items->data, items->len, boxed, error);
}

gboolean
gt_op_call (const GtOp *op, const GtValue *values, gsize n_values, GtTensor *out, GtValue *result,
            GError **error)
{
  g_auto (Arguments) arguments = { .length = op->n_params };
  GtArg results[GT_MAX_RESULTS];

  if (!read_arguments (&arguments, op, values, n_values, error))
    {
      gt_error_name_operation (error, op->name);
      return FALSE;
    }
  return gt_op_invoke (op, arguments.args, out, results, error)
         && box_results (op, results, result, error);
}
