#include "gtensor/model/onnx/import/scope.h"

#include <string.h>

/* Each stand-in has a copy of its name. */
#define NAME_BYTES_PER_PART 128

gboolean
gt_scope_count_parts (const GtScope *scope, gsize n_parts, GError **error)
{
  scope->import->n_parts += n_parts;
  if (scope->import->n_parts > GT_MAX_MODEL_PARTS)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("the model has more than the limit of %d nodes, connections and attributes"),
                    GT_MAX_MODEL_PARTS);
  return gt_reader_check (scope->import->reader, error);
}

gboolean
gt_scope_count_copy (const GtScope *scope, gconstpointer message, GError **error)
{
  gsize n_bytes = protobuf_c_message_get_packed_size (message);

  if (n_bytes > scope->import->inlining_allowance)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("the model's functions expand by more than the limit of %zu bytes"),
                    GT_MAX_MODEL_INLINED_BYTES);
  scope->import->inlining_allowance -= n_bytes;
  return TRUE;
}

GtEdge *
gt_scope_define (const GtScope *scope, const char *name, GtTensor *constant, GError **error)
{
  g_autofree char *valid_name = g_utf8_make_valid (name, -1);
  GtEdge *edge =
      gt_graph_add_constant (scope->frame->graph, valid_name,
                             constant != NULL ? gt_value_take (GT_TAG_TENSOR, constant) : GT_NONE);

  if (name[0] == '\0')
    return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("an input or a constant has no name"));
  if (!g_hash_table_insert (scope->edges, (char *) name, edge))
    return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("the value “%s” is defined twice"), name);
  edge->declared_dtype = constant != NULL ? constant->dtype : GT_DTYPE_NONE;
  return gt_scope_count_parts (scope, 1, error) ? edge : NULL;
}

static GtEdge *
get_stand_in (GtFrame *frame, GtEdge *outer)
{
  GtEdge *edge = g_hash_table_lookup (frame->stand_ins, outer);

  if (edge == NULL)
    {
      edge = gt_graph_add_constant (frame->graph, outer->name, gt_value_copy (&outer->constant));
      edge->declared_dtype = outer->declared_dtype;
      edge->is_4_bit = outer->is_4_bit;
      g_hash_table_insert (frame->stand_ins, outer, edge);
    }
  return edge;
}

/* Carries @edge from the frame @owner through each graph between that and @frame. */
static GtEdge *
capture (GtFrame *frame, const GtFrame *owner, GtEdge *edge, gsize *n_parts)
{
  if (frame == owner)
    return edge;

  GtEdge *outer = capture (frame->outer, owner, edge, n_parts);
  if (!g_hash_table_contains (frame->stand_ins, outer))
    *n_parts += 1 + strlen (outer->name) / NAME_BYTES_PER_PART;
  if (!gt_edge_is_constant (outer) && g_hash_table_add (frame->captures->seen, outer))
    g_ptr_array_add (frame->captures->edges, outer);
  return get_stand_in (frame, outer);
}

void
gt_frame_add_captures (GtFrame *frame)
{
  for (guint i = 0; i < frame->captures->edges->len; i++)
    g_ptr_array_add (frame->graph->inputs, get_stand_in (frame, frame->captures->edges->pdata[i]));
}

gboolean
gt_scope_find (const GtScope *scope, const char *name, GtEdge **edge, GError **error)
{
  *edge = NULL;
  if (name[0] == '\0')
    return TRUE;

  for (const GtScope *owner = scope; owner != NULL; owner = owner->outer)
    if (g_hash_table_lookup_extended (owner->edges, name, NULL, (gpointer *) edge))
      {
        gsize n_parts = 1;

        if (*edge != NULL && (*edge)->refusal != NULL)
          {
            g_propagate_error (error, g_error_copy ((*edge)->refusal));
            return FALSE;
          }
        if (*edge != NULL)
          *edge = capture (scope->frame, owner->frame, *edge, &n_parts);
        return gt_scope_count_parts (scope, n_parts, error);
      }
  return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("the value “%s” is not defined"), name);
}

gboolean
gt_scope_bind (const GtScope *scope, GtProto__Attribute *attribute, GtBinding *binding,
               GError **error)
{
  *binding = (GtBinding){ attribute, scope };
  if (attribute->reference[0] == '\0')
    return TRUE;
  if (scope->bindings == NULL)
    return gt_fail (error, GT_ERROR_INVALID_FILE,
                    _ ("the attribute “%s” refers to “%s” outside a function"), attribute->name,
                    attribute->reference);

  const GtBinding *given = g_hash_table_lookup (scope->bindings, attribute->reference);
  *binding = given != NULL ? *given : (GtBinding){ 0 };
  return given == NULL || gt_scope_count_copy (scope, given->proto, error);
}
