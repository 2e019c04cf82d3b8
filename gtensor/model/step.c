#include "gtensor/model/step.h"

#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/tile.h"

#include <string.h>

const GtNodeOp *
gt_onnx_find_op (const char *domain, const char *name)
{
  domain = gt_onnx_canonical_domain (domain);
  for (const GtNodeOp *const *family = gt_onnx_families; *family != NULL; family++)
    for (const GtNodeOp *op = *family; op->name != NULL; op++)
      if (op->name[0] == name[0] && strcmp (op->name, name) == 0
          && strcmp (op->domain != NULL ? op->domain : "", domain) == 0)
        return op;
  return NULL;
}

const char *
gt_onnx_lacking_dtype (gint64 data_type)
{
  static const char *const names[] = {
    [8] = "string",          [17] = "float8e4m3fn", [18] = "float8e4m3fnuz", [19] = "float8e5m2",
    [20] = "float8e5m2fnuz", [21] = "uint4",        [22] = "int4",           [23] = "float4e2m1",
    [24] = "float8e8m0",     [25] = "uint2",        [26] = "int2",           [27] = "float6e2m3",
    [28] = "float6e3m2",
  };

  return (guint64) data_type < G_N_ELEMENTS (names) ? names[data_type] : NULL;
}

GtDType
gt_onnx_dtype (gint64 data_type, GError **error)
{
  static const GtDType dtypes[] = {
    [1] = GT_FLOAT32,    [2] = GT_UINT8,       [3] = GT_INT8,      [4] = GT_UINT16,
    [5] = GT_INT16,      [6] = GT_INT32,       [7] = GT_INT64,     [9] = GT_BOOL,
    [10] = GT_FLOAT16,   [11] = GT_FLOAT64,    [12] = GT_UINT32,   [13] = GT_UINT64,
    [14] = GT_COMPLEX64, [15] = GT_COMPLEX128, [16] = GT_BFLOAT16,
  };

  if ((guint64) data_type < G_N_ELEMENTS (dtypes) && dtypes[data_type] != GT_DTYPE_NONE)
    return dtypes[data_type];
  if (gt_onnx_lacking_dtype (data_type) != NULL)
    g_set_error (error, gt_error_quark (), GT_ERROR_NOT_SUPPORTED,
                 _ ("the element type %s is not supported"), gt_onnx_lacking_dtype (data_type));
  else
    g_set_error (error, gt_error_quark (), GT_ERROR_NOT_SUPPORTED,
                 _ ("the element type %" PRId64 " is unknown"), data_type);
  return GT_DTYPE_NONE;
}

static gboolean
check_tensors (const GtStep *step, GError **error)
{
  const GtNode *node = step->node;

  for (int i = 0; i < node->n_inputs; i++)
    if (node->inputs[i] != NULL && step->inputs[i].tag != GT_TAG_TENSOR)
      return gt_fail (error, GT_ERROR_TYPE, _ ("the input “%s” must be a tensor, not %s"),
                      node->inputs[i]->name, gt_tag_name (step->inputs[i].tag));
  return TRUE;
}

gboolean
gt_step_run (GtStep *step, GError **error)
{
  const GtNode *node = step->node;

  if (((node->op->flags & GT_NODE_TAKES_VALUES) || check_tensors (step, error))
      && node->op->run (step, error))
    return TRUE;
  /* Translators: an operator and a node’s name; another message follows. */
  g_prefix_error (error, _ ("%s node “%s”: "), node->origin ?: node->op->name, node->name);
  return FALSE;
}

/* Converts all elements of @tensor into @values, which must be large enough. */
static gboolean
read_elements (GtTensor *tensor, GtDType dtype, gpointer values, GError **error)
{
  g_autoptr (GtTensor) plain = gt_cpu_contiguous (tensor, dtype, error);

  if (plain != NULL)
    memcpy (values, gt_tensor_data (plain), gt_tensor_n_bytes (plain));
  return plain != NULL;
}

gboolean
gt_step_read_ints (const GtStep *step, int index, const char *attribute, GtStepInts *ints,
                   GError **error)
{
  GtTensor *tensor = gt_step_tensor (step, index);
  const GtAttribute *list = tensor == NULL && attribute != NULL
                                ? gt_node_find_attribute (step->node, attribute, GT_ATTRIBUTE_INTS)
                                : NULL;
  const char *name = tensor != NULL ? step->node->inputs[index]->name : attribute;

  ints->is_given = tensor != NULL || list != NULL;
  ints->length = tensor != NULL ? (gsize) tensor->numel : list != NULL ? list->length : 0;
  if (ints->length > GT_MAX_STEP_INTS)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("“%s” has %zu entries, and the limit is %d"), name,
                    ints->length, GT_MAX_STEP_INTS);
  if (tensor == NULL)
    {
      for (gsize i = 0; i < ints->length; i++)
        ints->values[i] = list->ints[i];
      return TRUE;
    }
  if (gt_dtype_category (tensor->dtype) != GT_CATEGORY_INTEGER)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” must hold integers, not %s"), name,
                    gt_dtype_name (tensor->dtype));
  return read_elements (tensor, GT_INT64, ints->values, error);
}

static gboolean
read_scalar (const GtStep *step, int index, GtDType dtype, gpointer value, GError **error)
{
  GtTensor *tensor = gt_step_tensor (step, index);

  if (tensor != NULL && tensor->numel != 1)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("“%s” must have one element, but has sizes %s"),
                    step->node->inputs[index]->name, GT_SIZES_TEXT (tensor));
  return tensor == NULL || read_elements (tensor, dtype, value, error);
}

gboolean
gt_step_read_int (const GtStep *step, int index, gint64 *value, GError **error)
{
  return read_scalar (step, index, GT_INT64, value, error);
}

gboolean
gt_step_read_real (const GtStep *step, int index, double *value, GError **error)
{
  return read_scalar (step, index, GT_FLOAT64, value, error);
}

int
gt_node_get_choice (const GtNode *node, const char *name, const char *const *choices,
                    GError **error)
{
  const char *chosen = gt_node_get_string (node, name, choices[0]);

  for (int i = 0; choices[i] != NULL; i++)
    if (strcmp (chosen, choices[i]) == 0)
      return i;
  /* Translators: a value, and the name of the attribute that has it. */
  g_set_error (error, gt_error_quark (), GT_ERROR_NOT_SUPPORTED, _ ("“%s” is not a supported “%s”"),
               chosen, name);
  return -1;
}

GtTensor *
gt_number_new (GtDType dtype, double value, GError **error)
{
  GtTensor *tensor = gt_tensor_new (dtype, GT_NO_INTS, error);

  if (tensor != NULL)
    gt_convert (gt_tensor_data (tensor), dtype, &value, GT_FLOAT64, 1);
  return tensor;
}

GtTensor *
gt_real_scalar (double value, GError **error)
{
  return gt_tensor_new_weak_scalar (GT_FLOAT64, &value, error);
}

GtTensor *
gt_int_scalar (gint64 value, GError **error)
{
  return gt_tensor_new_weak_scalar (GT_INT64, &value, error);
}
