#include "gtensor/model/onnx/import/import.h"

#include "gtensor/base/quota.h"
#include "gtensor/io/files/bytes.h"

/* The part of an import that goes to fetching a file that is not local. */
#define FETCH_UNTIL 0.5
/* Earlier versions of the format list every initializer as an input. */
#define FIRST_IR_WITH_DEFAULTS 4
/* A few small defaults are not worth a second graph. */
#define MIN_FRACTION_OF_DEFAULTS 0.1

static void
import_clear (GtImport *import)
{
  g_hash_table_unref (import->functions);
  g_hash_table_unref (import->external_files);
  g_hash_table_unref (import->open_files);
  g_clear_pointer (&import->defaults, g_hash_table_unref);
  gt_reader_free (import->reader);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtImport, import_clear)

/* It adds what it can even if it fails. */
static gboolean
add_port (GArray *ports, const GtProto__ValueInfo *info, GtTensor *default_value, GError **error)
{
  GtPort port;
  gboolean is_supported = gt_import_type (info->type, &port, error);

  if (!is_supported)
    g_prefix_error (error, _ ("“%s”: "), info->name);
  port.default_value = default_value != NULL ? gt_default_new (default_value) : NULL;
  port.name = g_utf8_make_valid (info->name, -1);
  for (int d = 0; d < port.rank; d++)
    if (port.symbols[d] != NULL)
      port.symbols[d] = g_utf8_make_valid (port.symbols[d], -1);
  g_array_append_val (ports, port);
  return is_supported;
}

static gboolean
add_ports (GtModel *model, const GtProto__Graph *graph, GHashTable *defaults, GError **error)
{
  const GPtrArray *edges = model->graph->inputs;

  /* The graph has the same inputs in the same order, less those that are constants. */
  for (gsize i = 0; i < graph->n_inputs && model->inputs->len < edges->len; i++)
    {
      const GtEdge *next = edges->pdata[model->inputs->len];
      g_autofree char *name = g_utf8_make_valid (graph->inputs[i]->name, -1);
      GtTensor *default_value = defaults != NULL ? g_hash_table_lookup (defaults, next) : NULL;

      if (g_str_equal (name, next->name)
          && !add_port (model->inputs, graph->inputs[i], default_value, error))
        return FALSE;
    }
  for (gsize i = 0; i < graph->n_outputs; i++)
    if (!add_port (model->outputs, graph->outputs[i], NULL, error))
      return FALSE;
  return TRUE;
}

static void
describe_ports (GtModel *model, const GtProto__Graph *graph)
{
  g_autoptr (GHashTable) stored = g_hash_table_new (gt_text_hash, g_str_equal);

  for (gsize i = 0; i < graph->n_initializers; i++)
    g_hash_table_add (stored, graph->initializers[i]->name);
  for (gsize i = 0; i < graph->n_inputs; i++)
    if (!g_hash_table_contains (stored, graph->inputs[i]->name))
      add_port (model->inputs, graph->inputs[i], NULL, NULL);
  for (gsize i = 0; i < graph->n_outputs; i++)
    add_port (model->outputs, graph->outputs[i], NULL, NULL);
}

static gboolean
defaults_are_weights (const GtModel *model, GHashTable *values)
{
  double defaults = 0, constants = 0;
  GHashTableIter iter;
  gpointer value;

  for (g_hash_table_iter_init (&iter, values); g_hash_table_iter_next (&iter, NULL, &value);)
    defaults += (double) gt_tensor_n_bytes (value);
  for (guint i = 0; i < model->graph->edges->len; i++)
    if (gt_edge_tensor (model->graph->edges->pdata[i]) != NULL)
      constants += (double) gt_tensor_n_bytes (gt_edge_tensor (model->graph->edges->pdata[i]));
  return defaults > MIN_FRACTION_OF_DEFAULTS * (defaults + constants);
}

static gboolean
add_graphs (GtModel *model, GtImport *import, const GtProto__Model *proto, const GtOpsets *opsets,
            GError **error)
{
  /* The limits hold for each graph. The reader gives both the same storages. */
  GtImport second = *import;

  if (proto->ir_version >= FIRST_IR_WITH_DEFAULTS)
    import->defaults = g_hash_table_new_full (NULL, NULL, NULL, gt_unref);
  return (model->graph = gt_import_graph (import, proto->graph, opsets, error)) != NULL
         && add_ports (model, proto->graph, import->defaults, error)
         && (import->defaults == NULL || !defaults_are_weights (model, import->defaults)
             || (model->default_graph = gt_import_graph (&second, proto->graph, opsets, error))
                    != NULL);
}

static void
add_metadata (GtModel *model, const GtProto__Model *proto)
{
  model->producer_name = g_utf8_make_valid (proto->producer_name, -1);
  model->producer_version = g_utf8_make_valid (proto->producer_version, -1);
  model->description = g_utf8_make_valid (proto->description, -1);
  model->metadata = g_new0 (char *, 2 * proto->n_metadata + 1);
  for (gsize i = 0; i < proto->n_metadata; i++)
    {
      model->metadata[2 * i] = g_utf8_make_valid (proto->metadata[i]->key, -1);
      model->metadata[2 * i + 1] = g_utf8_make_valid (proto->metadata[i]->value, -1);
    }
}

static gboolean
import_source (GtModel *model, GtSource *source, GFile *file, gboolean only_describes,
               const GtProgress *progress, GError **error)
{
  g_autoptr (GBytes) outline = gt_read_model_outline (source, progress, error);
  if (outline == NULL)
    return FALSE;

  g_auto (GtImport) import = {
    .reader = gt_reader_new (outline, source, progress),
    .progress = progress,
    .file = file,
    .external_files = g_hash_table_new_full (gt_text_hash, g_str_equal, g_free, NULL),
    .open_files = g_hash_table_new_full (gt_text_hash, g_str_equal, g_free, gt_unref),
    .functions = g_hash_table_new_full (gt_text_hash, g_str_equal, g_free, NULL),
    .inlining_allowance = source->n_bytes + GT_MAX_MODEL_INLINED_BYTES,
  };
  const GtProto__Model *proto = gt_reader_read_model (import.reader, error);
  if (proto == NULL)
    return FALSE;
  gt_reader_expect (import.reader,
                    (double) source->n_bytes + gt_estimate_external_bytes (proto->graph));

  /* The first two versions of the format had no opsets. */
  gboolean has_implied_opset = proto->ir_version == 1 || proto->ir_version == 2;
  if (proto->n_opsets == 0 && !has_implied_opset)
    return gt_fail (error, GT_ERROR_INVALID_FILE,
                    _ ("the model names no opset, so it is truncated or damaged"));

  GtProto__Opset first = { .domain = (char *) "", .version = 1 };
  g_auto (GtOpsets) implied =
      gt_opsets_new (&(GtProto__Opset *){ &first }, has_implied_opset, NULL);
  g_auto (GtOpsets) opsets = gt_opsets_new (proto->opsets, proto->n_opsets, &implied);
  gint64 opset = gt_opsets_get (&opsets, "");

  model->opset = (int) CLAMP (opset, 0, G_MAXINT);
  add_metadata (model, proto);
  if (only_describes)
    describe_ports (model, proto->graph);
  return only_describes
         || (gt_import_survey (&import, proto, &opsets, error)
             && add_graphs (model, &import, proto, &opsets, error));
}

gboolean
gt_import_model (GtModel *model, GBytes *bytes, GFile *file, const GtProgress *progress,
                 GError **error)
{
  double split = file == NULL || gt_file_is_local (file) ? 0 : FETCH_UNTIL;
  GtProgressPart fetching, importing;

  gt_progress_part_init (&fetching, progress, 0, split);
  gt_progress_part_init (&importing, progress, split, 1);
  if (file == NULL)
    gt_quota_add (GT_MAX_LOAD_GROWTH * g_bytes_get_size (bytes));

  g_autoptr (GtSource) source = file != NULL ? gt_import_open (file, &fetching.progress, error)
                                             : gt_source_new_from_bytes (bytes);
  return source != NULL && import_source (model, source, file, FALSE, &importing.progress, error);
}

gboolean
gt_import_description (GtModel *model, GFile *file, GError **error)
{
  g_autoptr (GtSource) source = gt_import_open (file, NULL, error);

  return source != NULL && import_source (model, source, file, TRUE, NULL, error);
}
