/* Attributes, items and slices. */
#include "gtensor/text/templates/builtins.h"

static GtJinjaValue
get_loop_attribute (GtJinjaValue loop, GtJinjaValue name)
{
  gint64 index = loop.loop_index, length = loop.cell->length;
  const struct
  {
    const char *name;
    gint64 value;
  } counts[] = {
    { "index0", index },
    { "index", index + 1 },
    { "length", length },
    { "revindex", length - index },
    { "revindex0", length - index - 1 },
    { "depth", 1 },
    { "depth0", 0 },
  };

  if (gt_jinja_spells (name, "first"))
    return gt_jinja_boolean (index == 0);
  if (gt_jinja_spells (name, "last"))
    return gt_jinja_boolean (index == length - 1);
  if (gt_jinja_spells (name, "previtem") && index > 0)
    return gt_jinja_at (*loop.cell, index - 1);
  if (gt_jinja_spells (name, "nextitem") && index < length - 1)
    return gt_jinja_at (*loop.cell, index + 1);
  for (gsize i = 0; i < G_N_ELEMENTS (counts); i++)
    if (gt_jinja_spells (name, counts[i].name))
      return gt_jinja_integer (counts[i].value);
  return gt_jinja_undefined (name);
}

GtJinjaValue
gt_jinja_get_attribute (GtJinja *jinja, GtJinjaValue value, GtJinjaValue name)
{
  if (value.type == GT_JINJA_UNDEFINED)
    return gt_jinja_refuse (jinja, ".", value);
  if (gt_jinja_find_method (value, name) != NULL)
    return GT_JINJA_EMPTY (FUNCTION);
  if (value.type == GT_JINJA_LOOP)
    return get_loop_attribute (value, name);
  if (value.type == GT_JINJA_NAMESPACE)
    value = *value.cell;

  GtJinjaValue *found = value.type == GT_JINJA_DICT ? gt_jinja_lookup (jinja, value, name) : NULL;
  return found != NULL ? *found : gt_jinja_undefined (name);
}

/* Where a character starts, counting from the end if @index is negative. It is -1 before the start,
 * and the length past the end. This reads no more of the string than it must. */
static gint64
locate_character (GtJinja *jinja, GtJinjaValue string, gint64 index)
{
  const char *bytes = gt_jinja_bytes (string);
  gint64 offset = index < 0 ? string.length : 0, origin = offset;

  for (; index > 0 && offset < string.length; index--)
    offset += g_utf8_skip[(guchar) bytes[offset]];
  for (; index < 0 && offset > 0; index++)
    offset = gt_utf8_align (bytes, offset - 1);
  gt_jinja_spend (jinja, ABS (offset - origin) / 4);
  return index < 0 ? -1 : offset;
}

/* The same for an array too. */
static gint64
locate (GtJinja *jinja, GtJinjaValue value, gint64 index)
{
  if (value.type == GT_JINJA_STRING)
    return locate_character (jinja, value, index);
  return index < 0 ? MAX (index + value.length, -1) : MIN (index, value.length);
}

GtJinjaValue
gt_jinja_get_item (GtJinja *jinja, GtJinjaValue value, GtJinjaValue key)
{
  GtJinjaValue *found = value.type == GT_JINJA_DICT ? gt_jinja_lookup (jinja, value, key) : NULL;

  if (found != NULL)
    return *found;
  if (key.type == GT_JINJA_STRING || value.type == GT_JINJA_UNDEFINED)
    return gt_jinja_get_attribute (jinja, value, key);
  if (!gt_jinja_is_integral (key) || (value.type != GT_JINJA_STRING && !gt_jinja_is_array (value)))
    return GT_JINJA_EMPTY (UNDEFINED);

  gint64 at = locate (jinja, value, key.integer);
  if (at < 0 || at == value.length)
    return GT_JINJA_EMPTY (UNDEFINED);
  if (value.type != GT_JINJA_STRING)
    return gt_jinja_at (value, at);
  return gt_jinja_cut (value, at, at + g_utf8_skip[(guchar) gt_jinja_bytes (value)[at]]);
}

static GtJinjaValue
slice_with_step (GtJinja *jinja, GtJinjaValue value, GtJinjaValue start, GtJinjaValue stop,
                 gint64 step)
{
  GtJinjaValue items = gt_jinja_iterate (jinja, value);
  GtJinjaValue result = { value.type == GT_JINJA_RANGE ? GT_JINJA_LIST : value.type };
  gint64 low = step > 0 ? 0 : -1, high = low + items.length;
  gint64 from = step > 0 ? low : high, to = step > 0 ? high : low;

  if (start.type != GT_JINJA_NONE)
    from = locate (jinja, items, start.integer);
  if (stop.type != GT_JINJA_NONE)
    to = locate (jinja, items, stop.integer);
  to = CLAMP (to, low, high);
  for (gint64 i = CLAMP (from, low, high);
       (step > 0 ? i < to : i > to) && gt_jinja_spend (jinja, 1); i += step)
    if (value.type == GT_JINJA_STRING)
      gt_jinja_append (jinja, &result, gt_jinja_at (items, i));
    else
      gt_jinja_push (jinja, &result, gt_jinja_at (items, i));
  return result;
}

GtJinjaValue
gt_jinja_slice (GtJinja *jinja, GtJinjaValue value, GtJinjaValue start, GtJinjaValue stop,
                GtJinjaValue step)
{
  const GtJinjaValue bounds[] = { start, stop, step };

  if (value.type != GT_JINJA_STRING && !gt_jinja_is_array (value))
    return gt_jinja_refuse (jinja, "[:]", value);
  for (gsize i = 0; i < G_N_ELEMENTS (bounds); i++)
    if (bounds[i].type != GT_JINJA_NONE && !gt_jinja_is_integral (bounds[i]))
      return gt_jinja_refuse (jinja, "[:]", bounds[i]);
  if (step.type != GT_JINJA_NONE && step.integer == 0)
    return gt_jinja_refuse (jinja, "[:]", step);
  if (step.type != GT_JINJA_NONE && step.integer != 1)
    return slice_with_step (jinja, value, start, stop, CLAMP (step.integer, G_MININT, G_MAXINT));

  gint64 from = start.type == GT_JINJA_NONE ? 0 : locate (jinja, value, start.integer);
  gint64 to = stop.type == GT_JINJA_NONE ? value.length : locate (jinja, value, stop.integer);
  from = MAX (from, 0);
  return gt_jinja_cut (value, from, MAX (from, to));
}
