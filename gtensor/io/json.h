/* JSON from and for files, through json-glib. */
#pragma once

#include <json-glib/json-glib.h>

#define GT_JSON_MAX_BYTES (32 << 20)
#define GT_JSON_MAX_NESTING 32
#define GT_JSON_MAX_VALUES (1 << 20)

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

/* Runs @parser on text that starts with an object, unless json-glib would abort, overflow the stack
 * or run out of memory. No C string holds a NUL, so one within an inner object becomes U+FFFD, in
 * @text too. */
JsonNode *gt_json_parse (JsonParser *parser, char *text, gsize length, GtJsonRole role,
                         GError **error);

/* Appends @string in quotes. */
void gt_json_print_string (GString *text, const char *string);

/* Fails if gt_json_parse() would refuse the text for a limit. */
gboolean gt_json_check (char *text, gsize length, GtJsonRole role, GError **error);

gboolean gt_json_check_length (guint64 length, GtJsonRole role, GError **error);
