#include "gtensor/networks/language/layers.h"

#include "gtensor/cpu/convolution/layer.h"

#define MAX_MATRICES 3

GtTensor *
gt_pass_embed (GtPass *pass, const GtMatrix *table, GtTensor *ids)
{
  if (table->quantized != NULL)
    return RUN (embedding, ids, table->quantized);

  gint64 width = table->packed->n_channels;
  GtTensor *rows = RUN (tensor_new, GT_FLOAT32, GT_INTS (ids->numel, width));
  for (gint64 i = 0; rows != NULL && i < ids->numel; i++)
    gt_packed_weights_read_row (table->packed, ((const gint64 *) gt_tensor_data (ids))[i],
                                (float *) gt_tensor_data (rows) + i * width);
  return rows;
}

GtTensor *
gt_pass_linear (GtPass *pass, const GtMatrix *matrix, GtTensor *x)
{
  if (matrix->quantized != NULL)
    return RUN (linear, x, matrix->quantized, matrix->bias);

  /* What the operator runs, which would keep the plain weights too. */
  GtLayer layer = { .weights = matrix->packed,
                    .bias = matrix->bias != NULL ? gt_tensor_data (matrix->bias) : NULL,
                    .activation = GT_NO_ACTIVATION };
  return x != NULL ? RUN (layer_multiply, &layer, x) : NULL;
}

void
gt_pass_multi_linear (GtPass *pass, const GtMatrix *matrices, int count, GtTensor *x,
                      GtTensor **results)
{
  GtTensor *weights[MAX_MATRICES], *biases[MAX_MATRICES];
  gboolean has_biases = matrices[0].bias != NULL, are_alike = TRUE;

  for (int i = 0; i < count; i++)
    {
      weights[i] = matrices[i].quantized;
      biases[i] = matrices[i].bias;
      are_alike &= weights[i] != NULL && (biases[i] != NULL) == has_biases;
    }

  g_autoptr (GPtrArray) list = are_alike
                                   ? gt_multi_linear (x, (GtTensors){ weights, count },
                                                      (GtTensors){ biases, has_biases ? count : 0 },
                                                      &pass->steps.latest_error)
                                   : NULL;
  for (int i = 0; i < count; i++)
    results[i] = are_alike ? gt_steps_keep (&pass->steps,
                                            list != NULL ? g_steal_pointer (&list->pdata[i]) : NULL)
                           : gt_pass_linear (pass, &matrices[i], x);
}

GtTensor *
gt_pass_rms_norm (GtPass *pass, const GtNormWeights *norm, GtTensor *x)
{
  return norm->weight != NULL
             ? RUN (rms_norm, x, GT_NO_INTS, norm->weight, NULL, pass->model->epsilon)
             : x;
}

static GtTensor *
split_heads (GtPass *pass, GtTensor *x)
{
  return RUN (reshape, x, GT_INTS (1, pass->n_tokens, -1, pass->model->head_width));
}

static GtTensor *
rotate (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x)
{
  return layer->rotates ? RUN (rotary_embedding, x, pass->cosines[layer->span],
                               pass->sines[layer->span], pass->model->has_interleaved_pairs)
                        : x;
}

GtTensor *
gt_pass_attend (GtPass *pass, const GtDecoderLayer *layer, GtTensor *const projected[3])
{
  GtTensor *const *caches = pass->cache->tensors + 2 * (layer - pass->model->layers);
  GtTensor *queries = gt_pass_rms_norm (pass, &layer->query_norm, split_heads (pass, projected[0]));
  GtTensor *keys = gt_pass_rms_norm (pass, &layer->key_norm, split_heads (pass, projected[1]));
  GtTensor *values = split_heads (pass, projected[2]);

  queries = rotate (pass, layer, queries);
  keys = rotate (pass, layer, keys);

  GtTensor *y =
      RUN (cached_attention, queries, keys, values, caches[0], caches[1], pass->cache->length,
           layer->span == GT_LOCAL ? pass->model->window : 0, layer->scale);
  return gt_pass_linear (pass, &layer->output, RUN (reshape, y, GT_INTS (pass->n_tokens, -1)));
}

GtTensor *
gt_pass_self_attention (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x)
{
  GtTensor *projected[3];

  gt_pass_multi_linear (pass, layer->query_key_value, 3, x, projected);
  return gt_pass_attend (pass, layer, projected);
}

GtTensor *
gt_pass_gated_mlp (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x)
{
  GtTensor *halves[2];

  gt_pass_multi_linear (pass, layer->gate_up, 2, x, halves);
  x = pass->model->uses_silu ? RUN (swiglu, halves[0], halves[1])
                             : RUN (geglu, halves[0], halves[1], pass->model->gelu);
  return gt_pass_linear (pass, &layer->down, x);
}

GtTensor *
gt_pass_predict (GtPass *pass, GtTensor *x)
{
  return gt_pass_linear (pass, &pass->model->head,
                         gt_pass_rms_norm (pass, &pass->model->final_norm, x));
}
