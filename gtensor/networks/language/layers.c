#include "gtensor/networks/language/layers.h"

#include "gtensor/base/monitor.h"
#include "gtensor/cpu/convolution/layer.h"
#include "gtensor/cpu/copy.h"

#define MAX_MATRICES 3

gboolean
gt_pass_advance (GtPass *pass, GtTensor **x, GtTensor *result, GError **error)
{
  gt_replace (x, result != NULL ? gt_ref (result) : NULL);
  /* After a cancel, some loops skip their work without failing. */
  return gt_steps_finish (&pass->steps, error) && gt_monitor_check (gt_monitor_get (), error);
}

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
gt_pass_embed_with_positions (GtPass *pass, GtTensor *ids)
{
  GtTensor *x = gt_pass_embed (pass, &pass->model->tokens, ids);

  return RUN (add, x, gt_pass_embed (pass, &pass->model->positions, pass->positions));
}

/* What the operators run, which would keep the plain weights too. */
static GtLayer
describe_layer (const GtMatrix *matrix)
{
  return (GtLayer){ .weights = matrix->packed,
                    .bias = matrix->bias != NULL ? gt_tensor_data (matrix->bias) : NULL,
                    .activation = GT_NO_ACTIVATION,
                    .quantizes_each_row = TRUE,
                    .may_lower = TRUE };
}

static GtLayer
describe_gelu_layer (const GtMatrix *matrix)
{
  static const GtStage gelu[] = { { GT_STAGE_GELU, INFINITY }, { GT_STAGE_END } };
  GtLayer layer = describe_layer (matrix);

  layer.activation.stages = gelu;
  return layer;
}

GtTensor *
gt_pass_convolve (GtPass *pass, const GtMatrix *filters, GtTensor *x, gint64 stride)
{
  GtTensor *signal = RUN (unsqueeze, RUN (transpose, x, 0, 1), 0);
  if (signal == NULL)
    return NULL;

  GtLayer layer = describe_gelu_layer (filters);
  GtWindow window = GT_POINT_WINDOW (1);
  gint64 n_outputs = filters->packed->n_outputs;

  window.kernel[0] = filters->packed->n_taps;
  window.stride[0] = stride;
  window.padding_before[0] = window.padding_after[0] = window.kernel[0] / 2;
  signal = RUN (layer_convolve, &layer, signal, &window,
                GT_INTS (1, n_outputs, (x->sizes[0] - 1) / stride + 1));
  return RUN (reshape, RUN (transpose, signal, 1, 2), GT_INTS (-1, n_outputs));
}

GtTensor *
gt_pass_store (GtPass *pass, GtTensor *cached, GtTensor *x)
{
  if (x == NULL)
    return NULL;
  if (cached == NULL)
    return RUN (cpu_clone, x, pass->model->cache_dtype);
  gt_cpu_copy (cached, x);
  return cached;
}

GtTensor *
gt_pass_linear (GtPass *pass, const GtMatrix *matrix, GtTensor *x)
{
  if (matrix->quantized != NULL)
    return RUN (linear, x, matrix->quantized, matrix->bias);

  GtLayer layer = describe_layer (matrix);
  return x != NULL ? RUN (layer_multiply, &layer, x) : NULL;
}

GtTensor *
gt_pass_add_linear (GtPass *pass, GtTensor *residual, const GtMatrix *matrix, GtTensor *x)
{
  if (matrix->quantized != NULL || x == NULL)
    return RUN (add, residual, gt_pass_linear (pass, matrix, x));

  GtLayer layer = describe_layer (matrix);
  layer.residual = residual;
  return RUN (layer_multiply, &layer, x);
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

GtTensor *
gt_pass_layer_norm (GtPass *pass, const GtNormWeights *norm, GtTensor *x)
{
  return RUN (layer_norm, x, GT_NO_INTS, norm->weight, norm->bias, pass->model->epsilon);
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

static GtTensor *
expand_and_activate (GtPass *pass, const GtMatrix *matrix, GtTensor *x)
{
  const GtLanguageModel *model = pass->model;

  if (x != NULL && matrix->packed != NULL && !model->uses_silu
      && model->gelu == GT_GELU_APPROXIMATION_NONE)
    {
      GtLayer layer = describe_gelu_layer (matrix);

      return RUN (layer_multiply, &layer, x);
    }
  x = gt_pass_linear (pass, matrix, x);
  return model->uses_silu ? RUN (silu, x) : RUN (gelu, x, model->gelu);
}

GtTensor *
gt_pass_plain_mlp (GtPass *pass, const GtDecoderLayer *layer, GtTensor *x)
{
  GtTensor *y = gt_pass_layer_norm (pass, &layer->before_mlp, x);

  return gt_pass_add_linear (pass, x, &layer->down,
                             expand_and_activate (pass, &layer->gate_up[0], y));
}

GtTensor *
gt_pass_predict (GtPass *pass, GtTensor *x)
{
  const GtLanguageModel *model = pass->model;

  x = (model->has_layer_norms ? gt_pass_layer_norm : gt_pass_rms_norm) (pass, &model->final_norm,
                                                                        x);
  return gt_pass_linear (pass, &model->head, x);
}
