/* Filters that convert a value. */
#include "gtensor/text/templates/builtins.h"
#include "gtensor/text/templates/print.h"

#include <math.h>

#define MAX_NUMBER_BYTES 128

static GtJinjaValue
filter_default (const GtJinjaCall *call)
{
  if (call->self.type != GT_JINJA_UNDEFINED
      && (!gt_jinja_is_true (call->values[1]) || gt_jinja_is_true (call->self)))
    return call->self;
  return call->is_given[0] ? call->values[0] : GT_JINJA_EMPTY (STRING);
}

static GtJinjaValue
filter_length (const GtJinjaCall *call)
{
  GtJinjaValue self = call->self;

  if (self.type == GT_JINJA_STRING && gt_jinja_spend_bytes (call->jinja, self.length))
    return gt_jinja_integer (gt_utf8_count (gt_jinja_bytes (self), self.length));
  if (self.type == GT_JINJA_UNDEFINED)
    return gt_jinja_integer (0);
  if (self.type == GT_JINJA_DICT)
    return gt_jinja_integer (self.length / 2);
  return gt_jinja_is_array (self) ? gt_jinja_integer (self.length)
                                  : gt_jinja_call_refuse (call, self);
}

static GtJinjaValue
filter_string (const GtJinjaCall *call)
{
  GtJinjaValue string = gt_jinja_to_string (call->jinja, call->self);

  string.is_markup |= call->builtin->variant;
  return string;
}

static GtJinjaValue
filter_escape (const GtJinjaCall *call)
{
  return gt_jinja_escape (call->jinja, gt_jinja_to_string (call->jinja, call->self));
}

/* None if @string spells no number. */
static GtJinjaValue
read_number (GtJinja *jinja, GtJinjaValue string)
{
  char text[MAX_NUMBER_BYTES + 1] = "", *end;
  gint64 integer;

  string = gt_jinja_trim (jinja, string);
  if (string.length == 0 || string.length > MAX_NUMBER_BYTES)
    return GT_JINJA_EMPTY (NONE);
  memcpy (text, gt_jinja_bytes (string), string.length);
  if (strlen (text) < string.length || strpbrk (text, "xX(") != NULL)
    return GT_JINJA_EMPTY (NONE);
  if (g_ascii_string_to_signed (text, 10, G_MININT64, G_MAXINT64, &integer, NULL))
    return gt_jinja_integer (integer);

  double real = g_ascii_strtod (text, &end);
  return *end == '\0' ? gt_jinja_float (real) : GT_JINJA_EMPTY (NONE);
}

static GtJinjaValue
filter_number (const GtJinjaCall *call)
{
  gboolean wants_float = call->builtin->variant == GT_JINJA_FLOAT;
  GtJinjaValue number =
      call->self.type == GT_JINJA_STRING ? read_number (call->jinja, call->self) : call->self;

  if (number.type == GT_JINJA_UNDEFINED)
    return gt_jinja_call_refuse (call, number);
  if (!gt_jinja_is_number (number) || (!wants_float && !isfinite (gt_jinja_get_real (number))))
    return call->is_given[0] ? call->values[0]
           : wants_float     ? gt_jinja_float (0)
                             : gt_jinja_integer (0);
  if (wants_float)
    return gt_jinja_float (gt_jinja_get_real (number));
  if (number.type != GT_JINJA_FLOAT)
    return gt_jinja_integer (number.integer);
  return fabs (number.real) < 0x1p63 ? gt_jinja_integer ((gint64) number.real)
                                     : gt_jinja_call_refuse (call, number);
}

static GtJinjaValue
filter_abs (const GtJinjaCall *call)
{
  GtJinjaValue self = call->self;

  if (self.type == GT_JINJA_FLOAT)
    return gt_jinja_float (fabs (self.real));
  if (!gt_jinja_is_integral (self))
    return gt_jinja_call_refuse (call, self);
  return gt_jinja_operate (call->jinja, self.integer < 0 ? GT_JINJA_SUBTRACT : GT_JINJA_ADD,
                           gt_jinja_integer (0), self);
}

/* transformers' own, which is json.dumps(). */
static GtJinjaValue
filter_tojson (const GtJinjaCall *call)
{
  GtJinja *jinja = call->jinja;
  GtJinjaValue indent = call->values[1], separators = call->values[2];
  GtJinjaJsonStyle style = { indent, .is_ascii = gt_jinja_is_true (call->values[0]),
                             .sorts_keys = gt_jinja_is_true (call->values[3]) };

  if (indent.type != GT_JINJA_NONE && indent.type != GT_JINJA_STRING)
    style.indent =
        gt_jinja_operate (jinja, GT_JINJA_MULTIPLY, gt_jinja_string (jinja, " "), indent);
  if (separators.type == GT_JINJA_NONE)
    {
      style.item_separator = gt_jinja_string (jinja, indent.type == GT_JINJA_NONE ? ", " : ",");
      style.key_separator = gt_jinja_string (jinja, ": ");
    }
  else if (gt_jinja_is_array (separators) && separators.length == 2)
    {
      style.item_separator = gt_jinja_need_string (call, gt_jinja_at (separators, 0));
      style.key_separator = gt_jinja_need_string (call, gt_jinja_at (separators, 1));
    }
  else
    return gt_jinja_call_refuse (call, separators);
  return gt_jinja_to_json (jinja, call->self, &style);
}

const GtJinjaBuiltin gt_jinja_value_filters[] = {
  { "abs", filter_abs },
  { "count", filter_length },
  { "d", filter_default, "default_value? boolean?" },
  { "default", filter_default, "default_value? boolean?" },
  { "e", filter_escape },
  { "escape", filter_escape },
  { "float", filter_number, "default?", GT_JINJA_FLOAT },
  { "int", filter_number, "default?", GT_JINJA_INTEGER },
  { "length", filter_length },
  { "safe", filter_string, .variant = TRUE },
  { "string", filter_string, .variant = FALSE },
  { "tojson", filter_tojson, "ensure_ascii? indent? separators? sort_keys?" },
  { NULL },
};
