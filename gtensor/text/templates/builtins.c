/* Finds and calls builtins. The global functions and the methods of collections are here too. */
#include "gtensor/text/templates/builtins.h"

#include "gtensor/text/templates/print.h"

#include <locale.h>

/* As in Jinja's sandbox. */
#define MAX_RANGE 100000
#define MAX_DATE_FORMAT_BYTES 256

const GtJinjaBuiltin *
gt_jinja_find_builtin (const GtJinjaBuiltin *table, GtJinjaValue name)
{
  for (; table->name != NULL; table++)
    if (table->name[0] == gt_jinja_bytes (name)[0] && gt_jinja_spells (name, table->name))
      return table;
  return NULL;
}

const GtJinjaBuiltin *
gt_jinja_find_filter (GtJinjaValue name)
{
  const GtJinjaBuiltin *filter = gt_jinja_find_builtin (gt_jinja_value_filters, name);

  filter = filter != NULL ? filter : gt_jinja_find_builtin (gt_jinja_list_filters, name);
  return filter != NULL ? filter : gt_jinja_find_builtin (gt_jinja_text_filters, name);
}

const GtJinjaValue *
gt_jinja_find_argument (GtJinja *jinja, GtJinjaArguments arguments, int position,
                        const char *keyword, gsize length)
{
  for (int i = 0; i < arguments.length && gt_jinja_spend_bytes (jinja, length); i++)
    {
      const GtJinjaValue *name = arguments.items[i].keyword;

      if (name == NULL
              ? i == position
              : name->length == length && memcmp (gt_jinja_bytes (*name), keyword, length) == 0)
        return &arguments.items[i].value;
    }
  return NULL;
}

void
gt_jinja_fail_arguments (GtJinja *jinja, GtJinjaValue name)
{
  gt_jinja_fail (jinja, GT_ERROR_TYPE, _ ("“%.*s” does not take these arguments"),
                 GT_JINJA_SHOW (name));
}

GtJinjaValue
gt_jinja_call (GtJinja *jinja, const GtJinjaBuiltin *builtin, GtJinjaValue self,
               GtJinjaArguments arguments)
{
  GtJinjaCall call = { jinja, builtin, self, .arguments = arguments };
  const char *name = builtin->parameters != NULL ? builtin->parameters : "";
  gboolean lacks_one = FALSE;
  int n_used = 0;

  for (int i = 0; i < GT_JINJA_MAX_PARAMETERS; i++)
    call.values[i] = GT_JINJA_EMPTY (NONE);
  for (int i = 0; *name != '\0' && *name != '*'; i++)
    {
      gsize length = strcspn (name, "? ");
      const GtJinjaValue *given = gt_jinja_find_argument (jinja, arguments, i, name, length);

      if (given != NULL)
        call.values[i] = *given;
      n_used += call.is_given[i] = given != NULL;
      lacks_one |= given == NULL && name[length] != '?';
      name += length + strspn (name + length, "? ");
    }
  if (lacks_one || (n_used < arguments.length && *name != '*'))
    gt_jinja_fail_arguments (jinja, gt_jinja_string (jinja, builtin->name));
  if (!gt_jinja_descend (jinja))
    return GT_JINJA_EMPTY (UNDEFINED);

  GtJinjaValue result = builtin->func (&call);
  jinja->depth--;
  return result;
}

GtJinjaValue
gt_jinja_need_string (const GtJinjaCall *call, GtJinjaValue value)
{
  if (value.type == GT_JINJA_STRING)
    return value;
  gt_jinja_call_refuse (call, value);
  return GT_JINJA_EMPTY (STRING);
}

gint64
gt_jinja_need_integer (const GtJinjaCall *call, GtJinjaValue value, gint64 fallback)
{
  if (gt_jinja_is_integral (value))
    return value.integer;
  if (value.type != GT_JINJA_NONE)
    gt_jinja_call_refuse (call, value);
  return fallback;
}

static GtJinjaValue
make_range (const GtJinjaCall *call)
{
  gint64 bounds[] = { 0, 0, 1 };

  /* A lone argument is the stop. */
  for (int i = 0; i < call->arguments.length; i++)
    {
      GtJinjaValue bound = call->values[i];

      if (!gt_jinja_is_integral (bound) || bound.integer != (gint32) bound.integer)
        return gt_jinja_call_refuse (call, bound);
      bounds[i + (call->arguments.length == 1)] = bound.integer;
    }

  gint64 step = bounds[2], span = step > 0 ? bounds[1] - bounds[0] : bounds[0] - bounds[1];
  gint64 length = step != 0 ? gt_ceil_div (MAX (span, 0), ABS (step)) : G_MAXINT64;
  if (length > MAX_RANGE)
    {
      gt_jinja_fail (call->jinja, GT_ERROR_ARGUMENT, _ ("a range has more than %d items"),
                     MAX_RANGE);
      return GT_JINJA_EMPTY (UNDEFINED);
    }
  return (GtJinjaValue){ GT_JINJA_RANGE, .length = length, .step = step, .integer = bounds[0] };
}

static GtJinjaValue
make_dict (const GtJinjaCall *call)
{
  GtJinja *jinja = call->jinja;
  GtJinjaValue dict = GT_JINJA_EMPTY (DICT);

  for (int i = 0; i < call->arguments.length; i++)
    {
      GtJinjaArgument argument = call->arguments.items[i];
      GtJinjaValue value = argument.value;

      if (argument.keyword != NULL)
        gt_jinja_insert (jinja, &dict, *argument.keyword, value);
      else if (i > 0 || value.type != GT_JINJA_DICT)
        return gt_jinja_call_refuse (call, value);
      else
        for (gsize k = 0; k < value.length && gt_jinja_is_ok (jinja); k += 2)
          gt_jinja_insert (jinja, &dict, gt_jinja_at (value, k), gt_jinja_at (value, k + 1));
    }
  return call->builtin->variant == GT_JINJA_DICT ? dict
                                                 : gt_jinja_wrap (jinja, GT_JINJA_NAMESPACE, dict);
}

static GtJinjaValue
raise_exception (const GtJinjaCall *call)
{
  GtJinjaValue message = gt_jinja_to_string (call->jinja, call->values[0]);

  gt_jinja_fail (call->jinja, GT_ERROR_ARGUMENT, "%.*s", GT_JINJA_SHOW (message));
  return GT_JINJA_EMPTY (UNDEFINED);
}

/* A model has learnt dates in English, whatever the user's language is. */
static GtJinjaValue
strftime_now (const GtJinjaCall *call)
{
  GtJinjaValue format = gt_jinja_need_string (call, call->values[0]);
  GtJinjaValue date = GT_JINJA_EMPTY (STRING);
  char terminated[MAX_DATE_FORMAT_BYTES + 1] = "", text[4 * MAX_DATE_FORMAT_BYTES];
  time_t now = time (NULL);
  struct tm fields;

  if (format.length > MAX_DATE_FORMAT_BYTES || localtime_r (&now, &fields) == NULL)
    return gt_jinja_call_refuse (call, format);

  locale_t english = newlocale (LC_ALL_MASK, "C", NULL);
  if (english == NULL)
    return gt_jinja_call_refuse (call, format);
  memcpy (terminated, gt_jinja_bytes (format), format.length);
  gsize length = strftime_l (text, sizeof text, terminated, &fields, english);
  freelocale (english);

  gt_jinja_spend (call->jinja, MAX_DATE_FORMAT_BYTES);
  gt_jinja_write (call->jinja, &date, text, gt_utf8_measure_valid (text, length),
                  memchr (gt_jinja_quoted (format), TRUE, format.length) != NULL);
  return date;
}

const GtJinjaBuiltin gt_jinja_functions[] = {
  { "dict", make_dict, "*", GT_JINJA_DICT },
  { "namespace", make_dict, "*", GT_JINJA_NAMESPACE },
  { "raise_exception", raise_exception, "message" },
  { "range", make_range, "start stop? step?" },
  { "strftime_now", strftime_now, "format" },
  { NULL },
};

GtJinjaValue
gt_jinja_list_entries (GtJinja *jinja, GtJinjaValue dict)
{
  GtJinjaValue list = GT_JINJA_EMPTY (LIST);

  dict.type = GT_JINJA_TUPLE;
  for (gsize i = 0; i < dict.length && gt_jinja_spend (jinja, 1); i += 2)
    gt_jinja_push (jinja, &list, gt_jinja_cut (dict, i, i + 2));
  return list;
}

static GtJinjaValue
dict_get (const GtJinjaCall *call)
{
  const GtJinjaValue *found = gt_jinja_lookup (call->jinja, call->self, call->values[0]);

  return found != NULL ? *found : call->values[1];
}

static GtJinjaValue
dict_items (const GtJinjaCall *call)
{
  return gt_jinja_list_entries (call->jinja, call->self);
}

static GtJinjaValue
dict_column (const GtJinjaCall *call)
{
  GtJinjaValue list = GT_JINJA_EMPTY (LIST);

  for (gsize i = call->builtin->variant; i < call->self.length && gt_jinja_spend (call->jinja, 1);
       i += 2)
    gt_jinja_push (call->jinja, &list, gt_jinja_at (call->self, i));
  return list;
}

static GtJinjaValue
loop_cycle (const GtJinjaCall *call)
{
  return call->arguments.items[call->self.loop_index % call->arguments.length].value;
}

const GtJinjaBuiltin *
gt_jinja_find_method (GtJinjaValue object, GtJinjaValue name)
{
  static const GtJinjaBuiltin dict_methods[] = {
    { "get", dict_get, "key default?" },
    { "items", dict_items },
    { "keys", dict_column, .variant = 0 },
    { "values", dict_column, .variant = 1 },
    { NULL },
  };
  static const GtJinjaBuiltin loop_methods[] = { { "cycle", loop_cycle, "first *" }, { NULL } };

  switch (object.type)
    {
    case GT_JINJA_STRING:
      return gt_jinja_find_builtin (gt_jinja_string_methods, name);
    case GT_JINJA_DICT:
      return gt_jinja_find_builtin (dict_methods, name);
    case GT_JINJA_LOOP:
      return gt_jinja_find_builtin (loop_methods, name);
    default:
      return NULL;
    }
}
