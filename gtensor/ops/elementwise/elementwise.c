/* The driver of the elementwise families: an operator of theirs is a table entry and a kernel. */
#include "gtensor/ops/elementwise/elementwise.h"

#include "gtensor/core/opaque.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/operators.h"

/* Whether the loop gives 0 where its oneDNN operands are 0, and so leaves their padding valid. */
static gboolean
preserves_zero (const GtMap *map)
{
  static const GtItem zero;
  GtItem items[GT_MAX_OPERANDS] = { 0 };
  char *data[GT_MAX_OPERANDS];
  gint64 strides[GT_MAX_OPERANDS];

  for (int i = 0; i < map->n_operands; i++)
    {
      const GtTensor *operand = map->operands[i];

      data[i] = items[i].bytes;
      strides[i] = gt_dtype_size (map->dtypes[i]);
      if (i > 0 && gt_tensor_has_storage (operand))
        gt_convert (data[i], map->dtypes[i], gt_tensor_data (operand), operand->dtype, 1);
    }
  map->loop (data, strides, 1);
  return memcmp (items[0].bytes, zero.bytes, sizeof zero.bytes) == 0;
}

/* If the operands are scalars and oneDNN tensors of one shape and dtype, the order of elements does
 * not matter, and the loop can run on the raw buffers. Returns the tensor whose layout the result
 * takes, or NULL. */
static GtTensor *
find_shared_layout (const GtCall *call, const GtMap *map)
{
  GtTensor *like = NULL;

  for (int i = 1; i < map->n_operands; i++)
    {
      GtTensor *operand = map->operands[i];

      if (gt_tensor_has_storage (operand) && operand->rank == 0)
        continue;
      if (like == NULL)
        like = operand;
      if (gt_tensor_has_storage (operand) || operand->dtype != call->dtype
          || !gt_ints_equal (gt_tensor_sizes (operand), gt_tensor_sizes (like)))
        return NULL;
    }
  return call->op->keeps_dnnl && (!gt_dnnl_is_padded (like) || preserves_zero (map)) ? like : NULL;
}

static GtTensor *
map_with_dnnl (const GtCall *call, GtMap *map, GError **error)
{
  GtTensor *like = find_shared_layout (call, map);
  GtTensor *result = NULL;
  int ready = 1;

  for (; ready < map->n_operands; ready++)
    {
      GtTensor *operand = map->operands[ready];

      map->operands[ready] = like != NULL && gt_dnnl_is_tensor (operand)
                                 ? gt_dnnl_get_buffer (operand, like, error)
                                 : gt_tensor_to_dense (operand, error);
      if (map->operands[ready] == NULL)
        break;
    }
  if (ready == map->n_operands)
    result = gt_map_into (map, call->dtype, NULL, error);
  while (--ready > 0)
    gt_unref (map->operands[ready]);

  if (result != NULL && like != NULL)
    gt_replace (&result, gt_dnnl_new_like (like, result, error));
  return result;
}

GtTensor *
gt_elementwise_map (const GtCall *call, GtMap *map, GError **error)
{
  if (map->loop == NULL)
    {
      gt_call_refuse_dtype (call, error);
      return NULL;
    }
  if (call->has_dnnl_operand)
    return map_with_dnnl (call, map, error);
  return gt_map_into (map, call->dtype,
                      call->out != NULL && gt_tensor_has_storage (call->out) ? call->out : NULL,
                      error);
}

/* The dtype whose loop runs. */
static GtDType
loop_dtype (const GtCall *call, const GtKernel *kernel)
{
  GtDType dtype = call->operand_dtype;

  for (int i = 0; i < call->op->n_params; i++)
    if (!call->op->params[i].keeps_dtype)
      return kernel->loops[dtype] != NULL ? dtype : gt_dtype_for_compute (dtype);
  return GT_BOOL;
}

GtTensor *
gt_elementwise_run (const GtCall *call, const GtKernel *kernel, const GtArg *args, GError **error)
{
  GtDType dtype = loop_dtype (call, kernel);
  GtMap map = { .loop = kernel->loops[dtype],
                .n_operands = 1,
                .dtypes = { call->dtype == call->operand_dtype ? dtype : call->dtype } };
  GtTensor *numbers[GT_MAX_OPERANDS];
  int n_numbers = 0;
  gboolean is_ready = TRUE;

  for (int i = 0; i < call->op->n_params && is_ready; i++)
    {
      const GtParam *param = &call->op->params[i];
      GtTensor *operand = param->type == GT_ARG_TENSOR ? args[i].tensor : NULL;

      if (param->type == GT_ARG_FLOAT)
        {
          operand = gt_tensor_new_weak_scalar (GT_FLOAT64, &args[i].real, error);
          numbers[n_numbers++] = operand;
          is_ready = operand != NULL;
        }
      if (operand == NULL)
        continue;
      map.operands[map.n_operands] = operand;
      map.dtypes[map.n_operands++] = param->keeps_dtype ? GT_BOOL : dtype;
    }

  GtTensor *result = is_ready ? gt_elementwise_map (call, &map, error) : NULL;
  while (n_numbers > 0)
    gt_unref (numbers[--n_numbers]);
  return result;
}

gboolean
gt_elementwise_driver (const GtCall *call, const GtArg *args, GtArg *results, GError **error)
{
  results[0].tensor = gt_elementwise_run (call, gt_op_kernel (call->op), args, error);
  return results[0].tensor != NULL;
}
