/* The methods of strings, and the filters that are like them. Results are made of views, so each
 * byte keeps its flag. */
#include "gtensor/text/templates/builtins.h"
#include "gtensor/text/templates/print.h"

enum
{
  LEFT = 1,
  RIGHT = 2,
};

/* A filter takes any value as its text. */
static GtJinjaValue
get_text (const GtJinjaCall *call)
{
  return gt_jinja_to_string (call->jinja, call->self);
}

static GtJinjaValue
after (GtJinjaValue string, gsize start)
{
  return gt_jinja_cut (string, start, string.length);
}

/* The first or last character of a string that is not empty. */
static GtJinjaValue
get_end (GtJinjaValue string, int side)
{
  const char *bytes = gt_jinja_bytes (string);

  return side == LEFT ? gt_jinja_cut (string, 0, g_utf8_skip[(guchar) *bytes])
                      : after (string, gt_utf8_align (bytes, string.length - 1));
}

static GtJinjaValue
drop (GtJinjaValue string, int side, gsize length)
{
  return side == LEFT ? after (string, length) : gt_jinja_cut (string, 0, string.length - length);
}

static GtJinjaValue
keep (GtJinjaValue string, int side, gsize length)
{
  return drop (string, side == LEFT ? RIGHT : LEFT, string.length - length);
}

static gboolean
is_space (GtJinjaValue character)
{
  return gt_jinja_is_space (gt_utf8_peek (gt_jinja_bytes (character)));
}

static GtJinjaValue
strip_side (GtJinja *jinja, GtJinjaValue string, GtJinjaValue set, int side)
{
  while (string.length > 0 && gt_jinja_spend (jinja, 1))
    {
      GtJinjaValue end = get_end (string, side);

      if (set.type == GT_JINJA_STRING ? gt_jinja_find (jinja, set, end) < 0 : !is_space (end))
        break;
      string = drop (string, side, end.length);
    }
  return string;
}

GtJinjaValue
gt_jinja_trim (GtJinja *jinja, GtJinjaValue string)
{
  GtJinjaValue none = GT_JINJA_EMPTY (NONE);

  return strip_side (jinja, strip_side (jinja, string, none, LEFT), none, RIGHT);
}

static GtJinjaValue
strip (const GtJinjaCall *call)
{
  GtJinjaValue text = get_text (call), set = call->values[0];

  if (set.type != GT_JINJA_NONE)
    set = gt_jinja_need_string (call, set);
  for (int side = LEFT; side <= RIGHT; side++)
    if (call->builtin->variant & side)
      text = strip_side (call->jinja, text, set, side);
  return text;
}

static GtJinjaValue
change_case (const GtJinjaCall *call)
{
  return gt_jinja_change_case (call->jinja, get_text (call), call->builtin->variant);
}

static gboolean
has_affix (GtJinja *jinja, GtJinjaValue text, int side, GtJinjaValue affix)
{
  return gt_jinja_spend (jinja, 1) && affix.length <= text.length
         && gt_jinja_equal (jinja, affix, keep (text, side, affix.length));
}

static GtJinjaValue
test_affix (const GtJinjaCall *call)
{
  GtJinjaValue affixes = call->values[0];
  gboolean is_tuple = affixes.type == GT_JINJA_TUPLE, is_found = FALSE;

  for (gsize i = 0; i < (is_tuple ? affixes.length : 1) && !is_found; i++)
    is_found =
        has_affix (call->jinja, call->self, call->builtin->variant,
                   gt_jinja_need_string (call, is_tuple ? gt_jinja_at (affixes, i) : affixes));
  return gt_jinja_boolean (is_found);
}

static GtJinjaValue
remove_affix (const GtJinjaCall *call)
{
  GtJinjaValue affix = gt_jinja_need_string (call, call->values[0]);
  int side = call->builtin->variant;

  return drop (call->self, side,
               has_affix (call->jinja, call->self, side, affix) ? affix.length : 0);
}

/* How many bytes lie between that end of @text and the nearest @part, or -1. */
static gssize
find_from (GtJinja *jinja, GtJinjaValue text, int side, GtJinjaValue part)
{
  if (side == LEFT)
    return gt_jinja_find (jinja, text, part);
  for (gsize gap = 0; gap + part.length <= text.length && gt_jinja_is_ok (jinja); gap++)
    if (has_affix (jinja, drop (text, RIGHT, gap), RIGHT, part))
      return gap;
  return -1;
}

static GtJinjaValue
find (const GtJinjaCall *call)
{
  GtJinjaValue text = call->self, part = gt_jinja_need_string (call, call->values[0]);
  gssize gap = find_from (call->jinja, text, call->builtin->variant, part);

  if (gap < 0)
    return gt_jinja_integer (-1);

  gsize start =
      call->builtin->variant == LEFT ? (gsize) gap : text.length - part.length - (gsize) gap;
  gt_jinja_spend_bytes (call->jinja, start);
  return gt_jinja_integer (gt_utf8_count (gt_jinja_bytes (text), start));
}

/* The same for the nearest space. */
static gssize
find_space_from (GtJinja *jinja, GtJinjaValue text, int side)
{
  for (GtJinjaValue rest = text; rest.length > 0 && gt_jinja_spend (jinja, 1);
       rest = drop (rest, side, get_end (rest, side).length))
    if (is_space (get_end (rest, side)))
      return text.length - rest.length;
  return -1;
}

/* At no more than @most separators, if that is not negative. None stands for runs of spaces. */
static GtJinjaValue
split_text (GtJinja *jinja, GtJinjaValue text, int side, GtJinjaValue separator, gint64 most)
{
  GtJinjaValue parts = GT_JINJA_EMPTY (LIST), none = GT_JINJA_EMPTY (NONE);
  gboolean is_at_spaces = separator.type == GT_JINJA_NONE;

  for (gssize gap = 0; gap >= 0 && gt_jinja_is_ok (jinja);)
    {
      if (is_at_spaces && (text = strip_side (jinja, text, none, side)).length == 0)
        break;
      gap = parts.length == most ? -1
            : is_at_spaces       ? find_space_from (jinja, text, side)
                                 : find_from (jinja, text, side, separator);
      gt_jinja_push (jinja, &parts, gap < 0 ? text : keep (text, side, gap));
      if (gap >= 0)
        text = drop (text, side, gap + separator.length);
    }
  return side == LEFT ? parts : gt_jinja_slice (jinja, parts, none, none, gt_jinja_integer (-1));
}

static GtJinjaValue
split (const GtJinjaCall *call)
{
  GtJinjaValue separator = call->values[0];

  if (separator.type != GT_JINJA_NONE && gt_jinja_need_string (call, separator).length == 0)
    return gt_jinja_call_refuse (call, separator);
  return split_text (call->jinja, call->self, call->builtin->variant, separator,
                     gt_jinja_need_integer (call, call->values[1], -1));
}

static GtJinjaValue
count (const GtJinjaCall *call)
{
  GtJinjaValue part = gt_jinja_need_string (call, call->values[0]);

  return gt_jinja_integer (
      part.length > 0 ? (gint64) split_text (call->jinja, call->self, LEFT, part, -1).length - 1
                      : (gint64) gt_jinja_iterate (call->jinja, call->self).length + 1);
}

static GtJinjaValue
join (const GtJinjaCall *call)
{
  GtJinjaValue items = gt_jinja_iterate (call->jinja, call->values[0]);
  GtJinjaValue text = GT_JINJA_EMPTY (STRING);

  for (gsize i = 0; i < items.length && gt_jinja_spend (call->jinja, 1); i++)
    {
      if (i > 0)
        gt_jinja_append (call->jinja, &text, call->self);
      gt_jinja_append (call->jinja, &text, gt_jinja_need_string (call, gt_jinja_at (items, i)));
    }
  return text;
}

static GtJinjaValue
replace (const GtJinjaCall *call)
{
  GtJinja *jinja = call->jinja;
  GtJinjaValue rest = get_text (call), text = GT_JINJA_EMPTY (STRING);
  GtJinjaValue old = gt_jinja_to_string (jinja, call->values[0]);
  GtJinjaValue new = gt_jinja_to_string (jinja, call->values[1]);
  gint64 most = gt_jinja_need_integer (call, call->values[2], -1);

  for (gint64 i = 0; i != most && gt_jinja_spend (jinja, 1); i++)
    {
      /* An empty string is found before each character, and at the end. */
      gssize gap = old.length > 0 || i == 0 ? gt_jinja_find (jinja, rest, old)
                   : rest.length > 0        ? (gssize) get_end (rest, LEFT).length
                                            : -1;

      if (gap < 0)
        break;
      gt_jinja_append (jinja, &text, gt_jinja_cut (rest, 0, gap));
      gt_jinja_append (jinja, &text, new);
      rest = after (rest, gap + old.length);
    }
  gt_jinja_append (jinja, &text, rest);
  return text;
}

/* Moves *@rest past a line, and returns it. */
static GtJinjaValue
take_line (GtJinja *jinja, GtJinjaValue *rest)
{
  GtJinjaValue text = *rest;
  const char *bytes = gt_jinja_bytes (text), *end = bytes + text.length;

  for (const char *at = bytes; at < end && gt_jinja_spend (jinja, 1);)
    {
      gsize length = at - bytes;
      gunichar c = gt_utf8_read (&at);

      if ((c >= '\n' && c <= '\r') || (c >= 0x1c && c <= 0x1e) || c == 0x85 || c == 0x2028
          || c == 0x2029)
        {
          *rest = after (text, at - bytes + (c == '\r' && at < end && *at == '\n'));
          return gt_jinja_cut (text, 0, length);
        }
    }
  rest->length = 0;
  return text;
}

static GtJinjaValue
split_lines (const GtJinjaCall *call)
{
  GtJinjaValue lines = GT_JINJA_EMPTY (LIST);

  for (GtJinjaValue rest = call->self; rest.length > 0;)
    gt_jinja_push (call->jinja, &lines, take_line (call->jinja, &rest));
  return lines;
}

static GtJinjaValue
indent (const GtJinjaCall *call)
{
  GtJinja *jinja = call->jinja;
  GtJinjaValue rest = gt_jinja_need_string (call, call->self), text = GT_JINJA_EMPTY (STRING);
  GtJinjaValue prefix = call->values[0];

  if (prefix.type != GT_JINJA_STRING)
    prefix = gt_jinja_operate (jinja, GT_JINJA_MULTIPLY, gt_jinja_string (jinja, " "),
                               gt_jinja_integer (gt_jinja_need_integer (call, prefix, 4)));
  gt_jinja_write_text (jinja, &rest, "\n");
  for (gboolean is_first = TRUE; rest.length > 0; is_first = FALSE)
    {
      GtJinjaValue line = take_line (jinja, &rest);

      gt_jinja_write_text (jinja, &text, is_first ? "" : "\n");
      if (is_first ? gt_jinja_is_true (call->values[1])
                   : line.length > 0 || gt_jinja_is_true (call->values[2]))
        gt_jinja_append (jinja, &text, prefix);
      gt_jinja_append (jinja, &text, line);
    }
  return text;
}

/* Fields may be empty, a digit or a name. */
static GtJinjaValue
format (const GtJinjaCall *call)
{
  GtJinja *jinja = call->jinja;
  GtJinjaValue pattern = call->self, text = GT_JINJA_EMPTY (STRING);
  const char *bytes = gt_jinja_bytes (pattern);
  int n_automatic = 0;

  for (gsize i = 0, end; i < pattern.length && gt_jinja_spend (jinja, 1); i = end)
    {
      gboolean is_brace = bytes[i] == '{' || bytes[i] == '}';

      end = i + g_utf8_skip[(guchar) bytes[i]];
      if (!is_brace || (end < pattern.length && bytes[end] == bytes[i]))
        {
          gt_jinja_append (jinja, &text, gt_jinja_cut (pattern, i, end));
          end += is_brace;
          continue;
        }

      const char *name = bytes + end, *closer = memchr (name, '}', pattern.length - end);
      if (bytes[i] == '}' || closer == NULL)
        return gt_jinja_call_refuse (call, pattern);

      gsize length = closer - name;
      int position = length == 0 ? n_automatic++ : length == 1 ? g_ascii_digit_value (*name) : -1;
      const GtJinjaValue *value =
          gt_jinja_find_argument (jinja, call->arguments, position, name, length);
      end += length + 1;
      if (value == NULL)
        return gt_jinja_refuse_unsupported (jinja, gt_jinja_cut (pattern, i, end));
      gt_jinja_append (jinja, &text, gt_jinja_to_string (jinja, *value));
    }
  return text;
}

const GtJinjaBuiltin gt_jinja_string_methods[] = {
  { "capitalize", change_case, .variant = GT_JINJA_CAPITALIZE },
  { "count", count, "sub" },
  { "endswith", test_affix, "suffix", RIGHT },
  { "find", find, "sub", LEFT },
  { "format", format, "*" },
  { "join", join, "iterable" },
  { "lower", change_case, .variant = GT_JINJA_LOWER },
  { "lstrip", strip, "chars?", LEFT },
  { "removeprefix", remove_affix, "prefix", LEFT },
  { "removesuffix", remove_affix, "suffix", RIGHT },
  { "replace", replace, "old new count?" },
  { "rfind", find, "sub", RIGHT },
  { "rsplit", split, "sep? maxsplit?", RIGHT },
  { "rstrip", strip, "chars?", RIGHT },
  { "split", split, "sep? maxsplit?", LEFT },
  { "splitlines", split_lines },
  { "startswith", test_affix, "prefix", LEFT },
  { "strip", strip, "chars?", LEFT | RIGHT },
  { "title", change_case, .variant = GT_JINJA_TITLE_METHOD },
  { "upper", change_case, .variant = GT_JINJA_UPPER },
  { NULL },
};

const GtJinjaBuiltin gt_jinja_text_filters[] = {
  { "capitalize", change_case, .variant = GT_JINJA_CAPITALIZE },
  { "indent", indent, "width? first? blank?" },
  { "lower", change_case, .variant = GT_JINJA_LOWER },
  { "replace", replace, "old new count?" },
  { "title", change_case, .variant = GT_JINJA_TITLE_FILTER },
  { "trim", strip, "chars?", LEFT | RIGHT },
  { "upper", change_case, .variant = GT_JINJA_UPPER },
  { NULL },
};
