#include "gtensor/io/archives/json-members.h"

/* The one member that an object keeps: an array of names and values. No text has this name, since
 * it is not UTF-8. */
#define LIST_NAME "\xff"

static void
list_member (JsonParser *parser, JsonObject *object, const char *name, gpointer unused)
{
  if (!json_object_has_member (object, LIST_NAME))
    json_object_set_array_member (object, LIST_NAME, json_array_new ());

  JsonArray *list = json_object_get_array_member (object, LIST_NAME);
  json_array_add_string_element (list, name);
  json_array_add_element (list, json_node_ref (json_object_get_member (object, name)));
  json_object_remove_member (object, name);
}

JsonNode *
gt_json_parse_members (char *text, gsize length, GtJsonRole role, GError **error)
{
  g_autoptr (JsonParser) parser = json_parser_new ();

  g_signal_connect (parser, "object-member", G_CALLBACK (list_member), NULL);
  return gt_json_parse (parser, text, length, role, error);
}

static JsonArray *
get_list (JsonNode *object)
{
  JsonNode *list = gt_json_holds (object, JSON_TYPE_OBJECT)
                       ? json_object_get_member (json_node_get_object (object), LIST_NAME)
                       : NULL;

  return list != NULL ? json_node_get_array (list) : NULL;
}

guint
gt_json_count_members (JsonNode *object)
{
  JsonArray *list = get_list (object);

  return list != NULL ? json_array_get_length (list) / 2 : 0;
}

const char *
gt_json_get_name (JsonNode *object, guint index)
{
  return json_array_get_string_element (get_list (object), 2 * index);
}

JsonNode *
gt_json_get_value (JsonNode *object, guint index)
{
  return json_array_get_element (get_list (object), 2 * index + 1);
}

JsonNode *
gt_json_find (JsonNode *object, const char *name)
{
  for (guint i = gt_json_count_members (object); i > 0; i--)
    if (g_str_equal (gt_json_get_name (object, i - 1), name))
      return gt_json_get_value (object, i - 1);
  return NULL;
}
