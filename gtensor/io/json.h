/* JSON from and for files, through json-glib. */
#pragma once

#include <json-glib/json-glib.h>

#define GT_JSON_MAX_BYTES (32 << 20)
#define GT_JSON_MAX_NESTING 32

/* What errors call the text. */
typedef enum
{
  GT_JSON_HEADER,
  GT_JSON_INDEX,
} GtJsonRole;

static inline gboolean
gt_json_holds (JsonNode *node, GType type)
{
  return node != NULL && json_node_get_value_type (node) == type;
}

/* Parses text that must hold an object. */
JsonObject *gt_json_parse (const char *text, gsize length, GtJsonRole role, GError **error);

/* Fails if gt_json_parse() would refuse the text for its length. */
GString *gt_json_print (JsonObject *object, gboolean is_pretty, GtJsonRole role, GError **error);

gboolean gt_json_check_length (guint64 length, GtJsonRole role, GError **error);
