#include "gtensor/io/json.h"

#include "gtensor/base/allocator.h"
#include "gtensor/io/archives/archive.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/io/files/source.h"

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
  /* What json-glib's tables would compare if a file made all the names in an object collide. */
  guint64 n_comparisons;
} Counts;

static const struct
{
  const char *subject;
  int max_bytes;
  int max_values;
  /* 0 where gt_json_parse_members() keeps the names out of the tables. */
  guint64 max_comparisons;
} roles[] = {
  /* Translators: these three start sentences such as “%s is not valid JSON: %s”. */
  [GT_JSON_HEADER] = { N_ ("the header"), GT_JSON_MAX_BYTES, GT_JSON_MAX_VALUES },
  [GT_JSON_INDEX] = { N_ ("the index"), GT_JSON_MAX_BYTES, GT_JSON_MAX_VALUES },
  /* Gemma's tokenizer has 33 MB and 2 million values, and ImageNet-21k two objects of labels. */
  [GT_JSON_FILE] = { N_ ("the text"), 128 << 20, 8 << 20, 1 << 30 },
};

#define fail_about(role, error, format, ...)                                                       \
  gt_fail_invalid (error, format, _ (roles[role].subject), ##__VA_ARGS__)

gboolean
gt_json_check_length (guint64 length, GtJsonRole role, GError **error)
{
  if (length > (guint64) roles[role].max_bytes)
    return fail_about (role, error, _ ("%s of %" PRIu64 " bytes is above the limit of %d"), length,
                       roles[role].max_bytes);
  return TRUE;
}

/* The value of a \uXXXX escape, or -1 if there is none. */
static int
read_code_unit (const char *text, gsize length)
{
  int unit = 0;

  if (length < ESCAPE_LENGTH || text[0] != '\\' || text[1] != 'u')
    return -1;
  for (int i = 2; i < ESCAPE_LENGTH; i++)
    {
      if (!g_ascii_isxdigit (text[i]))
        return -1;
      unit = unit << 4 | g_ascii_xdigit_value (text[i]);
    }
  return unit;
}

gsize
gt_json_read_escape (const char *text, gsize length, gunichar *c)
{
  static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
  int unit = read_code_unit (text, length);

  *c = unit;
  if (unit < 0)
    {
      const char *letter = length > 1 && text[1] != '\0' ? strchr (letters, text[1]) : NULL;
      if (letter == NULL)
        return 0;
      *c = (guchar) meanings[letter - letters];
      return 2;
    }
  if ((unit & 0xf800) != 0xd800)
    return ESCAPE_LENGTH;

  int next = read_code_unit (text + ESCAPE_LENGTH, length - ESCAPE_LENGTH);
  *c = 0x10000 + ((unit & 0x3ff) << 10 | (next & 0x3ff));
  return unit < 0xdc00 && (next & 0xfc00) == 0xdc00 ? 2 * ESCAPE_LENGTH : 0;
}

/* The length of the escape at @text. 0 for a NUL, at which json-glib would cut the string, and for
 * half a surrogate pair, at which it would abort. */
static gsize
measure_escape (const char *text, gsize length)
{
  gunichar c;
  gsize n_bytes = gt_json_read_escape (text, length, &c);

  return c != 0 ? n_bytes : 0;
}

static gboolean
fail_not_plain (GtJsonRole role, GError **error)
{
  return fail_about (role, error, _ ("%s is not plain JSON of at most %d levels"),
                     GT_JSON_MAX_NESTING);
}

/* json-glib has no limits: deep text would overflow the stack, and short values take far more
 * memory than text. */
static gboolean
scan (char *text, gsize length, GtJsonRole role, Counts *counts, GError **error)
{
  gboolean is_in_string = FALSE;
  gsize string_length = 0;
  gsize n_names[GT_JSON_MAX_NESTING + 1] = { 0 };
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
        return fail_about (role, error, _ ("%s has an escape at byte %zu that is not text"), i);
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
      if (depth < 0 || depth > GT_JSON_MAX_NESTING)
        return fail_not_plain (role, error);
      if (counts->n_values > (gsize) roles[role].max_values)
        return fail_about (role, error, _ ("%s is above the limit of %d JSON values"),
                           roles[role].max_values);
      if (opens)
        n_names[depth] = 0;
      else if (text[i] == ':')
        counts->n_comparisons += n_names[depth]++;
    }
  if (roles[role].max_comparisons > 0 && counts->n_comparisons > roles[role].max_comparisons)
    return fail_about (role, error, _ ("%s has objects with too many members"));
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

      return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("%s is not valid JSON: %s"),
                           _ (roles[role].subject), problem);
    }
  if (!gt_json_holds (json_parser_get_root (parser), JSON_TYPE_OBJECT))
    return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("%s is not a JSON object"),
                         _ (roles[role].subject));
  return json_parser_steal_root (parser);
}

static gboolean
starts_with (const char *at, const char *end, const char *prefix)
{
  return (gsize) (end - at) >= strlen (prefix) && memcmp (at, prefix, strlen (prefix)) == 0;
}

/* These two copy the token at @at in a form that json-glib takes, and return its end. */
static const char *
copy_string (const char *at, const char *end, char **out)
{
  char *to = *out;

  *to++ = *at++;
  while (at < end && *at != '"')
    if (*at != '\\')
      *to++ = *at++;
    else if (starts_with (at, end, "\\u0000"))
      {
        to = g_stpcpy (to, GT_JSON_NUL);
        at += ESCAPE_LENGTH;
      }
    else
      for (int i = 0; i < 2 && at < end; i++)
        *to++ = *at++;
  if (at < end)
    *to++ = *at++;
  *out = to;
  return at;
}

static const char *
copy_word (const char *at, const char *end, char **out)
{
  static const char largest[] = "9223372036854775807";
  gboolean is_integer = TRUE;
  gsize length = 0;

  for (; at + length < end && (g_ascii_isalnum (at[length]) || at[length] == '.'); length++)
    is_integer &= g_ascii_isdigit (at[length]);

  if (length == strlen ("NaN") && starts_with (at, end, "NaN"))
    *out = g_stpcpy (*out, "null");
  else if (length == strlen ("Infinity") && starts_with (at, end, "Infinity"))
    *out = g_stpcpy (*out, "1.0e999");
  else
    *out = (char *) memcpy (*out, at, length) + length;

  /* json-glib would wrap it around. */
  if (is_integer && length >= strlen (largest)
      && (length > strlen (largest) || memcmp (at, largest, length) > 0))
    *out = g_stpcpy (*out, ".0");
  return at + length;
}

/* Turns what Python writes into strict JSON, of at most 4/3 the length. Returns the end of that. */
static char *
make_strict (const char *at, const char *end, char *out)
{
  if (starts_with (at, end, GT_BYTE_ORDER_MARK))
    at += strlen (GT_BYTE_ORDER_MARK);
  while (at < end && g_ascii_isspace (*at))
    at++;
  while (at < end)
    if (*at == '"')
      at = copy_string (at, end, &out);
    else if (g_ascii_isalnum (*at))
      at = copy_word (at, end, &out);
    else
      *out++ = *at++;
  return out;
}

JsonObject *
gt_json_parse_bytes (GBytes *bytes, GError **error)
{
  gsize length;
  const char *saved = g_bytes_get_data (bytes, &length);
  gt_autofree char *text = gt_alloc (length + length / 3 + 1, error);
  if (text == NULL)
    return NULL;

  length = make_strict (saved, saved + length, text) - text;
  if (length == 0 || text[0] != '{')
    return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("%s is not a JSON object"),
                         _ (roles[GT_JSON_FILE].subject));

  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (JsonNode) root = gt_json_parse (parser, text, length, GT_JSON_FILE, error);
  return root != NULL ? json_node_dup_object (root) : NULL;
}

GBytes *
gt_json_read_bytes (GFile *file, const GtProgress *progress, GError **error)
{
  g_autoptr (GtSource) source = gt_source_open (file, progress, error);

  if (source == NULL || !gt_json_check_length (source->n_bytes, GT_JSON_FILE, error))
    return NULL;
  if (gt_bytes_has_prefix (source->head, "version https://git-lfs"))
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("it is a Git LFS pointer; “git lfs pull” fetches the real file"));
  return gt_source_read_bytes (source, (GtExtent){ 0, source->n_bytes }, progress, error);
}

JsonObject *
gt_json_read_file (GFile *file, const GtProgress *progress, GError **error)
{
  g_autoptr (GBytes) bytes = gt_json_read_bytes (file, progress, error);
  JsonObject *object = bytes != NULL ? gt_json_parse_bytes (bytes, error) : NULL;

  if (object == NULL)
    gt_error_name_file (error, file);
  return object;
}

JsonNode *
gt_json_parse_value (GBytes *bytes, GError **error)
{
  gsize length;
  const char *text = g_bytes_get_data (bytes, &length);
  gsize start = gt_bytes_has_prefix (bytes, GT_BYTE_ORDER_MARK) ? strlen (GT_BYTE_ORDER_MARK) : 0;

  if (!gt_check_headroom (length, 2, error))
    return NULL;

  GString *member = g_string_append_len (g_string_new ("{\"\":"), length > 0 ? text + start : "",
                                         (gssize) (length - start));
  g_autoptr (GBytes) wrapped = g_string_free_to_bytes (g_string_append_c (member, '}'));
  g_autoptr (JsonObject) object = gt_json_parse_bytes (wrapped, error);
  return object != NULL ? json_object_dup_member (object, "") : NULL;
}

JsonNode *
gt_json_read_value (GFile *file, GError **error)
{
  g_autoptr (GBytes) bytes = gt_json_read_bytes (file, NULL, error);
  JsonNode *value = bytes != NULL ? gt_json_parse_value (bytes, error) : NULL;

  if (value == NULL)
    gt_error_name_file (error, file);
  return value;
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
