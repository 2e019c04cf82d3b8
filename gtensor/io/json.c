#include "gtensor/io/json.h"

#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/archive.h"

#define ESCAPE_LENGTH 6

/* The most memory that json-glib takes for a value, and for a byte of a string. */
#define VALUE_COST 768
#define BYTE_COST 6

/* This is not UTF-8, so no text has it. */
#define LIST_NAME "\xff"

/* A JsonObject takes quadratic time for names that repeat, or that collide under g_str_hash(). So
 * this parser moves each member out of its object's table, to a list of names and values. */
typedef JsonParser GtListingParser;
typedef JsonParserClass GtListingParserClass;

G_DEFINE_FINAL_TYPE (GtListingParser, gt_listing_parser, JSON_TYPE_PARSER)

static void
list_member (JsonParser *parser, JsonObject *object, const char *name)
{
  if (!json_object_has_member (object, LIST_NAME))
    json_object_set_array_member (object, LIST_NAME, json_array_new ());

  JsonArray *list = json_object_get_array_member (object, LIST_NAME);
  json_array_add_string_element (list, name);
  json_array_add_element (list, json_node_ref (json_object_get_member (object, name)));
  json_object_remove_member (object, name);
}

static void
gt_listing_parser_class_init (GtListingParserClass *class)
{
  class->object_member = list_member;
}

static void
gt_listing_parser_init (GtListingParser *self)
{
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

gboolean
gt_json_check_length (guint64 length, GtJsonRole role, GError **error)
{
  if (length > GT_JSON_MAX_BYTES)
    return gt_fail_invalid (error,
                            role == GT_JSON_HEADER
                                ? _ ("the header of %" PRIu64 " bytes is above the limit of %d")
                                : _ ("the index of %" PRIu64 " bytes is above the limit of %d"),
                            length, GT_JSON_MAX_BYTES);
  return TRUE;
}

/* The value of a \uXXXX escape, or 0 if there is none. */
static guint
read_code_unit (const char *text, gsize length)
{
  guint unit = 0;

  if (length < ESCAPE_LENGTH || text[0] != '\\' || text[1] != 'u')
    return 0;
  for (int i = 2; i < ESCAPE_LENGTH; i++)
    {
      if (!g_ascii_isxdigit (text[i]))
        return 0;
      unit = unit << 4 | g_ascii_xdigit_value (text[i]);
    }
  return unit;
}

/* The length of the escape at @text. 0 for a NUL, at which json-glib would cut the string, and for
 * half a surrogate pair, at which it would abort. */
static gsize
measure_escape (const char *text, gsize length)
{
  guint unit = read_code_unit (text, length);

  if (unit == 0)
    return length > 1 && text[1] != '\0' && strchr ("\"\\/bfnrt", text[1]) != NULL ? 2 : 0;
  if ((unit & 0xf800) != 0xd800)
    return ESCAPE_LENGTH;

  guint next = read_code_unit (text + ESCAPE_LENGTH, length - ESCAPE_LENGTH);
  return unit < 0xdc00 && (next & 0xfc00) == 0xdc00 ? 2 * ESCAPE_LENGTH : 0;
}

static gboolean
fail_not_plain (GtJsonRole role, GError **error)
{
  return gt_fail_invalid (error,
                          role == GT_JSON_HEADER
                              ? _ ("the header is not plain JSON of at most %d levels")
                              : _ ("the index is not plain JSON of at most %d levels"),
                          GT_JSON_MAX_NESTING);
}

/* json-glib has no limits: deep text would overflow the stack, and short values take far more
 * memory than text. An empty array or object counts twice. Returns 0 on failure. */
static gsize
count_values (char *text, gsize length, GtJsonRole role, GError **error)
{
  gboolean is_in_string = FALSE;
  gsize n_values = 1;
  int depth = 0;

  if (!gt_json_check_length (length, role, error))
    return 0;
  for (gsize i = 0, step; i < length; i += step)
    {
      if (depth > 1 && length - i >= ESCAPE_LENGTH
          && memcmp (text + i, "\\u0000", ESCAPE_LENGTH) == 0)
        memcpy (text + i, "\\ufffd", ESCAPE_LENGTH);
      step = text[i] == '\\' ? measure_escape (text + i, length - i) : 1;
      if (step == 0)
        return gt_fail_invalid (error,
                                role == GT_JSON_HEADER
                                    ? _ ("the header has an escape at byte %zu that is not text")
                                    : _ ("the index has an escape at byte %zu that is not text"),
                                i);
      is_in_string ^= text[i] == '"';
      if (is_in_string || g_ascii_isspace (text[i]))
        continue;

      /* json-glib takes more after the end, and quotes and comments that could hide brackets. */
      if ((depth == 0 && i > 0) || strchr ("'/#\\", text[i]) != NULL)
        return fail_not_plain (role, error);

      gboolean opens = text[i] == '[' || text[i] == '{';
      depth += opens - (text[i] == ']' || text[i] == '}');
      n_values += opens || text[i] == ',';
      if (depth > GT_JSON_MAX_NESTING)
        return fail_not_plain (role, error);
      if (n_values > GT_JSON_MAX_VALUES)
        return gt_fail_invalid (error,
                                role == GT_JSON_HEADER
                                    ? _ ("the header is above the limit of %d JSON values")
                                    : _ ("the index is above the limit of %d JSON values"),
                                GT_JSON_MAX_VALUES);
    }
  return n_values;
}

gboolean
gt_json_check (char *text, gsize length, GtJsonRole role, GError **error)
{
  return count_values (text, length, role, error) > 0;
}

JsonNode *
gt_json_parse (char *text, gsize length, GtJsonRole role, GError **error)
{
  gsize n_values = count_values (text, length, role, error);
  if (n_values == 0 || !gt_check_headroom (n_values * VALUE_COST + length * BYTE_COST, 1, error))
    return NULL;

  g_autoptr (JsonParser) parser = g_object_new (gt_listing_parser_get_type (), NULL);
  g_autoptr (GError) cause = NULL;
  if (length > 0 && !json_parser_load_from_data (parser, text, (gssize) length, &cause))
    {
      /* json-glib may cut the text that it quotes in the middle of a character. */
      g_autofree char *problem = g_utf8_make_valid (cause->message, -1);

      return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                           role == GT_JSON_HEADER ? _ ("the header is not valid JSON: %s")
                                                  : _ ("the index is not valid JSON: %s"),
                           problem);
    }
  if (!gt_json_holds (json_parser_get_root (parser), JSON_TYPE_OBJECT))
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         role == GT_JSON_HEADER ? _ ("the header is not a JSON object")
                                                : _ ("the index is not a JSON object"));
  return json_parser_steal_root (parser);
}

void
gt_json_print_string (GString *text, const char *string)
{
  g_autoptr (JsonNode) node = json_node_init_string (json_node_alloc (), string);
  g_autofree char *printed = json_to_string (node, FALSE);

  /* json-glib 1.6 leaves this one control character bare. */
  for (const char *at = printed; *at != '\0'; at++)
    if (*at == '\x1f')
      g_string_append (text, "\\u001f");
    else
      g_string_append_c (text, *at);
}
