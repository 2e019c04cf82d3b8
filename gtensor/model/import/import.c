#include "gtensor/model/import/import.h"

static void
import_clear (GtImport *import)
{
  g_hash_table_unref (import->functions);
  g_hash_table_unref (import->external_files);
  g_hash_table_unref (import->read_files);
  gt_reader_free (import->reader);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtImport, import_clear)

static gboolean
add_port (GArray *ports, const GtProto__ValueInfo *info, GError **error)
{
  GtPort port;

  if (!gt_import_type (info->type, &port, error))
    {
      g_prefix_error (error, _ ("“%s”: "), info->name);
      return FALSE;
    }
  port.name = g_utf8_make_valid (info->name, -1);
  for (int d = 0; d < port.rank; d++)
    if (port.symbols[d] != NULL)
      port.symbols[d] = g_utf8_make_valid (port.symbols[d], -1);
  g_array_append_val (ports, port);
  return TRUE;
}

static gboolean
add_ports (GtModel *model, const GtProto__Graph *graph, GError **error)
{
  const GPtrArray *edges = model->graph->inputs;

  /* The graph has the same inputs in the same order, less those that have initializers. */
  for (gsize i = 0; i < graph->n_inputs && model->inputs->len < edges->len; i++)
    {
      const GtEdge *next = edges->pdata[model->inputs->len];
      g_autofree char *name = g_utf8_make_valid (graph->inputs[i]->name, -1);

      if (g_str_equal (name, next->name) && !add_port (model->inputs, graph->inputs[i], error))
        return FALSE;
    }
  for (gsize i = 0; i < graph->n_outputs; i++)
    if (!add_port (model->outputs, graph->outputs[i], error))
      return FALSE;
  return TRUE;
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

gboolean
gt_import_model (GtModel *model, GBytes *bytes, GFile *file, const GtProgress *progress,
                 GError **error)
{
  g_auto (GtImport) import = {
    .reader = gt_reader_new (bytes, gt_file_is_mapped (file), progress),
    .progress = progress,
    .file = file,
    .external_files = g_hash_table_new (gt_text_hash, g_str_equal),
    .read_files =
        g_hash_table_new_full (gt_text_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref),
    .functions = g_hash_table_new_full (gt_text_hash, g_str_equal, g_free, NULL),
    .inlining_allowance = g_bytes_get_size (bytes) + GT_MAX_MODEL_INLINED_BYTES,
  };
  const GtProto__Model *proto = gt_reader_read_model (import.reader, error);
  if (proto == NULL)
    return FALSE;

  /* The first two versions of the format had no opsets. */
  gboolean has_implied_opset = proto->ir_version == 1 || proto->ir_version == 2;
  if (proto->n_opsets == 0 && !has_implied_opset)
    return gt_fail (error, GT_ERROR_INVALID_FILE,
                    _ ("the model names no opset, so it is truncated or damaged"));

  model->opset =
      (int) CLAMP (gt_find_opset (proto->opsets, proto->n_opsets, has_implied_opset), 0, G_MAXINT);
  add_metadata (model, proto);
  return gt_import_survey (&import, proto, model->opset, error)
         && (model->graph = gt_import_graph (&import, proto->graph, model->opset, error)) != NULL
         && add_ports (model, proto->graph, error);
}
