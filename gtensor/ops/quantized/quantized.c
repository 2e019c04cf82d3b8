#include "gtensor/ops/quantized/quantized.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/quantized/panels.h"
#include "gtensor/cpu/quantized/product.h"
#include "gtensor/ops/indexing/indices.h"
#include "gtensor/ops/operators.h"

#define MAX_JOINED_LAYERS 4

G_STATIC_ASSERT ((int) GT_QUANTIZATION_Q6_K == GT_Q6_K && GT_Q6_K + 1 == GT_N_BLOCK_TYPES);

GtTensor *
gt_quantize_impl (const GtCall *call, GtTensor *self, GtQuantization quantization, GError **error)
{
  return gt_quantized_from_dense (self, (GtBlockType) quantization, error);
}

/* The call has already converted any other layout. */
GtTensor *
gt_dequantize_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_cast (self, GT_FLOAT32, error);
}

gboolean
gt_quantized_linear_suits (const GtTensor *input, const GtTensor *weight, const GtTensor *bias)
{
  return gt_tensor_is_quantized (weight) && weight->rank == 2 && weight->numel > 0
         && input->numel > 0 && input->rank > 0 && input->sizes[input->rank - 1] == weight->sizes[1]
         && gt_dtype_for_compute (input->dtype) == GT_FLOAT32
         && (bias == NULL
             || (gt_dtype_for_compute (bias->dtype) == GT_FLOAT32 && bias->rank == 1
                 && bias->numel == weight->sizes[0]));
}

static GtTensor *
to_floats (GtTensor *tensor, GError **error)
{
  g_autoptr (GtTensor) dense = gt_tensor_to_dense (tensor, error);

  return dense != NULL ? gt_cpu_contiguous (dense, GT_FLOAT32, error) : NULL;
}

/* The weights have one type. @biases may be NULL. Even a failure may set @results. */
static gboolean
multiply (GtTensor *input, GtTensor *const *weights, GtTensor *const *biases, int count,
          GtTensor **results, GError **error)
{
  g_autoptr (GtTensor) rows = to_floats (input, error);
  GtTensor *plain_biases[MAX_JOINED_LAYERS] = { NULL };
  GtQuantizedLayer layers[MAX_JOINED_LAYERS];
  gboolean is_ok = rows != NULL;
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (input));
  for (int i = 0; i < count && is_ok; i++)
    {
      shape.sizes[shape.rank - 1] = weights[i]->sizes[0];
      is_ok = gt_replace (&results[i], gt_tensor_new (GT_FLOAT32, gt_shape_sizes (&shape), error))
              && (biases == NULL || gt_replace (&plain_biases[i], to_floats (biases[i], error)));
      if (is_ok)
        layers[i] = (GtQuantizedLayer){ weights[i],
                                        biases != NULL ? gt_tensor_data (plain_biases[i]) : NULL,
                                        gt_tensor_data (results[i]) };
    }
  is_ok = is_ok && gt_quantized_multiply (rows, layers, count, error);
  for (int i = 0; i < count; i++)
    gt_unref (plain_biases[i]);
  return is_ok;
}

GtTensor *
gt_quantized_linear (GtTensor *input, GtTensor *weight, GtTensor *bias, GError **error)
{
  g_autoptr (GtTensor) result = NULL;

  return multiply (input, &weight, bias != NULL ? &bias : NULL, 1, &result, error)
             ? g_steal_pointer (&result)
             : NULL;
}

/* How many layers from @first on can run as one. Those with a gradient to record cannot. */
static int
count_joined (const GtTensor *input, GtTensors weights, GtTensors biases, gsize first)
{
  int count = 0;

  for (gsize i = first; i < weights.length && count < MAX_JOINED_LAYERS; i++, count++)
    {
      const GtTensor *weight = weights.values[i],
                     *bias = biases.length > 0 ? biases.values[i] : NULL;

      if (!gt_quantized_linear_suits (input, weight, bias)
          || gt_quantized_get_type (weight) != gt_quantized_get_type (weights.values[first])
          || gt_tensor_requires_grad (input) || gt_tensor_requires_grad (weight)
          || (bias != NULL && gt_tensor_requires_grad (bias)))
        break;
    }
  return count;
}

GPtrArray *
gt_multi_linear_impl (const GtCall *call, GtTensor *self, GtTensors weights, GtTensors biases,
                      GError **error)
{
  if (biases.length != 0 && biases.length != weights.length)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("there are %zu weights, but %zu biases"),
                         weights.length, biases.length);

  g_autoptr (GPtrArray) list = g_ptr_array_new_full (weights.length, gt_unref);
  g_ptr_array_set_size (list, (int) weights.length);
  for (gsize first = 0; first < weights.length;)
    {
      GtTensor *const *bias = biases.length > 0 ? biases.values + first : NULL;
      GtTensor **results = (GtTensor **) list->pdata + first;
      int count = count_joined (self, weights, biases, first);

      if (count > 0 ? !multiply (self, weights.values + first, bias, count, results, error)
                    : !gt_replace (results, gt_linear (self, weights.values[first],
                                                       bias != NULL ? *bias : NULL, error)))
        return NULL;
      first += MAX (count, 1);
    }
  return g_steal_pointer (&list);
}

GtTensor *
gt_quantized_embedding (GtTensor *ids, const GtTensor *weight, GError **error)
{
  g_auto (GtIndices) indices = { NULL };
  GtShape shape;

  if (!gt_rank_check (ids->rank + 1, error)
      || !gt_indices_init (&indices, ids, weight->sizes[0], 1, error)
      || !gt_replace (&indices.tensor, gt_cpu_clone (indices.tensor, GT_INT64, error))
      || !gt_indices_check (&indices, error))
    return NULL;
  gt_shape_init (&shape, gt_tensor_sizes (ids));
  shape.sizes[shape.rank++] = weight->sizes[1];

  GtTensor *result = gt_tensor_new (GT_FLOAT32, gt_shape_sizes (&shape), error);
  if (result != NULL)
    gt_quantized_gather (weight, gt_tensor_data (indices.tensor), ids->numel,
                         gt_tensor_data (result));
  return result;
}
