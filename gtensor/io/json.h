/* JSON from and for files, through json-glib. */
#pragma once

#include "gtensor/base/progress.h"

#include <json-glib/json-glib.h>

#define GT_JSON_MAX_NESTING 32
/* For a header or an index. */
#define GT_JSON_MAX_BYTES (32 << 20)
#define GT_JSON_MAX_VALUES (1 << 20)

#define GT_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* U+FDD0, a noncharacter, which stands for a NUL in the strings of a file. */
#define GT_JSON_NUL "\xef\xb7\x90"

/* What errors call the text, and which limits it has. */
typedef enum
{
  GT_JSON_HEADER,
  GT_JSON_INDEX,
  GT_JSON_FILE,
} GtJsonRole;

static inline gboolean
gt_json_holds (JsonNode *node, GType type)
{
  return node != NULL && json_node_get_value_type (node) == type;
}

/* NULL if there is no object, or the member is absent or null. */
static inline JsonNode *
gt_json_get (JsonObject *object, const char *name)
{
  JsonNode *node = object != NULL ? json_object_get_member (object, name) : NULL;

  return node != NULL && !json_node_is_null (node) ? node : NULL;
}

/* Runs @parser on text that starts with an object, unless json-glib would abort, overflow the stack
 * or run out of memory. No C string holds a NUL, so one within an inner object becomes U+FFFD, in
 * @text too. */
JsonNode *gt_json_parse (JsonParser *parser, char *text, gsize length, GtJsonRole role,
                         GError **error);

/* The object in a file as Python writes it. NaN becomes null, and an integer past 64 bits a double.
 * Errors name the file. */
JsonObject *gt_json_read_file (GFile *file, const GtProgress *progress, GError **error);

/* The same for a value of any type, such as a list. */
JsonNode *gt_json_read_value (GFile *file, GError **error);
JsonNode *gt_json_parse_value (GBytes *bytes, GError **error);

/* The two steps of gt_json_read_file(), whose errors do not name the file. The first refuses a Git
 * LFS pointer and a file that is too large. */
GBytes *gt_json_read_bytes (GFile *file, const GtProgress *progress, GError **error);
JsonObject *gt_json_parse_bytes (GBytes *bytes, GError **error);

/* The character of the escape at @text, and the escape's length. That is 0 for a bad escape and for
 * half a surrogate pair. */
gsize gt_json_read_escape (const char *text, gsize length, gunichar *c);

/* Appends @string in quotes. */
void gt_json_print_string (GString *text, const char *string);

/* Fails if gt_json_parse() would refuse the text for a limit. */
gboolean gt_json_check (char *text, gsize length, GtJsonRole role, GError **error);

gboolean gt_json_check_length (guint64 length, GtJsonRole role, GError **error);
