/* JSON from and for files, through json-glib. */
#pragma once

#include <json-glib/json-glib.h>

#define GT_JSON_MAX_BYTES (32 << 20)
#define GT_JSON_MAX_NESTING 32

static inline gboolean
gt_json_holds (JsonNode *node, GType type)
{
  return node != NULL && json_node_get_value_type (node) == type;
}

/* Parses text that must hold an object. Errors call it @what. */
JsonObject *gt_json_parse (const char *text, gsize length, const char *what, GError **error);

/* Fails if gt_json_parse() would refuse the text for its length. */
GString *gt_json_print (JsonObject *object, gboolean is_pretty, const char *what, GError **error);

gboolean gt_json_check_length (guint64 length, const char *what, GError **error);
