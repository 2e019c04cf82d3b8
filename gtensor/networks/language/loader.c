#include "gtensor/networks/language/loader.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/product/quantize-rows.h"
#include "gtensor/cpu/quantized/quantized.h"
#include "gtensor/networks/weights.h"

gboolean
gt_loader_is_ok (GtLoader *loader)
{
  GtConfig *config = loader->config;

  return loader->error == NULL
         && gt_config_check (config->whole != NULL ? config->whole : config, &loader->error);
}

/* In the archive. */
static char *
find_path (const GtLoader *loader, const char *name, const char *suffix)
{
  g_autofree char *path = g_strconcat (loader->scope->str, name, suffix, NULL);
  char *renamed = gt_loader_is_gguf (loader) ? loader->weights->rename (path) : NULL;

  return renamed != NULL ? renamed : g_steal_pointer (&path);
}

static gboolean
has_weight (const GtLoader *loader, const char *name, const char *suffix)
{
  g_autofree char *path = find_path (loader, name, suffix);

  return g_hash_table_contains (loader->weights->archive->entries_by_name, path);
}

gboolean
gt_loader_has (GtLoader *loader, const char *name)
{
  return has_weight (loader, name, ".weight");
}

void
gt_loader_find_scope (GtLoader *loader, const char *const *scopes, const char *name)
{
  for (const char *const *scope = scopes; *scope != NULL; scope++)
    {
      g_string_assign (loader->scope, *scope);
      if (gt_loader_has (loader, name))
        return;
    }
  g_string_assign (loader->scope, scopes[0]);
}

static GtTensor *
take_weight (GtLoader *loader, const char *name, const char *suffix, GtInts sizes)
{
  GtArchive *archive = loader->weights->archive;
  g_autofree char *path = find_path (loader, name, suffix);

  if (!gt_loader_is_ok (loader) || !gt_weights_check (archive, path, sizes, &loader->error)
      || !gt_progress_step (loader->progress, (double) loader->n_read++ / archive->entries->len,
                            &loader->error))
    return NULL;
  return gt_archive_take_entry (archive, g_hash_table_lookup (archive->entries_by_name, path),
                                gt_progress_get_cancellable (loader->progress), &loader->error);
}

static gpointer
own (GtLoader *loader, gpointer object, gint64 n_bytes)
{
  g_ptr_array_add (loader->model->owned, object);
  loader->model->info.weight_bytes += n_bytes;
  return object;
}

GtDecoderLayer *
gt_load_layers (GtLoader *loader, gint64 n_layers, GtLoadLayerFunc load_layer)
{
  gsize scope_length = loader->scope->len;
  GtDecoderLayer *layers = NULL;

  /* More layers than weights fail at the first that is missing. */
  n_layers = MIN (n_layers, loader->weights->archive->entries->len);
  if (gt_loader_is_ok (loader) && gt_check_headroom (n_layers, sizeof *layers, &loader->error))
    layers = g_new0 (GtDecoderLayer, n_layers);
  for (gint64 i = 0; i < n_layers && gt_loader_is_ok (loader); i++)
    {
      g_string_append_printf (g_string_truncate (loader->scope, scope_length), "%" PRId64 ".", i);
      load_layer (loader, loader->model, &layers[i], i);
    }

  /* The settings of a smaller model would silently leave layers out. */
  g_string_append_printf (g_string_truncate (loader->scope, scope_length), "%" PRId64 ".",
                          n_layers);
  if (gt_loader_is_ok (loader)
      && (gt_loader_has (loader, "input_layernorm") || gt_loader_has (loader, "ln_1")
          || gt_loader_has (loader, "fc1")))
    gt_weights_refuse_unused (loader->weights->archive, loader->scope->str, &loader->error);
  return layers;
}

GtTensor *
gt_load_floats (GtLoader *loader, const char *name, const char *suffix, GtInts sizes)
{
  g_autoptr (GtTensor) floats = take_weight (loader, name, suffix, sizes);

  if (floats == NULL || !gt_replace (&floats, gt_tensor_to_dense (floats, &loader->error)))
    return NULL;
  return own (loader, gt_cpu_clone (floats, GT_FLOAT32, &loader->error), 4 * floats->numel);
}

static GtTensor *
load_bias (GtLoader *loader, const char *name, gint64 length)
{
  return has_weight (loader, name, ".bias")
             ? gt_load_floats (loader, name, ".bias", GT_INTS (length))
             : NULL;
}

/* @weight may be NULL. */
static GtMatrix
make_matrix (GtLoader *loader, const char *name, GtTensor *weight)
{
  GtMatrix matrix = { NULL };
  gsize n_bytes;

  if (weight == NULL)
    return matrix;
  if (gt_tensor_is_quantized (weight))
    {
      gt_blocks_count_bytes (gt_quantized_get_type (weight), gt_tensor_sizes (weight), &n_bytes,
                             NULL);
      matrix.quantized = own (loader, gt_ref (weight), (gint64) n_bytes);
      loader->model->cache_dtype = GT_FLOAT16;
    }
  else
    {
      matrix.packed = gt_packed_weights_new_narrowed (
          weight, gt_progress_get_cancellable (loader->progress), &loader->error);
      if (matrix.packed != NULL)
        own (loader, matrix.packed, weight->numel * gt_dtype_size (matrix.packed->format->dtype));
    }
  matrix.bias = load_bias (loader, name, weight->sizes[0]);
  return matrix;
}

/* With a scale for each output. On many rows that is 1.5× as fast as one for each block. */
static GtMatrix
make_int8_matrix (GtLoader *loader, const char *name, GtTensor *weight)
{
  g_autoptr (GtTensor) scales = NULL;
  g_autoptr (GtTensor) levels = gt_quantize_weights (weight, &scales, &loader->error);
  if (levels == NULL)
    return (GtMatrix){ NULL };

  GtPackedWeights *packed = gt_packed_weights_new_quantized (
      levels, 1, FALSE, scales, NULL, gt_progress_get_cancellable (loader->progress),
      &loader->error);
  return (GtMatrix){ .packed = own (loader, packed, weight->numel),
                     .bias = load_bias (loader, name, weight->sizes[0]) };
}

GtMatrix
gt_load_matrix (GtLoader *loader, const char *name, gint64 n_outputs, gint64 n_inputs)
{
  g_autoptr (GtTensor) weight =
      take_weight (loader, name, ".weight", GT_INTS (n_outputs, n_inputs));

  if (weight == NULL || !loader->weights->quantizes)
    return make_matrix (loader, name, weight);
  if (loader->is_for_batches)
    return make_int8_matrix (loader, name, weight);
  if (n_inputs % gt_block_length (GT_Q8_0) == 0)
    gt_replace (&weight, gt_quantize (weight, GT_QUANTIZATION_Q8_0, &loader->error));
  return make_matrix (loader, name, weight);
}

GtMatrix
gt_load_exact (GtLoader *loader, const char *name, GtInts sizes)
{
  g_autoptr (GtTensor) weight = take_weight (loader, name, ".weight", sizes);

  return make_matrix (loader, name, weight);
}

GtMatrix
gt_load_conv1d (GtLoader *loader, const char *name, gint64 n_outputs, gint64 n_inputs)
{
  if (gt_loader_is_gguf (loader))
    return gt_load_matrix (loader, name, n_outputs, n_inputs);

  g_autoptr (GtTensor) weight =
      take_weight (loader, name, ".weight", GT_INTS (n_inputs, n_outputs));
  if (weight != NULL)
    gt_replace (&weight, gt_transpose (weight, 0, 1, &loader->error));
  return make_matrix (loader, name, weight);
}

GtNormWeights
gt_load_norm (GtLoader *loader, const char *name, gint64 width, float offset)
{
  GtTensor *weight = gt_load_floats (loader, name, ".weight", GT_INTS (width));

  for (gint64 i = 0; weight != NULL && i < width; i++)
    ((float *) gt_tensor_data (weight))[i] += offset;
  return (GtNormWeights){ weight, load_bias (loader, name, width) };
}

GtMatrix
gt_load_head (GtLoader *loader, const char *name, gboolean is_tied_by_default)
{
  static const char *const scopes[] = { "", "language_model.", NULL };
  GtLanguageModel *model = loader->model;
  g_autofree char *outer = g_strdup (loader->scope->str);
  gboolean may_be_tied =
      gt_loader_is_gguf (loader)
      || gt_config_get_bool (loader->config, "tie_word_embeddings", is_tied_by_default);
  GtMatrix head = model->tokens;

  gt_loader_find_scope (loader, scopes, name);
  if (!may_be_tied || gt_loader_has (loader, name))
    {
      /* So far that counts only the embedding, of which a token then reads just a row. */
      model->info.weight_bytes = 0;
      head = gt_load_matrix (loader, name, model->info.vocabulary_size, model->width);
    }
  g_string_assign (loader->scope, outer);
  return head;
}

void
gt_load_projections (GtLoader *loader, GtDecoderLayer *layer)
{
  const GtLanguageModel *model = loader->model;
  gint64 queries = model->n_heads * model->head_width,
         keys = model->n_key_heads * model->head_width;

  layer->query_key_value[0] = gt_load_matrix (loader, "self_attn.q_proj", queries, model->width);
  layer->query_key_value[1] = gt_load_matrix (loader, "self_attn.k_proj", keys, model->width);
  layer->query_key_value[2] = gt_load_matrix (loader, "self_attn.v_proj", keys, model->width);
  layer->output = gt_load_matrix (loader, "self_attn.o_proj", model->width, queries);
  layer->gate_up[0] = gt_load_matrix (loader, "mlp.gate_proj", model->inner_width, model->width);
  layer->gate_up[1] = gt_load_matrix (loader, "mlp.up_proj", model->inner_width, model->width);
  layer->down = gt_load_matrix (loader, "mlp.down_proj", model->width, model->inner_width);
}
