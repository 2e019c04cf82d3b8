#include "gtensor/tasks/gguf/weights.h"

#include "gtensor/cpu/copy.h"
#include "gtensor/io/archives/gguf/gguf.h"
#include "gtensor/io/files/atomic-file.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/networks/weights.h"

#define FLOAT16_EXPONENT 0x7c00

/* How an entry's tensor is made. */
typedef struct
{
  /* NULL for Llama 3's divisors. */
  GtArchiveEntry *source;
  gboolean is_transposed, is_interleaved;
  /* A norm's weight becomes (weight + shift) × scale. */
  double shift, scale;
} Recipe;

typedef struct
{
  GtArchive *archive, *source;
  const GtGgufNetwork *network;
  GtWeightType type;
  /* One for each entry of the archive. */
  GArray *recipes;
} Converter;

/* A bare network's names lack the first part, and a multimodal one's have another. */
static GtArchiveEntry *
find_source (const Converter *converter, const char *name)
{
  const char *rest = strchr (name, '.') + 1;
  const char *const spellings[][2] = {
    { "", name }, { "", rest }, { "language_model.", name }, { "model.language_model.", rest }
  };
  GtArchiveEntry *entry = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (spellings) && entry == NULL; i++)
    {
      g_autofree char *spelling = g_strconcat (spellings[i][0], spellings[i][1], NULL);

      entry = g_hash_table_lookup (converter->source->entries_by_name, spelling);
    }
  return entry;
}

static gboolean
check_source (const Converter *converter, const Recipe *recipe, const char *hub_name, GtInts sizes,
              GError **error)
{
  const GtArchiveEntry *entry = recipe->source;
  GtInts expected = recipe->is_transposed ? GT_INTS (sizes.values[1], sizes.values[0]) : sizes;

  /* The shared check lets these two pass. */
  if (entry != NULL && (entry->refusal != NULL || entry->layout.is_quantized))
    return gt_fail_invalid (error, _ ("%s: “%s” must hold floats, not %s"),
                            converter->source->display_name, entry->name,
                            entry->dtype_name ?: gt_dtype_name (entry->layout.dtype));
  return gt_weights_check (converter->source, entry != NULL ? entry->name : hub_name, expected,
                           error);
}

/* As llama.cpp's quantizer has it, the matrix that gives the logits keeps more bits. */
static void
choose_type (const Converter *converter, const GtGgufModule *module, GtFileLayout *layout)
{
  gboolean gives_logits = module->rows == GT_GGUF_SIZE_VOCABULARY
                          && (converter->network->is_tied || g_str_equal (module->name, "output"));

  layout->dtype = GT_FLOAT32;
  if (layout->shape.rank == 1 || module->rows == GT_GGUF_SIZE_POSITIONS)
    return;

  layout->block_type = converter->type == GT_WEIGHTS_Q4_0 && !gives_logits ? GT_Q4_0 : GT_Q8_0;
  layout->is_quantized = converter->type != GT_WEIGHTS_F16
                         && layout->shape.sizes[1] % gt_block_length (layout->block_type) == 0;
  if (!layout->is_quantized)
    layout->dtype = GT_FLOAT16;
}

static gboolean
plan_weight (Converter *converter, const GtGgufModule *module, const char *prefix, gboolean is_bias,
             GError **error)
{
  const GtGgufNetwork *network = converter->network;
  const GtGgufArchitecture *architecture = network->architecture;
  g_autofree char *hub_name =
      g_strconcat (prefix, module->hub_name, is_bias ? ".bias" : ".weight", NULL);
  gboolean is_matrix = !is_bias && module->columns != GT_GGUF_SIZE_NONE;
  GtShape shape = { 1 + is_matrix,
                    { network->sizes[module->rows], network->sizes[module->columns] } };
  Recipe recipe = {
    .source = find_source (converter, hub_name),
    /* GPT-2's layers are Conv1D. */
    .is_transposed = architecture == &gt_gguf_gpt2 && is_matrix && *prefix != '\0',
    .is_interleaved =
        architecture == &gt_gguf_llama
        && (g_str_equal (module->name, "attn_q") || g_str_equal (module->name, "attn_k")),
    .shift = architecture == &gt_gguf_gemma3 && module->columns == GT_GGUF_SIZE_NONE,
    .scale = g_str_equal (module->name, "attn_q_norm") ? network->query_scale : 1,
  };

  if (recipe.source == NULL && is_bias)
    return TRUE;
  if (!check_source (converter, &recipe, hub_name, gt_shape_sizes (&shape), error))
    return FALSE;

  g_autofree char *name = architecture->rename (hub_name);
  GtFileLayout *layout = &gt_archive_add_entry (converter->archive, name)->layout;
  layout->shape = shape;
  choose_type (converter, module, layout);
  g_array_append_val (converter->recipes, recipe);
  return TRUE;
}

static gboolean
plan_modules (Converter *converter, const GtGgufModule *modules, const char *prefix, GError **error)
{
  for (const GtGgufModule *module = modules; module->name != NULL; module++)
    if (!(converter->network->is_tied && g_str_equal (module->name, "output"))
        && !(plan_weight (converter, module, prefix, FALSE, error)
             && plan_weight (converter, module, prefix, TRUE, error)))
      return FALSE;
  return TRUE;
}

static gboolean
plan (Converter *converter, GError **error)
{
  const GtGgufNetwork *network = converter->network;
  const GtGgufArchitecture *architecture = network->architecture;

  if (network->rope.factor > 0)
    {
      gt_archive_add_entry (converter->archive, GT_GGUF_ROPE_FREQS)->layout =
          (GtFileLayout){ GT_FLOAT32, { 1, { network->sizes[GT_GGUF_SIZE_HEAD] / 2 } } };
      g_array_append_vals (converter->recipes, &(Recipe){ NULL }, 1);
    }
  if (!plan_modules (converter, architecture->modules, "", error))
    return FALSE;
  for (gint64 i = 0; i < network->n_layers; i++)
    {
      g_autofree char *prefix =
          g_strdup_printf ("%s%" PRId64 ".", architecture->hub_layer_prefix, i);

      for (const GtGgufModule *const *list = architecture->layer_modules; *list != NULL; list++)
        if (!plan_modules (converter, *list, prefix, error))
          return FALSE;
    }
  return TRUE;
}

/* Slow frequencies are divided by the factor, fast ones stay, and those between are blended. */
static GtTensor *
make_rope_divisors (const GtGgufNetwork *network, GError **error)
{
  gint64 count = network->sizes[GT_GGUF_SIZE_HEAD] / 2;
  GtTensor *tensor = gt_tensor_new (GT_FLOAT32, GT_INTS (count), error);

  for (gint64 i = 0; tensor != NULL && i < count; i++)
    {
      double wavelength = 2 * G_PI * pow (network->rope.theta, (double) i / (double) count);
      double blend = (network->rope.original_length / wavelength - network->rope.low_freq_factor)
                     / (network->rope.high_freq_factor - network->rope.low_freq_factor);

      blend = CLAMP (blend, 0, 1);
      ((float *) gt_tensor_data (tensor))[i] =
          (float) (1 / ((1 - blend) / network->rope.factor + blend));
    }
  return tensor;
}

/* transformers rotates each element of a head with the one half a head away, and GGUF's Llama with
 * its neighbour. */
static GtTensor *
interleave (GtTensor *tensor, gint64 head_size, GError **error)
{
  gint64 row = tensor->strides[0], half = head_size / 2;
  GtGeometry geometry = { tensor->rank + 2,
                          tensor->offset,
                          { tensor->sizes[0] / head_size, half, 2,
                            tensor->sizes[tensor->rank - 1] },
                          { head_size * row, row, half * row, tensor->strides[tensor->rank - 1] } };
  g_autoptr (GtTensor) pairs = gt_tensor_new_view (tensor, &geometry, error);

  if (pairs == NULL || !gt_replace (&pairs, gt_cpu_clone (pairs, pairs->dtype, error)))
    return NULL;
  return gt_tensor_new_on_storage (pairs->storage, pairs->dtype, gt_tensor_sizes (tensor), error);
}

static GtTensor *
transpose (GtTensor *matrix, GError **error)
{
  GtGeometry geometry = { 2,
                          matrix->offset,
                          { matrix->sizes[1], matrix->sizes[0] },
                          { matrix->strides[1], matrix->strides[0] } };

  return gt_tensor_new_view (matrix, &geometry, error);
}

static gboolean
check_float16 (GtTensor *tensor, GError **error)
{
  const guint16 *bits = (const guint16 *) gt_tensor_data (tensor);

  for (gint64 i = 0; i < tensor->numel; i++)
    if ((bits[i] & FLOAT16_EXPONENT) == FLOAT16_EXPONENT)
      return gt_fail (error, GT_ERROR_ARGUMENT, _ ("an element is not finite in float16"));
  return TRUE;
}

static GtTensor *
convert (const Converter *converter, const Recipe *recipe, GtTensor *original,
         const GtFileLayout *layout, GError **error)
{
  g_autoptr (GtTensor) tensor =
      recipe->is_transposed ? transpose (original, error)
      : recipe->is_interleaved
          ? interleave (original, converter->network->sizes[GT_GGUF_SIZE_HEAD], error)
          : gt_ref (original);

  if (tensor == NULL)
    return NULL;
  if (layout->is_quantized)
    return gt_quantized_from_dense (tensor, layout->block_type, error);
  if (!gt_replace (&tensor, gt_cpu_clone (tensor, layout->dtype, error))
      || (layout->dtype == GT_FLOAT16 && !check_float16 (tensor, error)))
    return NULL;

  float *elements = (float *) gt_tensor_data (tensor);
  for (gint64 i = 0; recipe->shift != 0 && i < tensor->numel; i++)
    elements[i] = (float) ((elements[i] + recipe->shift) * recipe->scale);
  return g_steal_pointer (&tensor);
}

static GtTensor *
make_tensor (const Converter *converter, const Recipe *recipe, const GtFileLayout *layout,
             GError **error)
{
  if (recipe->source == NULL)
    return make_rope_divisors (converter->network, error);

  g_autoptr (GtTensor) original =
      gt_archive_take_entry (converter->source, recipe->source, NULL, error);
  GtTensor *tensor = original != NULL ? convert (converter, recipe, original, layout, error) : NULL;
  if (original != NULL && tensor == NULL)
    {
      gt_error_name_operation (error, recipe->source->name);
      gt_error_name_operation (error, converter->source->display_name);
    }
  return tensor;
}

static gboolean
fail_in_output (GFile *output, GError **error)
{
  gt_error_name_file (error, output);
  return FALSE;
}

gboolean
gt_gguf_convert_weights (GtArchive *archive, GtArchive *source, const GtGgufNetwork *network,
                         GtWeightType type, GFile *output, const GtProgress *progress,
                         GError **error)
{
  g_autoptr (GArray) recipes = g_array_new (FALSE, FALSE, sizeof (Recipe));
  Converter converter = { archive, source, network, type, recipes };
  GtSink sink = { .progress = progress };

  if (!plan (&converter, error) || !gt_gguf_check (archive, &sink.n_total, error))
    return FALSE;

  g_autoptr (GtAtomicFile) file = gt_atomic_file_new (output, sink.n_total, progress, error);
  sink.stream = file != NULL ? file->stream : NULL;
  if (file == NULL || !gt_gguf_write_header (archive, archive, 0, recipes->len, &sink, error))
    return fail_in_output (output, error);
  for (guint i = 0; i < recipes->len; i++)
    {
      GtArchiveEntry *entry = archive->entries->pdata[i];

      entry->tensor =
          make_tensor (&converter, &g_array_index (recipes, Recipe, i), &entry->layout, error);
      if (entry->tensor == NULL)
        return FALSE;
      if (!gt_gguf_write_entry (archive, entry, &sink, error))
        return fail_in_output (output, error);
    }
  return gt_atomic_file_commit (file, error) || fail_in_output (output, error);
}
