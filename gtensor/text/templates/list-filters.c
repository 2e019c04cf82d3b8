/* Filters over the items of a collection. */
#include "gtensor/text/templates/builtins.h"
#include "gtensor/text/templates/print.h"

enum
{
  SELECT = 0,
  REJECT = 1,
  BY_ATTRIBUTE = 2,
};

/* @path is None, a key, or keys between dots, as in “function.name”. */
static GtJinjaValue
follow_path (GtJinja *jinja, GtJinjaValue value, GtJinjaValue path)
{
  const char *bytes = path.type == GT_JINJA_STRING ? gt_jinja_bytes (path) : NULL;

  if (bytes == NULL)
    return path.type == GT_JINJA_NONE ? value : gt_jinja_get_item (jinja, value, path);
  for (gsize start = 0, end; start <= path.length && gt_jinja_is_ok (jinja); start = end + 1)
    {
      gint64 index = 0;

      for (end = start; end < path.length && bytes[end] != '.'; end++)
        index = index >= 0 && index < G_MAXINT32 && g_ascii_isdigit (bytes[end])
                    ? 10 * index + bytes[end] - '0'
                    : -1;
      gt_jinja_spend (jinja, 1 + (end - start) / 4);
      value = gt_jinja_get_item (jinja, value,
                                 index >= 0 && end > start ? gt_jinja_integer (index)
                                                           : gt_jinja_cut (path, start, end));
    }
  return value;
}

/* What the items are compared by. */
static GtJinjaValue
list_keys (GtJinja *jinja, GtJinjaValue items, GtJinjaValue path, GtJinjaValue is_case_sensitive)
{
  GtJinjaValue keys = GT_JINJA_EMPTY (LIST);

  for (gsize i = 0; i < items.length && gt_jinja_spend (jinja, 1); i++)
    {
      GtJinjaValue key = follow_path (jinja, gt_jinja_at (items, i), path);

      if (key.type == GT_JINJA_STRING && !gt_jinja_is_true (is_case_sensitive))
        key = gt_jinja_change_case (jinja, key, GT_JINJA_LOWER);
      gt_jinja_push (jinja, &keys, key);
    }
  return keys;
}

static GtJinjaValue
filter_list (const GtJinjaCall *call)
{
  GtJinjaValue items = gt_jinja_iterate (call->jinja, call->self);

  if (items.type == GT_JINJA_RANGE)
    return list_keys (call->jinja, items, GT_JINJA_EMPTY (NONE), GT_JINJA_EMPTY (NONE));
  items.type = GT_JINJA_LIST;
  return items;
}

static GtJinjaValue
filter_end (const GtJinjaCall *call)
{
  GtJinjaValue self = call->self;
  GtJinjaValue items = self.type == GT_JINJA_STRING ? self : gt_jinja_iterate (call->jinja, self);

  if (self.type == GT_JINJA_GENERATOR && call->builtin->variant < 0)
    return gt_jinja_call_refuse (call, self);
  if (self.type == GT_JINJA_GENERATOR && items.length > 0)
    *self.cell = gt_jinja_cut (items, 1, items.length);
  return gt_jinja_get_item (call->jinja, items, gt_jinja_integer (call->builtin->variant));
}

static GtJinjaValue
filter_reverse (const GtJinjaCall *call)
{
  GtJinjaValue self = call->self, none = GT_JINJA_EMPTY (NONE);
  GtJinjaValue items = self.type == GT_JINJA_STRING ? self : gt_jinja_iterate (call->jinja, self);

  items = gt_jinja_slice (call->jinja, items, none, none, gt_jinja_integer (-1));
  return self.type == GT_JINJA_STRING || self.type == GT_JINJA_GENERATOR
             ? items
             : gt_jinja_wrap (call->jinja, GT_JINJA_GENERATOR, items);
}

static GtJinjaValue
filter_join (const GtJinjaCall *call)
{
  GtJinja *jinja = call->jinja;
  GtJinjaValue items = gt_jinja_iterate (jinja, call->self), text = GT_JINJA_EMPTY (STRING);
  GtJinjaValue separator = call->is_given[0] ? gt_jinja_to_string (jinja, call->values[0]) : text;

  for (gsize i = 0; i < items.length && gt_jinja_spend (jinja, 1); i++)
    {
      GtJinjaValue item = follow_path (jinja, gt_jinja_at (items, i), call->values[1]);

      if (i > 0)
        gt_jinja_append (jinja, &text, separator);
      gt_jinja_append (jinja, &text, gt_jinja_to_string (jinja, item));
    }
  return text;
}

static GtJinjaValue
filter_sum (const GtJinjaCall *call)
{
  GtJinja *jinja = call->jinja;
  GtJinjaValue items = gt_jinja_iterate (jinja, call->self);
  GtJinjaValue sum = call->is_given[1] ? call->values[1] : gt_jinja_integer (0);

  for (gsize i = 0; i < items.length && gt_jinja_spend (jinja, 1); i++)
    sum = gt_jinja_operate (jinja, GT_JINJA_ADD, sum,
                            follow_path (jinja, gt_jinja_at (items, i), call->values[0]));
  return sum;
}

static GtJinjaValue
filter_extreme (const GtJinjaCall *call)
{
  GtJinja *jinja = call->jinja;
  GtJinjaValue items = gt_jinja_iterate (jinja, call->self);
  GtJinjaValue keys = list_keys (jinja, items, call->values[1], call->values[0]);
  gsize best = 0;

  for (gsize i = 1; i < keys.length; i++)
    if (gt_jinja_is_true (gt_jinja_operate (jinja, call->builtin->variant, gt_jinja_at (keys, i),
                                            gt_jinja_at (keys, best))))
      best = i;
  return gt_jinja_get_item (jinja, items, gt_jinja_integer (best));
}

static GtJinjaValue
filter_unique (const GtJinjaCall *call)
{
  GtJinja *jinja = call->jinja;
  GtJinjaValue items = gt_jinja_iterate (jinja, call->self);
  GtJinjaValue keys = list_keys (jinja, items, call->values[1], call->values[0]);
  GtJinjaValue seen = GT_JINJA_EMPTY (DICT), kept = GT_JINJA_EMPTY (LIST);

  for (gsize i = 0; i < keys.length; i++)
    {
      gt_jinja_insert (jinja, &seen, gt_jinja_at (keys, i), GT_JINJA_EMPTY (NONE));
      if (seen.length / 2 > kept.length)
        gt_jinja_push (jinja, &kept, gt_jinja_at (items, i));
    }
  return gt_jinja_wrap (jinja, GT_JINJA_GENERATOR, kept);
}

static GtJinjaValue
filter_sort (const GtJinjaCall *call)
{
  GtJinjaValue items = gt_jinja_iterate (call->jinja, call->self);
  GtJinjaValue keys = list_keys (call->jinja, items, call->values[2], call->values[1]);

  /* Jinja compares lists of keys, so that keys without an order may still be equal. */
  GtJinjaValue lists = GT_JINJA_EMPTY (LIST);
  for (gsize i = 0; i < keys.length; i++)
    gt_jinja_push (call->jinja, &lists, gt_jinja_cut (keys, i, i + 1));
  return gt_jinja_sort (call->jinja, items, lists, gt_jinja_is_true (call->values[0]));
}

static GtJinjaValue
filter_dictsort (const GtJinjaCall *call)
{
  GtJinja *jinja = call->jinja;
  gboolean is_by_value =
      call->is_given[1] && gt_jinja_spells (gt_jinja_need_string (call, call->values[1]), "value");

  if (call->self.type != GT_JINJA_DICT)
    return gt_jinja_call_refuse (call, call->self);

  GtJinjaValue entries = gt_jinja_list_entries (jinja, call->self);
  GtJinjaValue keys = list_keys (jinja, entries, gt_jinja_integer (is_by_value), call->values[0]);
  return gt_jinja_sort (jinja, entries, keys, gt_jinja_is_true (call->values[2]));
}

static GtJinjaValue
filter_items (const GtJinjaCall *call)
{
  GtJinjaValue dict = call->self.type == GT_JINJA_UNDEFINED ? GT_JINJA_EMPTY (DICT) : call->self;

  if (dict.type != GT_JINJA_DICT)
    return gt_jinja_call_refuse (call, dict);
  return gt_jinja_wrap (call->jinja, GT_JINJA_GENERATOR, gt_jinja_list_entries (call->jinja, dict));
}

/* For these filters None is empty too. */
static GtJinjaValue
iterate_if_true (const GtJinjaCall *call)
{
  return gt_jinja_is_true (call->self) ? gt_jinja_iterate (call->jinja, call->self)
                                       : GT_JINJA_EMPTY (LIST);
}

/* Calls the filter or test that the argument at @position names, with the arguments after it. */
static GtJinjaValue
call_by_name (const GtJinjaCall *call, int position, gboolean is_test, GtJinjaValue item)
{
  GtJinjaArguments all = call->arguments;
  GtJinjaValue name = gt_jinja_need_string (call, all.items[position].value);
  const GtJinjaBuiltin *builtin =
      is_test ? gt_jinja_find_builtin (gt_jinja_tests, name) : gt_jinja_find_filter (name);

  if (builtin == NULL)
    return gt_jinja_refuse_unsupported (call->jinja, name);
  return gt_jinja_call (call->jinja, builtin, item,
                        (GtJinjaArguments){ all.items + position + 1, all.length - position - 1 });
}

static GtJinjaValue
filter_select (const GtJinjaCall *call)
{
  GtJinja *jinja = call->jinja;
  GtJinjaValue items = iterate_if_true (call), kept = GT_JINJA_EMPTY (LIST);
  int n_paths = (call->builtin->variant & BY_ATTRIBUTE) != 0;

  for (gsize i = 0; i < items.length && gt_jinja_spend (jinja, 1); i++)
    {
      GtJinjaValue verdict = follow_path (jinja, gt_jinja_at (items, i), call->values[0]);

      if (call->arguments.length > n_paths)
        verdict = call_by_name (call, n_paths, TRUE, verdict);
      if (gt_jinja_is_true (verdict) != (call->builtin->variant & REJECT))
        gt_jinja_push (jinja, &kept, gt_jinja_at (items, i));
    }
  return gt_jinja_wrap (jinja, GT_JINJA_GENERATOR, kept);
}

static GtJinjaValue
filter_map (const GtJinjaCall *call)
{
  GtJinja *jinja = call->jinja;
  GtJinjaValue items = iterate_if_true (call), mapped = GT_JINJA_EMPTY (LIST);
  gboolean names_filter = call->arguments.items[0].keyword == NULL;

  for (gsize i = 0; i < items.length && gt_jinja_spend (jinja, 1); i++)
    {
      GtJinjaValue item = names_filter
                              ? call_by_name (call, 0, FALSE, gt_jinja_at (items, i))
                              : follow_path (jinja, gt_jinja_at (items, i), call->values[0]);

      if (!names_filter && item.type == GT_JINJA_UNDEFINED && call->values[1].type != GT_JINJA_NONE)
        item = call->values[1];
      gt_jinja_push (jinja, &mapped, item);
    }
  return gt_jinja_wrap (jinja, GT_JINJA_GENERATOR, mapped);
}

const GtJinjaBuiltin gt_jinja_list_filters[] = {
  { "dictsort", filter_dictsort, "case_sensitive? by? reverse?" },
  { "first", filter_end, .variant = 0 },
  { "items", filter_items },
  { "join", filter_join, "d? attribute?" },
  { "last", filter_end, .variant = -1 },
  { "list", filter_list },
  { "map", filter_map, "attribute default? *" },
  { "max", filter_extreme, "case_sensitive? attribute?", GT_JINJA_GREATER },
  { "min", filter_extreme, "case_sensitive? attribute?", GT_JINJA_LESS },
  { "reject", filter_select, "*", REJECT },
  { "rejectattr", filter_select, "attribute *", REJECT | BY_ATTRIBUTE },
  { "reverse", filter_reverse },
  { "select", filter_select, "*", SELECT },
  { "selectattr", filter_select, "attribute *", SELECT | BY_ATTRIBUTE },
  { "sort", filter_sort, "reverse? case_sensitive? attribute?" },
  { "sum", filter_sum, "attribute? start?" },
  { "unique", filter_unique, "case_sensitive? attribute?" },
  { NULL },
};
