#include "gtensor/networks/builder.h"

#include "gtensor/cpu/copy.h"
#include "gtensor/networks/weights.h"

#define OPSET 24

gint64
gt_net_size (GtNet *net, const char *key, gint64 fallback)
{
  return gt_config_need_size (net->config, key, fallback);
}

GtScope
gt_net_enter (GtNet *net, const char *format, ...)
{
  GtScope scope = { net, net->scope->len };
  va_list arguments;

  va_start (arguments, format);
  g_string_append_vprintf (net->scope, format, arguments);
  va_end (arguments);
  return scope;
}

void
gt_scope_leave (GtScope *scope)
{
  g_string_truncate (scope->net->scope, scope->outer_length);
}

/* Counters and indices, such as num_batches_tracked, are not weights. */
static const char *
find_weight (GtNet *net, const char *start, GHashTable *excluded)
{
  g_autofree char *prefix = g_strconcat (net->scope->str, start, NULL);

  for (guint i = 0; i < net->weights->entries->len; i++)
    {
      const GtArchiveEntry *entry = net->weights->entries->pdata[i];

      if (g_str_has_prefix (entry->name, prefix) && entry->layout.dtype != GT_INT64
          && entry->layout.shape.rank > 0
          && (excluded == NULL || !g_hash_table_contains (excluded, entry->name)))
        return entry->name;
    }
  return NULL;
}

gboolean
gt_net_has (GtNet *net, const char *start)
{
  return find_weight (net, start, NULL) != NULL;
}

void
gt_net_expect_used (GtNet *net, const char *start)
{
  const char *name = gt_net_is_ok (net) ? find_weight (net, start, net->used) : NULL;

  if (name != NULL)
    gt_weights_refuse_unused (net->weights, name, &net->error);
}

void
gt_net_expect_head (GtNet *net, const char *name)
{
  if (gt_net_is_ok (net) && !gt_net_has (net, name))
    g_set_error (&net->error, gt_error_quark (), GT_ERROR_TYPE,
                 _ ("%s: the model is no classifier, as it lacks the layer “%s”"),
                 net->weights->display_name, name);
}

GtTensor *
gt_net_read (GtNet *net, const char *name, const char *suffix, GtInts sizes, gboolean is_large)
{
  g_autofree char *path = g_strconcat (net->scope->str, name, suffix, NULL);
  double fraction = (double) g_hash_table_size (net->used) / MAX (net->weights->entries->len, 1);

  if (!gt_net_is_ok (net) || !gt_weights_check (net->weights, path, sizes, &net->error)
      || !gt_progress_step (net->progress, fraction, &net->error))
    return NULL;

  g_autoptr (GtTensor) weight = gt_archive_get_tensor (net->weights, path, &net->error);
  if (weight == NULL)
    return NULL;
  g_hash_table_add (net->used, g_steal_pointer (&path));
  return gt_cpu_contiguous (
      weight, is_large && weight->dtype != GT_FLOAT64 ? weight->dtype : GT_FLOAT32, &net->error);
}

GtEdge *
gt_net_constant (GtNet *net, GtTensor *tensor)
{
  return tensor != NULL ? gt_graph_add_constant (net->model->graph, net->scope->str,
                                                 gt_value_take (GT_TAG_TENSOR, tensor))
                        : NULL;
}

GtEdge *
gt_net_ints (GtNet *net, GtInts values)
{
  GtTensor *tensor = gt_net_is_ok (net)
                         ? gt_tensor_new (GT_INT64, GT_INTS ((gint64) values.length), &net->error)
                         : NULL;

  if (tensor != NULL)
    memcpy (gt_tensor_data (tensor), values.values, gt_tensor_n_bytes (tensor));
  return gt_net_constant (net, tensor);
}

static void
add_port (GArray *ports, const char *name, GtDType dtype, GtInts sizes)
{
  GtPort port = { g_strdup (name), GT_TAG_TENSOR, .dtype = dtype, .rank = (int) sizes.length };

  memcpy (port.sizes, sizes.values, sizes.length * sizeof (gint64));
  g_array_append_val (ports, port);
}

GtEdge *
gt_net_input (GtNet *net, const char *name, GtDType dtype, GtInts sizes)
{
  GtEdge *edge = gt_graph_add_edge (net->model->graph, name);

  edge->declared_dtype = dtype;
  g_ptr_array_add (net->model->graph->inputs, edge);
  add_port (net->model->inputs, name, dtype, sizes);
  return edge;
}

void
gt_net_output (GtNet *net, const char *name, GtFeatures x, int rank)
{
  g_ptr_array_add (net->model->graph->outputs, x.edge);
  add_port (net->model->outputs, name, GT_FLOAT32,
            rank == 2 ? GT_INTS (-1, x.width) : GT_INTS (-1, -1, x.width));
}

GtEdge *
gt_net_node (GtNet *net, const GtNodeOp *op, GtEdge *const *inputs, int n_inputs)
{
  if (!gt_net_is_ok (net))
    return NULL;

  GtNode *node = gt_graph_add_node (net->model->graph, op, net->scope->str, OPSET, n_inputs, 1);
  memcpy (node->inputs, inputs, n_inputs * sizeof (GtEdge *));
  gt_node_set_output (node, 0, gt_graph_add_edge (net->model->graph, net->scope->str));
  return node->outputs[0];
}
