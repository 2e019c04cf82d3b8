#include "gtensor/model/graph.h"

#include <string.h>

static void
edge_free (gpointer data)
{
  GtEdge *edge = data;

  gt_value_clear (&edge->constant);
  g_clear_error (&edge->refusal);
  g_free (edge->name);
  g_free (edge);
}

static void
attribute_clear (gpointer data)
{
  GtAttribute *attribute = data;

  g_free (attribute->name);
  if (attribute->type == GT_ATTRIBUTE_INTS)
    g_free (attribute->ints);
  else if (attribute->type == GT_ATTRIBUTE_FLOATS)
    g_free (attribute->floats);
  else if (attribute->type == GT_ATTRIBUTE_STRING)
    g_free (attribute->string);
  else if (attribute->type == GT_ATTRIBUTE_STRINGS)
    g_strfreev (attribute->strings);
  else if (attribute->type == GT_ATTRIBUTE_TENSOR)
    gt_unref (attribute->tensor);
  else if (attribute->type == GT_ATTRIBUTE_GRAPH)
    gt_graph_free (attribute->graph);
}

static void
node_free (GtNode *node)
{
  g_clear_pointer (&node->attributes, g_array_unref);
  gt_unref (node->state);
  g_free (node->inputs);
  g_free (node->outputs);
  g_free (node->name);
  g_free (node);
}

GtGraph *
gt_graph_new (void)
{
  GtGraph *graph = g_new0 (GtGraph, 1);

  graph->nodes = g_ptr_array_new_with_free_func ((GDestroyNotify) node_free);
  graph->edges = g_ptr_array_new_with_free_func (edge_free);
  graph->inputs = g_ptr_array_new ();
  graph->outputs = g_ptr_array_new ();
  return graph;
}

void
gt_graph_free (GtGraph *graph)
{
  if (graph == NULL)
    return;

  gt_unref (graph->schedule);
  g_ptr_array_unref (graph->nodes);
  g_ptr_array_unref (graph->edges);
  g_ptr_array_unref (graph->inputs);
  g_ptr_array_unref (graph->outputs);
  g_free (graph);
}

GtEdge *
gt_graph_add_constant (GtGraph *graph, const char *name, GtValue value)
{
  GtEdge *edge = g_new (GtEdge, 1);

  *edge = (GtEdge){ .name = g_strdup (name), .index = graph->edges->len, .constant = value };
  g_ptr_array_add (graph->edges, edge);
  return edge;
}

GtEdge *
gt_graph_add_edge (GtGraph *graph, const char *name)
{
  return gt_graph_add_constant (graph, name, GT_NONE);
}

GtNode *
gt_graph_add_node (GtGraph *graph, const GtNodeOp *op, const char *name, int opset, int n_inputs,
                   int n_outputs)
{
  GtNode *node = g_new (GtNode, 1);

  *node = (GtNode){
    .op = op,
    .name = g_strdup (name),
    .opset = opset,
    .inputs = g_new0 (GtEdge *, n_inputs),
    .n_inputs = n_inputs,
    .outputs = g_new0 (GtEdge *, n_outputs),
    .n_outputs = n_outputs,
  };
  g_ptr_array_add (graph->nodes, node);
  return node;
}

void
gt_node_add_attribute (GtNode *node, const char *name, GtAttribute attribute)
{
  if (node->attributes == NULL)
    {
      node->attributes = g_array_new (FALSE, FALSE, sizeof (GtAttribute));
      g_array_set_clear_func (node->attributes, attribute_clear);
    }
  attribute.name = g_strdup (name);
  g_array_append_val (node->attributes, attribute);
}

void
gt_node_add_int (GtNode *node, const char *name, gint64 value)
{
  gt_node_add_attribute (node, name, (GtAttribute){ .type = GT_ATTRIBUTE_INT, .integer = value });
}

void
gt_node_add_float (GtNode *node, const char *name, double value)
{
  gt_node_add_attribute (node, name,
                         (GtAttribute){ .type = GT_ATTRIBUTE_FLOAT, .real = (float) value });
}

GtEdge *
gt_with_int (GtEdge *edge, const char *name, gint64 value)
{
  if (edge != NULL)
    gt_node_add_int (edge->producer, name, value);
  return edge;
}

GtEdge *
gt_with_ints (GtEdge *edge, const char *name, GtInts values)
{
  if (edge != NULL)
    gt_node_add_attribute (
        edge->producer, name,
        (GtAttribute){ .type = GT_ATTRIBUTE_INTS,
                       .length = values.length,
                       .ints = g_memdup2 (values.values, values.length * sizeof (gint64)) });
  return edge;
}

GtEdge *
gt_with_float (GtEdge *edge, const char *name, double value)
{
  if (edge != NULL)
    gt_node_add_float (edge->producer, name, value);
  return edge;
}

GtEdge *
gt_with_string (GtEdge *edge, const char *name, const char *value)
{
  if (edge != NULL)
    gt_node_add_attribute (
        edge->producer, name,
        (GtAttribute){ .type = GT_ATTRIBUTE_STRING, .string = g_strdup (value) });
  return edge;
}

void
gt_node_copy_settings (GtNode *copy, const GtNode *node)
{
  for (guint i = 0; node->attributes != NULL && i < node->attributes->len; i++)
    {
      GtAttribute attribute = g_array_index (node->attributes, GtAttribute, i);

      if (attribute.type == GT_ATTRIBUTE_INTS)
        attribute.ints = g_memdup2 (attribute.ints, attribute.length * sizeof (gint64));
      else if (attribute.type == GT_ATTRIBUTE_FLOATS)
        attribute.floats = g_memdup2 (attribute.floats, attribute.length * sizeof (float));
      else if (attribute.type == GT_ATTRIBUTE_STRING)
        attribute.string = g_strdup (attribute.string);
      else if (attribute.type == GT_ATTRIBUTE_STRINGS)
        attribute.strings = g_strdupv (attribute.strings);
      else if (attribute.type == GT_ATTRIBUTE_TENSOR)
        gt_ref (attribute.tensor);
      gt_node_add_attribute (copy, attribute.name, attribute);
    }
  copy->origin = node->origin;
  copy->state = node->state != NULL ? gt_ref (node->state) : NULL;
}

const GtAttribute *
gt_node_find_attribute (const GtNode *node, const char *name, GtAttributeType type)
{
  for (guint i = 0; node->attributes != NULL && i < node->attributes->len; i++)
    {
      const GtAttribute *attribute = &g_array_index (node->attributes, GtAttribute, i);

      if (attribute->type == type && strcmp (attribute->name, name) == 0)
        return attribute;
    }
  return NULL;
}

gint64
gt_node_get_int (const GtNode *node, const char *name, gint64 fallback)
{
  const GtAttribute *attribute = gt_node_find_attribute (node, name, GT_ATTRIBUTE_INT);

  return attribute != NULL ? attribute->integer : fallback;
}

float
gt_node_get_float (const GtNode *node, const char *name, float fallback)
{
  const GtAttribute *attribute = gt_node_find_attribute (node, name, GT_ATTRIBUTE_FLOAT);

  return attribute != NULL ? attribute->real : fallback;
}

const char *
gt_node_get_string (const GtNode *node, const char *name, const char *fallback)
{
  const GtAttribute *attribute = gt_node_find_attribute (node, name, GT_ATTRIBUTE_STRING);

  return attribute != NULL ? attribute->string : fallback;
}

GtInts
gt_node_get_ints (const GtNode *node, const char *name)
{
  const GtAttribute *attribute = gt_node_find_attribute (node, name, GT_ATTRIBUTE_INTS);

  return attribute != NULL ? (GtInts){ attribute->ints, attribute->length } : GT_NO_INTS;
}

GtGraph *
gt_node_get_graph (const GtNode *node, const char *name)
{
  const GtAttribute *attribute = gt_node_find_attribute (node, name, GT_ATTRIBUTE_GRAPH);

  return attribute != NULL ? attribute->graph : NULL;
}

GtGraph *
gt_node_next_graph (const GtNode *node, guint *position)
{
  while (node->attributes != NULL && *position < node->attributes->len)
    {
      const GtAttribute *attribute = &g_array_index (node->attributes, GtAttribute, (*position)++);

      if (attribute->type == GT_ATTRIBUTE_GRAPH)
        return attribute->graph;
    }
  return NULL;
}
