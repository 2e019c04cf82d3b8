#include "gtensor/text/files/fields.h"

gboolean
gt_field_check (JsonNode *node, GType type, const char *name, GtWork *work)
{
  if (gt_json_holds (node, type))
    return TRUE;
  gt_work_fail_invalid (
      work, node == NULL ? _ ("“%s” is missing") : _ ("“%s” has a value of the wrong type"), name);
  return FALSE;
}

static JsonNode *
find_typed (JsonObject *object, const char *name, GType type, GtWork *work)
{
  JsonNode *node = gt_json_get (object, name);

  return node != NULL && gt_field_check (node, type, name, work) ? node : NULL;
}

gboolean
gt_field_get_bool (JsonObject *object, const char *name, gboolean fallback, GtWork *work)
{
  JsonNode *node = find_typed (object, name, G_TYPE_BOOLEAN, work);

  return node != NULL ? json_node_get_boolean (node) : fallback;
}

gint64
gt_field_get_int (JsonObject *object, const char *name, gint64 fallback, GtWork *work)
{
  JsonNode *node = find_typed (object, name, G_TYPE_INT64, work);

  return node != NULL ? json_node_get_int (node) : fallback;
}

const char *
gt_field_get_string (JsonObject *object, const char *name, const char *fallback, GtWork *work)
{
  JsonNode *node = find_typed (object, name, G_TYPE_STRING, work);

  return node != NULL ? json_node_get_string (node) : fallback;
}

JsonObject *
gt_field_get_object (JsonObject *object, const char *name, GtWork *work)
{
  JsonNode *node = find_typed (object, name, JSON_TYPE_OBJECT, work);

  return node != NULL ? json_node_get_object (node) : NULL;
}

const char *
gt_field_need_string (JsonObject *object, const char *name, GtWork *work)
{
  JsonNode *node = gt_json_get (object, name);

  return gt_field_check (node, G_TYPE_STRING, name, work) ? json_node_get_string (node) : "";
}

gunichar
gt_field_need_unichar (JsonObject *object, const char *name, GtWork *work)
{
  const char *text = gt_field_need_string (object, name, work);

  if (g_utf8_strlen (text, -1) == 1)
    return g_utf8_get_char (text);
  gt_work_fail_invalid (work, _ ("“%s” must be one character"), name);
  return ' ';
}

JsonNode *
gt_field_get_element (JsonObject *object, const char *name, guint index, GtWork *work)
{
  JsonNode *node = find_typed (object, name, JSON_TYPE_ARRAY, work);

  return node != NULL && index < json_array_get_length (json_node_get_array (node))
                 && gt_work_continues (work)
             ? json_array_get_element (json_node_get_array (node), index)
             : NULL;
}

JsonObject *
gt_field_get_item (JsonObject *object, const char *name, guint index, GtWork *work)
{
  JsonNode *node = gt_field_get_element (object, name, index, work);

  return node != NULL && gt_field_check (node, JSON_TYPE_OBJECT, name, work)
             ? json_node_get_object (node)
             : NULL;
}

void
gt_field_refuse (const char *name, const char *value, GtWork *work)
{
  /* Translators: as in “the normalizer “Nmt” is not supported”. Both are names from a file. */
  gt_work_fail (work, GT_ERROR_NOT_SUPPORTED, _ ("the %s “%s” is not supported"), name, value);
}
