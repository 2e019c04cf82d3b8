/* A node's attributes, checked against the list that its operator gives. */
#include "gtensor/model/onnx/import/import.h"

#include <string.h>

static const GtAttributeSpec *
find_spec (const GtNodeOp *op, const char *name)
{
  for (int i = 0; i < op->n_attributes; i++)
    if (g_str_equal (op->attributes[i].name, name))
      return &op->attributes[i];
  return NULL;
}

static gboolean
is_ignored (const GtNode *node, const char *name)
{
  /* Two underscores mark a tool's own notes, and old opsets had a hint that changes no result. */
  return g_str_has_prefix (name, "__")
         || (node->op->domain == NULL && node->opset < GT_OLDEST_OPSET
             && g_str_equal (name, "consumed_inputs"));
}

static gpointer
copy_array (gconstpointer array, gsize n_bytes, GError **error)
{
  gpointer copy = g_try_malloc (MAX (n_bytes, 1));

  if (copy == NULL)
    return gt_fail_null (error, GT_ERROR_NO_MEMORY, _ ("cannot allocate %zu bytes"), n_bytes);
  return n_bytes > 0 ? memcpy (copy, array, n_bytes) : copy;
}

static gboolean
read_value (GtImport *import, const GtProto__Attribute *proto, GtAttribute *attribute,
            GError **error)
{
  switch (attribute->type)
    {
    case GT_ATTRIBUTE_INT:
      attribute->integer = proto->integer;
      return TRUE;
    case GT_ATTRIBUTE_FLOAT:
      attribute->real = proto->real;
      return TRUE;
    case GT_ATTRIBUTE_STRING:
      attribute->string = g_utf8_make_valid (proto->text, -1);
      return TRUE;
    case GT_ATTRIBUTE_INTS:
      attribute->length = proto->n_ints;
      return (attribute->ints = copy_array (proto->ints, proto->n_ints * sizeof (gint64), error))
             != NULL;
    case GT_ATTRIBUTE_FLOATS:
      attribute->length = proto->n_floats;
      return (attribute->floats =
                  copy_array (proto->floats, proto->n_floats * sizeof (float), error))
             != NULL;
    case GT_ATTRIBUTE_STRINGS:
      attribute->length = proto->n_strings;
      attribute->strings = g_new0 (char *, proto->n_strings + 1);
      for (gsize i = 0; i < proto->n_strings; i++)
        attribute->strings[i] = g_utf8_make_valid (proto->strings[i], -1);
      return TRUE;
    case GT_ATTRIBUTE_TENSOR:
      return (attribute->tensor = gt_import_tensor (import, proto->tensor, error)) != NULL;
    case GT_ATTRIBUTE_GRAPH:
      attribute->graph = NULL;
      return proto->has_graph
             || gt_fail (error, GT_ERROR_INVALID_FILE, _ ("the attribute “%s” has no graph"),
                         proto->name);
    default:
      return TRUE;
    }
}

gboolean
gt_import_attribute (GtImport *import, GtNode *node, const char *name,
                     const GtProto__Attribute *proto, GError **error)
{
  const GtAttributeSpec *spec = find_spec (node->op, name);
  GtAttribute attribute = { .type = (GtAttributeType) proto->type };

  if (spec == NULL)
    return is_ignored (node, name)
           || gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                       _ ("the attribute “%s” is not supported (opset %d)"), name, node->opset);
  if (attribute.type != spec->type)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("the attribute “%s” has the wrong type (opset %d)"), name, node->opset);
  if (gt_node_find_attribute (node, name, attribute.type) != NULL)
    return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("the attribute “%s” is given twice"), name);
  if (!read_value (import, proto, &attribute, error))
    return FALSE;
  gt_node_add_attribute (node, name, attribute);
  return TRUE;
}

gboolean
gt_node_check_required_attributes (const GtNode *node, GError **error)
{
  for (int i = 0; i < node->op->n_attributes; i++)
    {
      const GtAttributeSpec *spec = &node->op->attributes[i];

      if (spec->is_required && gt_node_find_attribute (node, spec->name, spec->type) == NULL)
        return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("the attribute “%s” is missing"),
                        spec->name);
    }
  return TRUE;
}

GtTensor *
gt_import_constant (GtImport *import, const char *name, const GtProto__Attribute *proto,
                    GError **error)
{
  if (g_str_equal (name, "value"))
    return gt_import_weight (import, proto->tensor, error);
  if (g_str_equal (name, "sparse_value"))
    return gt_import_sparse_tensor (import, proto->sparse_tensor, error);
  if (g_str_equal (name, "value_int"))
    return gt_reader_share (import->reader, &proto->integer, GT_INT64, GT_NO_INTS, error);
  if (g_str_equal (name, "value_ints"))
    return gt_reader_share (import->reader, proto->ints, GT_INT64, GT_INTS ((gint64) proto->n_ints),
                            error);
  if (g_str_equal (name, "value_float"))
    return gt_reader_share (import->reader, &proto->real, GT_FLOAT32, GT_NO_INTS, error);
  if (g_str_equal (name, "value_floats"))
    return gt_reader_share (import->reader, proto->floats, GT_FLOAT32,
                            GT_INTS ((gint64) proto->n_floats), error);
  return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED,
                       _ ("a constant with the attribute “%s” is not supported"), name);
}
