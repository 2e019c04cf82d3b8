/* Filters, tests, methods and global functions. Each is a row of a table. */
#pragma once

#include "gtensor/text/templates/operators.h"

#define GT_JINJA_MAX_PARAMETERS 4

typedef struct
{
  GtJinjaValue value;
  /* NULL for a positional one. Those come first. */
  const GtJinjaValue *keyword;
} GtJinjaArgument;

typedef struct
{
  const GtJinjaArgument *items;
  int length;
} GtJinjaArguments;

typedef struct GtJinjaBuiltin GtJinjaBuiltin;

typedef struct
{
  GtJinja *jinja;
  const GtJinjaBuiltin *builtin;
  /* What is filtered or tested, or has the method. */
  GtJinjaValue self;
  /* In the order of the parameters, with None for those that were not given. */
  GtJinjaValue values[GT_JINJA_MAX_PARAMETERS];
  gboolean is_given[GT_JINJA_MAX_PARAMETERS];
  GtJinjaArguments arguments;
} GtJinjaCall;

typedef GtJinjaValue GtJinjaFunc (const GtJinjaCall *call);

struct GtJinjaBuiltin
{
  const char *name;
  GtJinjaFunc *func;
  /* Names between spaces, or NULL. The optional ones end in “?”. A last “*” allows any others. */
  const char *parameters;
  /* For a function that serves several rows. */
  int variant;
};

/* Each ends in a row without a name. */
extern const GtJinjaBuiltin gt_jinja_functions[], gt_jinja_tests[];
extern const GtJinjaBuiltin gt_jinja_value_filters[], gt_jinja_list_filters[];
extern const GtJinjaBuiltin gt_jinja_text_filters[], gt_jinja_string_methods[];

/* NULL if there is none. */
const GtJinjaBuiltin *gt_jinja_find_builtin (const GtJinjaBuiltin *table, GtJinjaValue name);
const GtJinjaBuiltin *gt_jinja_find_filter (GtJinjaValue name);
const GtJinjaBuiltin *gt_jinja_find_method (GtJinjaValue object, GtJinjaValue name);

GtJinjaValue gt_jinja_call (GtJinja *jinja, const GtJinjaBuiltin *builtin, GtJinjaValue self,
                            GtJinjaArguments arguments);

/* The one at @position, which may be -1, or else the one with this keyword, or NULL. */
const GtJinjaValue *gt_jinja_find_argument (GtJinja *jinja, GtJinjaArguments arguments,
                                            int position, const char *keyword, gsize length);

void gt_jinja_fail_arguments (GtJinja *jinja, GtJinjaValue name);

/* Fails since the builtin cannot take @value, and returns Undefined. */
static inline GtJinjaValue
gt_jinja_call_refuse (const GtJinjaCall *call, GtJinjaValue value)
{
  return gt_jinja_refuse (call->jinja, call->builtin->name, value);
}

/* These fail if @value has another type, and then return an empty string or @fallback. None gives
 * @fallback too. */
GtJinjaValue gt_jinja_need_string (const GtJinjaCall *call, GtJinjaValue value);
gint64 gt_jinja_need_integer (const GtJinjaCall *call, GtJinjaValue value, gint64 fallback);

/* The tuples of a dict's keys and values. */
GtJinjaValue gt_jinja_list_entries (GtJinja *jinja, GtJinjaValue dict);

typedef enum
{
  GT_JINJA_LOWER,
  GT_JINJA_UPPER,
  GT_JINJA_CAPITALIZE,
  /* The method starts a word after any character without case, and the filter after a few. */
  GT_JINJA_TITLE_METHOD,
  GT_JINJA_TITLE_FILTER,
} GtJinjaCase;

GtJinjaValue gt_jinja_change_case (GtJinja *jinja, GtJinjaValue string, GtJinjaCase change);

/* Without the spaces at its ends. */
GtJinjaValue gt_jinja_trim (GtJinja *jinja, GtJinjaValue string);
