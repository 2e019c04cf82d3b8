#include "gtensor/io/json.h"

#include "gtensor/io/archive.h"

#define ESCAPE_LENGTH 6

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

/* json-glib recurses without a limit, so deep text would overflow the stack. */
static gboolean
check_plain (const char *text, gsize length, GtJsonRole role, GError **error)
{
  gboolean is_in_string = FALSE;
  int depth = 0;

  for (gsize i = 0, step; i < length; i += step)
    {
      step = text[i] == '\\' ? measure_escape (text + i, length - i) : 1;
      if (step == 0)
        return gt_fail_invalid (error,
                                role == GT_JSON_HEADER
                                    ? _ ("the header has an escape at byte %zu that is not text")
                                    : _ ("the index has an escape at byte %zu that is not text"),
                                i);
      if (text[i] == '"')
        is_in_string = !is_in_string;
      else if (!is_in_string)
        depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');

      /* json-glib takes these as quotes and comments, which could hide brackets. */
      if (depth > GT_JSON_MAX_NESTING || depth < 0
          || (!is_in_string && strchr ("'/#\\", text[i]) != NULL))
        return gt_fail_invalid (error,
                                role == GT_JSON_HEADER
                                    ? _ ("the header is not plain JSON of at most %d levels")
                                    : _ ("the index is not plain JSON of at most %d levels"),
                                GT_JSON_MAX_NESTING);
    }
  return TRUE;
}

JsonObject *
gt_json_parse (const char *text, gsize length, GtJsonRole role, GError **error)
{
  if (!gt_json_check_length (length, role, error) || !check_plain (text, length, role, error))
    return NULL;

  g_autoptr (JsonParser) parser = json_parser_new ();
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
  return json_node_dup_object (json_parser_get_root (parser));
}

GString *
gt_json_print (JsonObject *object, gboolean is_pretty, GtJsonRole role, GError **error)
{
  g_autoptr (JsonNode) root = json_node_init_object (json_node_alloc (), object);
  g_autofree char *printed = json_to_string (root, is_pretty);
  /* json-glib 1.6 leaves this one control character bare. */
  g_auto (GStrv) pieces = g_strsplit (printed, "\x1f", -1);
  g_autofree char *text = g_strjoinv ("\\u001f", pieces);

  return gt_json_check_length (strlen (text), role, error) ? g_string_new (text) : NULL;
}
