#include "gtensor/networks/language/exported.h"

#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/model/fused/layer.h"
#include "gtensor/model/model.h"
#include "gtensor/model/run.h"

#define PAST_PREFIX "past_key_values."
/* For a configuration that names none. */
#define DEFAULT_POSITIONS 2048

typedef enum
{
  IDS,
  MASK,
  POSITIONS,
  HAS_PAST,
  N_LOGITS,
  PAST,
  /* It has a default, or is optional. */
  LEFT_OUT,
} Role;

static const char *const role_names[] = { "input_ids", "attention_mask", "position_ids",
                                          "use_cache_branch", "num_logits_to_keep" };

struct GtExportedDecoder
{
  GtObject object;
  /* Both give each present, in the order of the pasts. The first then gives the logits. */
  GtModel *whole, *cache_only;
  /* For each input. */
  Role *roles;
  gboolean is_merged;
  GPtrArray *empty_pasts;
};

static void
decoder_dispose (GtObject *object)
{
  GtExportedDecoder *self = (GtExportedDecoder *) object;

  gt_unref (self->whole);
  gt_unref (self->cache_only);
  g_free (self->roles);
  g_ptr_array_unref (self->empty_pasts);
}

/* A run of a cache's @length tokens and @n_ids more. */
typedef struct
{
  const gint32 *ids;
  gint64 length, n_ids;
} Batch;

static GtTensor *
new_input (const GtPort *port, Role role, Batch batch, GError **error)
{
  gint64 count = role == MASK ? batch.length + batch.n_ids : role <= POSITIONS ? batch.n_ids : 1;
  GtInts sizes = role <= POSITIONS ? GT_INTS (1, count)
                 : port->rank == 0 ? GT_NO_INTS
                                   : GT_INTS (1);
  g_autoptr (GtTensor) input = gt_tensor_new (GT_INT64, sizes, error);

  for (gint64 i = 0; input != NULL && i < count; i++)
    ((gint64 *) gt_tensor_data (input))[i] = role == IDS         ? batch.ids[i]
                                             : role == POSITIONS ? batch.length + i
                                             : role == HAS_PAST  ? batch.length > 0
                                             : role == N_LOGITS  ? batch.n_ids
                                                                 : 1;
  return input != NULL ? gt_cpu_contiguous (input, port->dtype ?: GT_INT64, error) : NULL;
}

static gboolean
set_inputs (const GtKvCache *cache, Batch batch, GtValue *inputs, GError **error)
{
  const GtExportedDecoder *self = cache->model->exported;

  for (guint i = 0, past = 0; i < self->whole->inputs->len; i++)
    {
      GtTensor *input;

      if (self->roles[i] == LEFT_OUT)
        continue;
      if (self->roles[i] != PAST)
        input = new_input (gt_port_at (self->whole->inputs, i), self->roles[i], batch, error);
      else if (batch.length > 0)
        input = gt_narrow (cache->tensors[past++], 2, 0, batch.length, error);
      else
        input = gt_ref (self->empty_pasts->pdata[past++]);
      if (input == NULL)
        return FALSE;
      inputs[i] = gt_value_take (GT_TAG_TENSOR, input);
    }
  return TRUE;
}

static gboolean
refuse_output (const char *name, GtInts sizes, gint64 n_tokens, GError **error)
{
  return gt_fail (error, GT_ERROR_TYPE,
                  _ ("the network gives “%s” of sizes %s for %" PRId64 " tokens"), name,
                  GT_TEXT (sizes), n_tokens);
}

/* NULL unless output @index is a tensor of @rank, with @length as its last size but one. */
static GtTensor *
get_output (const GtModel *model, const GtValue *outputs, guint index, int rank, gint64 length,
            GError **error)
{
  GtTensor *tensor = gt_value_peek_tensor (&outputs[index]);

  if (tensor != NULL && tensor->rank == rank && tensor->sizes[0] == 1
      && tensor->sizes[rank - 2] == length)
    return tensor;
  refuse_output (gt_port_at (model->outputs, index)->name,
                 tensor != NULL ? gt_tensor_sizes (tensor) : GT_NO_INTS, length, error);
  return NULL;
}

/* Appends the logits of all the tokens to @logits, unless that is NULL. */
static gboolean
run_batch (GtKvCache *cache, Batch batch, GPtrArray *logits, GError **error)
{
  const GtExportedDecoder *self = cache->model->exported;
  GtModel *model = logits != NULL ? self->whole : self->cache_only;
  const GtMonitor *monitor = gt_monitor_get ();
  GtProgress cancelling = { monitor != NULL ? gt_progress_get_cancellable (monitor->progress)
                                            : NULL };
  guint n_pasts = self->empty_pasts->len;
  g_auto (GtValues) values = { 0 };

  if (!gt_values_init (&values, model->inputs->len + model->outputs->len, error)
      || !set_inputs (cache, batch, values.items, error))
    return FALSE;

  GtValue *outputs = values.items + model->inputs->len;
  if (!gt_model_run (model, values.items, outputs, &cancelling, NULL, error))
    return FALSE;
  for (guint i = 0; i < n_pasts; i++)
    if (get_output (model, outputs, i, 4, batch.length + batch.n_ids, error) == NULL)
      return FALSE;
  for (guint i = 0; i < n_pasts; i++)
    gt_replace (&cache->tensors[i], gt_ref (outputs[i].tensor));
  if (logits == NULL)
    return TRUE;

  GtTensor *all = get_output (model, outputs, n_pasts, 3, batch.n_ids, error);
  GtTensor *rows = all != NULL ? gt_select (all, 0, 0, error) : NULL;
  if (rows != NULL)
    g_ptr_array_add (logits, rows);
  return rows != NULL;
}

/* A merged decoder's branch with a past was traced with one token, and has no causal mask. */
gint64
gt_exported_count_batch (const GtKvCache *cache, gint64 usual)
{
  return cache->model->exported->is_merged && cache->length == 0 ? G_MAXINT64 : usual;
}

gboolean
gt_exported_run (GtKvCache *cache, const gint32 *ids, gint64 n_ids, gint64 n_logits,
                 GtTensor **logits, GError **error)
{
  g_autoptr (GPtrArray) pieces = g_ptr_array_new_with_free_func (gt_unref);
  gint64 n_words = cache->model->info.vocabulary_size;

  /* The tokens whose logits nobody wants go first, and skip the largest layer. */
  for (gint64 done = 0, count; done < n_ids; done += count)
    {
      gboolean is_wanted = done >= n_ids - n_logits;

      count = cache->model->exported->is_merged && cache->length + done > 0
                  ? 1
                  : n_ids - done - (is_wanted ? 0 : n_logits);
      if (!run_batch (cache, (Batch){ ids + done, cache->length + done, count },
                      is_wanted ? pieces : NULL, error))
        return FALSE;
    }
  if (n_logits == 0)
    return TRUE;
  if (!gt_replace (
          logits, pieces->len == 1
                      ? gt_ref (pieces->pdata[0])
                      : gt_cat ((GtTensors){ (GtTensor **) pieces->pdata, pieces->len }, 0, error)))
    return FALSE;
  if (n_words > 0 && (*logits)->sizes[1] != n_words)
    return refuse_output ("logits", gt_tensor_sizes (*logits), n_logits, error);
  return gt_replace (logits, gt_cpu_contiguous (*logits, GT_FLOAT32, error));
}

/* The first of @keys that the settings of the text model have, or 0. */
static gint64
find_size (GtConfig *config, const char *const *keys)
{
  GtConfig text = gt_config_get_section (config, "text_config"),
           decoder = gt_config_get_section (config, "decoder");
  GtConfig *sections[] = { &text, &decoder, config };
  gint64 size = 0;

  for (; *keys != NULL && size == 0; keys++)
    for (gsize i = 0; i < G_N_ELEMENTS (sections) && size == 0; i++)
      size = gt_config_get_size (sections[i], *keys, 0);
  return size;
}

#define FIND_SIZE(config, ...) find_size (config, (const char *const[]){ __VA_ARGS__, NULL })

/* NULL if @port is not a cache of keys or values. */
static GtTensor *
new_empty_past (const GtPort *port, GtConfig *config, GError **error)
{
  gint64 n_heads = FIND_SIZE (config, "num_attention_heads", "n_head");

  if (port->tag != GT_TAG_TENSOR || port->rank != 4 || port->dtype == GT_DTYPE_NONE
      || !g_str_has_prefix (port->name, PAST_PREFIX) || strstr (port->name, "encoder") != NULL)
    {
      g_autofree char *type = gt_port_describe (port);

      return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED,
                           _ ("the network takes “%s” (%s), which a text generator cannot give"),
                           port->name, type);
    }
  return gt_tensor_new (
      port->dtype,
      GT_INTS (1, port->sizes[1] >= 0 ? port->sizes[1] : FIND_SIZE (config, "num_key_value_heads") ?: n_heads, 0,
               port->sizes[3] >= 0 ? port->sizes[3]
                                   : FIND_SIZE (config, "head_dim", "head_size")
                                         ?: FIND_SIZE (config, "hidden_size", "n_embd") / MAX (n_heads, 1)),
      error);
}

static gboolean
read_ports (GtExportedDecoder *self, GtModel *model, GtConfig *config, GError **error)
{
  g_autoptr (GPtrArray) outputs = g_ptr_array_new_with_free_func (g_free);

  self->roles = g_new (Role, model->inputs->len);
  for (guint i = 0; i < model->inputs->len; i++)
    {
      const GtPort *port = gt_port_at (model->inputs, i);
      Role role = IDS;

      while (role < PAST && !g_str_equal (port->name, role_names[role]))
        role++;
      self->roles[i] =
          role == PAST && (port->default_value != NULL || port->is_optional) ? LEFT_OUT : role;
      self->is_merged |= role == HAS_PAST;
      if (self->roles[i] != PAST)
        continue;

      GtTensor *empty = new_empty_past (port, config, error);
      if (empty == NULL)
        return FALSE;
      g_ptr_array_add (self->empty_pasts, empty);
      g_ptr_array_add (outputs, g_strconcat ("present.", port->name + strlen (PAST_PREFIX), NULL));
    }
  if (gt_model_find_input (model, role_names[IDS], error) < 0
      || (outputs->len == 0 && gt_model_find_input (model, PAST_PREFIX "0.key", error) < 0)
      || (self->cache_only = gt_model_select_outputs (model, (const char *const *) outputs->pdata,
                                                      outputs->len, error))
             == NULL)
    return FALSE;
  g_ptr_array_add (outputs, g_strdup ("logits"));
  return (self->whole = gt_model_select_outputs (model, (const char *const *) outputs->pdata,
                                                 outputs->len, error))
         != NULL;
}

/* Of two branches, the larger counts. */
static gint64
count_weight_bytes (const GtGraph *graph)
{
  gint64 total = 0;

  for (guint i = 0; i < graph->nodes->len; i++)
    {
      const GtLayerState *layer = gt_node_get_layer (graph->nodes->pdata[i]);
      gint64 own = layer != NULL ? layer->packed->total_panels * layer->packed->panel_bytes : 0;
      const GtGraph *branch;

      for (guint position = 0;
           (branch = gt_node_next_graph (graph->nodes->pdata[i], &position)) != NULL;)
        {
          gint64 inner = count_weight_bytes (branch);

          own = MAX (own, inner);
        }
      total += own;
    }
  return total;
}

/* One token shows that the decoder runs, and the sizes that its file may leave open. */
static gboolean
measure (GtLanguageModel *model, GError **error)
{
  g_autoptr (GtKvCache) cache = gt_kv_cache_new (model);
  g_autoptr (GtTensor) logits = NULL;

  if (!gt_exported_run (cache, &(gint32){ 0 }, 1, 1, &logits, error))
    return FALSE;
  model->info.vocabulary_size = logits->numel;
  model->info.weight_bytes = count_weight_bytes (model->exported->whole->graph);
  for (guint i = 0; i < model->exported->empty_pasts->len; i++)
    model->info.cache_bytes_per_token += (gint64) gt_tensor_n_bytes (cache->tensors[i]);
  return (logits->numel > 0 && logits->numel <= GT_CONFIG_MAX_SIZE)
         || refuse_output ("logits", gt_tensor_sizes (logits), 1, error);
}

static void
model_dispose (GtObject *object)
{
  gt_unref (((GtLanguageModel *) object)->exported);
}

GtLanguageModel *
gt_language_model_load_onnx (GtConfig *config, GFile *file, const GtProgress *progress,
                             GError **error)
{
  static const GtObjectClass model_class = { .dispose = model_dispose },
                             decoder_class = { .dispose = decoder_dispose };
  g_autoptr (GtLanguageModel) model = gt_object_new0 (&model_class, sizeof *model);
  g_autoptr (GtModel) network = gt_model_new_from_file (file, progress, error);
  GtExportedDecoder *decoder = model->exported = gt_object_new0 (&decoder_class, sizeof *decoder);
  const GtProgress cancelling = { gt_progress_get_cancellable (progress) };
  g_auto (GtMonitor) monitor;

  gt_monitor_enter (&monitor, &cancelling);
  decoder->empty_pasts = g_ptr_array_new_with_free_func (gt_unref);
  model->info.max_positions =
      FIND_SIZE (config, "max_position_embeddings", "n_positions", "context_length", "max_seq_len")
          ?: DEFAULT_POSITIONS;
  if (network != NULL && read_ports (decoder, network, config, error))
    {
      /* That gives a cache a place for each past. */
      model->n_layers = decoder->empty_pasts->len;
      if (measure (model, error))
        return g_steal_pointer (&model);
    }
  gt_error_name_file (error, file);
  return NULL;
}
