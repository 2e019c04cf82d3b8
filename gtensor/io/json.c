#include "gtensor/io/json.h"

#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/archive.h"

#define ESCAPE_LENGTH 6

/* The most memory that json-glib 1.6 was seen to take for any value, and on top of that for an
 * array, an object and a member. These leave space for a reader's own list and copies. */
#define VALUE_COST 136
#define ARRAY_COST 40
#define OBJECT_COST 544
#define MEMBER_COST 256
#define BYTE_COST 3
/* One string at a time has further copies, in the scanner or in an error message. */
#define LONGEST_STRING_BYTE_COST 3

typedef struct
{
  /* An empty array or object counts twice. */
  gsize n_values;
  gsize n_arrays;
  gsize n_objects;
  gsize n_members;
  gsize longest_string;
} Counts;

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
 * memory than text. */
static gboolean
scan (char *text, gsize length, GtJsonRole role, Counts *counts, GError **error)
{
  gboolean is_in_string = FALSE;
  gsize string_length = 0;
  int depth = 0;

  *counts = (Counts){ .n_values = 1 };
  if (!gt_json_check_length (length, role, error))
    return FALSE;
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
      string_length = is_in_string ? string_length + step : 0;
      counts->longest_string = MAX (counts->longest_string, string_length);
      if (is_in_string || g_ascii_isspace (text[i]))
        continue;

      /* json-glib takes more after the end, and quotes and comments that could hide brackets. */
      if ((depth == 0 && i > 0) || strchr ("'/#\\", text[i]) != NULL)
        return fail_not_plain (role, error);

      gboolean opens = text[i] == '[' || text[i] == '{';
      depth += opens - (text[i] == ']' || text[i] == '}');
      counts->n_values += opens || text[i] == ',';
      counts->n_arrays += text[i] == '[';
      counts->n_objects += text[i] == '{';
      counts->n_members += text[i] == ':' && counts->n_members < counts->n_values;
      if (depth > GT_JSON_MAX_NESTING)
        return fail_not_plain (role, error);
      if (counts->n_values > GT_JSON_MAX_VALUES)
        return gt_fail_invalid (error,
                                role == GT_JSON_HEADER
                                    ? _ ("the header is above the limit of %d JSON values")
                                    : _ ("the index is above the limit of %d JSON values"),
                                GT_JSON_MAX_VALUES);
    }
  return TRUE;
}

gboolean
gt_json_check (char *text, gsize length, GtJsonRole role, GError **error)
{
  return scan (text, length, role, &(Counts){ 0 }, error);
}

static gsize
estimate_memory (const Counts *counts, gsize length)
{
  return counts->n_values * VALUE_COST + counts->n_arrays * ARRAY_COST
         + counts->n_objects * OBJECT_COST + counts->n_members * MEMBER_COST + length * BYTE_COST
         + counts->longest_string * LONGEST_STRING_BYTE_COST;
}

JsonNode *
gt_json_parse (JsonParser *parser, char *text, gsize length, GtJsonRole role, GError **error)
{
  Counts counts;

  if (!scan (text, length, role, &counts, error)
      || !gt_check_headroom (estimate_memory (&counts, length), 1, error))
    return NULL;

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
