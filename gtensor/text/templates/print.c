#include "gtensor/text/templates/print.h"

#include "gtensor/text/templates/operators.h"

#include <math.h>

#define ESCAPE_SIZE sizeof "\\ud83d\\ude42"

typedef struct
{
  GtJinja *jinja;
  /* NULL for Python's repr(). */
  const GtJinjaJsonStyle *json;
  GtJinjaValue text;
  int level;
  /* Around the current string. */
  char quote;
} Printer;

/* Returns what stands for @c, which may be in @buffer, or NULL if @c stays. */
typedef const char *EscapeFunc (const Printer *printer, gunichar c, char buffer[ESCAPE_SIZE]);

static void
put (Printer *printer, const char *text)
{
  gt_jinja_write_text (printer->jinja, &printer->text, text);
}

static const char *
escape_html (const Printer *printer, gunichar c, char buffer[ESCAPE_SIZE])
{
  static const char *const entities[] = {
    ['"'] = "&#34;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;",
  };

  return c < G_N_ELEMENTS (entities) ? entities[c] : NULL;
}

static const char *
escape_literal (const Printer *printer, gunichar c, char buffer[ESCAPE_SIZE])
{
  static const char letters[] = { ['\b'] = 'b', 't', 'n', ['\f'] = 'f', 'r' };
  const GtJinjaJsonStyle *json = printer->json;

  if (c == '\\' || c == (gunichar) printer->quote)
    g_snprintf (buffer, ESCAPE_SIZE, "\\%c", c);
  else if (c >= ' ' && c < 0x7f)
    return NULL;
  else if (c == '\t' || c == '\n' || c == '\r' || (json != NULL && (c == '\b' || c == '\f')))
    g_snprintf (buffer, ESCAPE_SIZE, "\\%c", letters[c]);
  else if (json != NULL ? c >= ' ' && !json->is_ascii
                        : g_unichar_isgraph (c) && !g_unichar_isspace (c)
                              && g_unichar_type (c) != G_UNICODE_PRIVATE_USE)
    return NULL;
  else if (c > 0xffff && json != NULL)
    g_snprintf (buffer, ESCAPE_SIZE, "\\u%04x\\u%04x", 0xd7c0 + (c >> 10), 0xdc00 + (c & 0x3ff));
  else if (c > 0xffff)
    g_snprintf (buffer, ESCAPE_SIZE, "\\U%08x", c);
  else
    g_snprintf (buffer, ESCAPE_SIZE, c > 0xff || json != NULL ? "\\u%04x" : "\\x%02x", c);
  return buffer;
}

static void
put_escaped (Printer *printer, GtJinjaValue string, EscapeFunc *escape)
{
  GtJinja *jinja = printer->jinja;
  const char *bytes = gt_jinja_bytes (string);
  gsize done = 0;

  for (const char *at = bytes; at < bytes + string.length && gt_jinja_spend (jinja, 1);)
    {
      char buffer[ESCAPE_SIZE];
      gsize start = at - bytes;
      const char *escaped = escape (printer, gt_utf8_read (&at), buffer);

      if (escaped == NULL)
        continue;
      gt_jinja_append (jinja, &printer->text, gt_jinja_cut (string, done, start));
      gt_jinja_write (jinja, &printer->text, escaped, strlen (escaped),
                      gt_jinja_quoted (string)[start]);
      done = at - bytes;
    }
  gt_jinja_append (jinja, &printer->text, gt_jinja_cut (string, done, string.length));
}

static void
put_string (Printer *printer, GtJinjaValue string)
{
  const char *bytes = gt_jinja_bytes (string);
  gboolean is_double = printer->json != NULL
                       || (memchr (bytes, '\'', string.length) != NULL
                           && memchr (bytes, '"', string.length) == NULL);
  const char *quote = is_double ? "\"" : "'";

  printer->quote = *quote;
  put (printer, quote);
  put_escaped (printer, string, escape_literal);
  put (printer, quote);
}

/* With the fewest digits that read back as @real. */
static void
put_float (Printer *printer, double real)
{
  char format[sizeof "%.99e"], digits[G_ASCII_DTOSTR_BUF_SIZE];
  int precision = -1;

  if (!isfinite (real))
    {
      put (printer, real < 0 ? "-" : "");
      put (printer, printer->json != NULL ? (isnan (real) ? "NaN" : "Infinity")
                                          : (isnan (real) ? "nan" : "inf"));
      return;
    }
  do
    {
      g_snprintf (format, sizeof format, "%%.%de", ++precision);
      g_ascii_formatd (digits, sizeof digits, format, real);
    }
  while (g_ascii_strtod (digits, NULL) != real && precision < DBL_DECIMAL_DIG);
  gt_jinja_spend (printer->jinja, 8 * (precision + 1));

  int exponent = g_ascii_strtoll (strchr (digits, 'e') + 1, NULL, 10);
  if (exponent >= -4 && exponent < 16)
    {
      g_snprintf (format, sizeof format, "%%.%df", MAX (precision - exponent, 1));
      g_ascii_formatd (digits, sizeof digits, format, real);
    }
  put (printer, digits);
}

static void put_value (Printer *printer, GtJinjaValue value);

static void
break_line (Printer *printer)
{
  if (printer->json == NULL || printer->json->indent.type != GT_JINJA_STRING)
    return;
  put (printer, "\n");
  for (int i = 0; i < printer->level && gt_jinja_spend (printer->jinja, 1); i++)
    gt_jinja_append (printer->jinja, &printer->text, printer->json->indent);
}

static void
put_key (Printer *printer, GtJinjaValue key)
{
  if (printer->json == NULL)
    {
      put_value (printer, key);
      put (printer, ": ");
      return;
    }

  const char *quote = key.type == GT_JINJA_STRING ? "" : "\"";
  if (key.type > GT_JINJA_STRING)
    gt_jinja_refuse (printer->jinja, "tojson", key);
  put (printer, quote);
  put_value (printer, key);
  put (printer, quote);
  gt_jinja_append (printer->jinja, &printer->text, printer->json->key_separator);
}

static void
put_collection (Printer *printer, GtJinjaValue value)
{
  GtJinja *jinja = printer->jinja;
  const GtJinjaJsonStyle *json = printer->json;
  gboolean is_dict = value.type == GT_JINJA_DICT;
  gboolean is_tuple = value.type == GT_JINJA_TUPLE && json == NULL;

  if (is_dict && json != NULL && json->sorts_keys)
    {
      GtJinjaValue keys = gt_jinja_iterate (jinja, value);

      value = gt_jinja_sort (jinja, value, keys, FALSE);
    }

  put (printer, is_dict ? "{" : is_tuple ? "(" : "[");
  printer->level++;
  for (gsize i = 0; i < value.length && gt_jinja_is_ok (jinja); i++)
    {
      if (i > 0 && json != NULL)
        gt_jinja_append (jinja, &printer->text, json->item_separator);
      else if (i > 0)
        put (printer, ", ");
      break_line (printer);
      if (is_dict)
        put_key (printer, gt_jinja_at (value, i++));
      put_value (printer, gt_jinja_at (value, i));
    }
  printer->level--;
  if (value.length > 0)
    break_line (printer);
  put (printer, is_dict ? "}" : !is_tuple ? "]" : value.length == 1 ? ",)" : ")");
}

static void
put_value (Printer *printer, GtJinjaValue value)
{
  gboolean is_json = printer->json != NULL;
  char digits[sizeof "-9223372036854775808"];

  if (!gt_jinja_descend (printer->jinja))
    return;
  if (value.type == GT_JINJA_UNDEFINED && !is_json)
    put (printer, "Undefined");
  else if (value.type == GT_JINJA_NONE)
    put (printer, is_json ? "null" : "None");
  else if (value.type == GT_JINJA_BOOLEAN)
    put (printer, value.integer ? (is_json ? "true" : "True") : (is_json ? "false" : "False"));
  else if (value.type == GT_JINJA_INTEGER)
    {
      g_snprintf (digits, sizeof digits, "%" PRId64, value.integer);
      put (printer, digits);
    }
  else if (value.type == GT_JINJA_FLOAT)
    put_float (printer, value.real);
  else if (value.type == GT_JINJA_STRING)
    put_string (printer, value);
  else if (value.type == GT_JINJA_LIST || value.type == GT_JINJA_TUPLE
           || value.type == GT_JINJA_DICT)
    put_collection (printer, value);
  else
    gt_jinja_refuse (printer->jinja, is_json ? "tojson" : "string", value);
  printer->jinja->depth--;
}

GtJinjaValue
gt_jinja_to_string (GtJinja *jinja, GtJinjaValue value)
{
  Printer printer = { jinja, .text = GT_JINJA_EMPTY (STRING) };

  if (value.type == GT_JINJA_STRING)
    return value;
  if (value.type != GT_JINJA_UNDEFINED)
    put_value (&printer, value);
  return printer.text;
}

GtJinjaValue
gt_jinja_to_json (GtJinja *jinja, GtJinjaValue value, const GtJinjaJsonStyle *style)
{
  Printer printer = { jinja, style, GT_JINJA_EMPTY (STRING) };

  put_value (&printer, value);
  return printer.text;
}

GtJinjaValue
gt_jinja_escape (GtJinja *jinja, GtJinjaValue string)
{
  Printer printer = { jinja, .text = GT_JINJA_EMPTY (STRING) };

  if (string.is_markup)
    return string;
  put_escaped (&printer, string, escape_html);
  printer.text.is_markup = TRUE;
  return printer.text;
}
