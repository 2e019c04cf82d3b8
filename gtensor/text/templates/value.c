#include "gtensor/text/templates/value.h"

#define MIN_STRING_CAPACITY 16
#define MIN_LIST_CAPACITY 2

static inline gsize
get_item_size (GtJinjaValue value)
{
  return value.type == GT_JINJA_STRING ? 1 : sizeof (GtJinjaValue);
}

/* Into the items of @self from @offset on. */
static void
copy (GtJinja *jinja, GtJinjaValue self, gsize offset, GtJinjaValue from)
{
  gsize size = get_item_size (self);
  char *to = self.buffer->data + (self.start + offset) * size;

  if (from.length == 0)
    return;
  memcpy (to, from.buffer->data + from.start * size, from.length * size);
  if (self.type == GT_JINJA_STRING)
    memcpy (to + self.buffer->capacity, gt_jinja_quoted (from), from.length);
  gt_jinja_spend_bytes (jinja, from.length * size);
}

static gboolean
has_space (const GtJinja *jinja, GtJinjaValue value, gsize n_before, gsize n_after)
{
  const GtJinjaBuffer *buffer = value.buffer;

  return value.length > 0 && buffer->owner == jinja
         && (n_before == 0 || (value.start == buffer->start && n_before <= buffer->start))
         && (n_after == 0
             || (value.start + value.length == buffer->end
                 && n_after <= buffer->capacity - buffer->end));
}

/* Adds items at either end, for the caller to fill. */
static gboolean
grow (GtJinja *jinja, GtJinjaValue *self, gsize n_before, gsize n_after)
{
  guint64 length = (guint64) n_before + self->length + n_after;
  GtJinjaValue old = *self;

  if (has_space (jinja, old, n_before, n_after))
    {
      self->start -= n_before;
      self->length = length;
      self->buffer->start -= n_before;
      self->buffer->end += n_after;
      return TRUE;
    }

  /* What has grown once may well grow again, and mostly at its end. */
  gboolean is_string = self->type == GT_JINJA_STRING;
  guint64 start = old.length > 0 ? length / 4 : 0;
  guint64 capacity = old.length > 0
                         ? 2 * length
                         : MAX (length, is_string ? MIN_STRING_CAPACITY : MIN_LIST_CAPACITY);
  GtJinjaBuffer *buffer =
      gt_jinja_alloc (jinja, sizeof *buffer + capacity * (is_string ? 2 : sizeof (GtJinjaValue)));
  if (buffer == NULL)
    return FALSE;

  *buffer = (GtJinjaBuffer){ jinja, capacity, start, start + length };
  *self = (GtJinjaValue){ old.type, .length = length, .start = start, .buffer = buffer };
  copy (jinja, *self, n_before, old);
  return TRUE;
}

void
gt_jinja_append (GtJinja *jinja, GtJinjaValue *self, GtJinjaValue other)
{
  GtJinjaValue first = *self;

  other.type = first.type;
  if (first.length == 0)
    *self = other;
  else if (other.length > first.length && has_space (jinja, other, first.length, 0))
    {
      grow (jinja, &other, first.length, 0);
      copy (jinja, *self = other, 0, first);
    }
  else if (other.length > 0 && grow (jinja, self, 0, other.length))
    copy (jinja, *self, first.length, other);
  self->is_markup = FALSE;
}

void
gt_jinja_push (GtJinja *jinja, GtJinjaValue *self, GtJinjaValue item)
{
  if (grow (jinja, self, 0, 1))
    gt_jinja_items (*self)[self->length - 1] = item;
}

void
gt_jinja_write (GtJinja *jinja, GtJinjaValue *self, const char *bytes, gsize length,
                gboolean is_quoted)
{
  if (length == 0 || !gt_jinja_spend_bytes (jinja, length) || !grow (jinja, self, 0, length))
    return;

  char *to = self->buffer->data + self->buffer->end - length;
  memcpy (to, bytes, length);
  memset (to + self->buffer->capacity, is_quoted != FALSE, length);
}

void
gt_jinja_write_text (GtJinja *jinja, GtJinjaValue *self, const char *text)
{
  gt_jinja_write (jinja, self, text, strlen (text), FALSE);
}

GtJinjaValue
gt_jinja_string (GtJinja *jinja, const char *text)
{
  GtJinjaValue string = GT_JINJA_EMPTY (STRING);

  gt_jinja_write_text (jinja, &string, text);
  return string;
}

GtJinjaValue
gt_jinja_wrap (GtJinja *jinja, GtJinjaType type, GtJinjaValue contents)
{
  GtJinjaValue *cell = gt_jinja_alloc (jinja, sizeof *cell);

  if (cell == NULL)
    return GT_JINJA_EMPTY (UNDEFINED);
  *cell = contents;
  return (GtJinjaValue){ type, .cell = cell };
}

GtJinjaValue *
gt_jinja_lookup (GtJinja *jinja, GtJinjaValue dict, GtJinjaValue key)
{
  if (!gt_jinja_spend (jinja, dict.length / 8))
    return NULL;
  for (gsize i = 0; i < dict.length; i += 2)
    {
      GtJinjaValue *entry = gt_jinja_items (dict) + i;

      if (entry->length == key.length && gt_jinja_equal (jinja, *entry, key))
        return entry + 1;
    }
  return NULL;
}

void
gt_jinja_insert (GtJinja *jinja, GtJinjaValue *dict, GtJinjaValue key, GtJinjaValue value)
{
  GtJinjaValue *slot = gt_jinja_lookup (jinja, *dict, key);

  if (slot != NULL)
    *slot = value;
  else if (grow (jinja, dict, 0, 2))
    {
      gt_jinja_items (*dict)[dict->length - 2] = key;
      gt_jinja_items (*dict)[dict->length - 1] = value;
    }
}

GtJinjaValue
gt_jinja_iterate (GtJinja *jinja, GtJinjaValue value)
{
  GtJinjaValue list = GT_JINJA_EMPTY (LIST);

  if (gt_jinja_is_array (value))
    return value;
  if (value.type == GT_JINJA_GENERATOR)
    {
      list = *value.cell;
      value.cell->length = 0;
    }
  else if (value.type == GT_JINJA_DICT)
    for (gsize i = 0; i < value.length && gt_jinja_spend (jinja, 1); i += 2)
      gt_jinja_push (jinja, &list, gt_jinja_at (value, i));
  else if (value.type == GT_JINJA_STRING)
    for (gsize i = 0, next; i < value.length && gt_jinja_spend (jinja, 1); i = next)
      {
        next = i + g_utf8_skip[(guchar) gt_jinja_bytes (value)[i]];
        gt_jinja_push (jinja, &list, gt_jinja_cut (value, i, next));
      }
  else if (value.type != GT_JINJA_UNDEFINED)
    gt_jinja_refuse (jinja, "for", value);
  return list;
}

gboolean
gt_jinja_is_true (GtJinjaValue value)
{
  if (gt_jinja_is_number (value))
    return gt_jinja_get_real (value) != 0;
  return value.type > GT_JINJA_DICT || (value.type >= GT_JINJA_STRING && value.length > 0);
}

/* The index of the first items that differ, or else the shorter length. */
static gsize
find_difference (GtJinja *jinja, GtJinjaValue a, GtJinjaValue b)
{
  gsize i = 0;

  while (i < MIN (a.length, b.length)
         && gt_jinja_equal (jinja, gt_jinja_at (a, i), gt_jinja_at (b, i)))
    i++;
  return i;
}

static gboolean
has_same_entries (GtJinja *jinja, GtJinjaValue a, GtJinjaValue b)
{
  for (gsize i = 0; i < a.length; i += 2)
    {
      const GtJinjaValue *other = gt_jinja_lookup (jinja, b, gt_jinja_at (a, i));

      if (other == NULL || !gt_jinja_equal (jinja, gt_jinja_at (a, i + 1), *other))
        return FALSE;
    }
  return TRUE;
}

gboolean
gt_jinja_equal (GtJinja *jinja, GtJinjaValue a, GtJinjaValue b)
{
  if (!gt_jinja_spend (jinja, 1))
    return FALSE;
  if (gt_jinja_is_integral (a) && gt_jinja_is_integral (b))
    return a.integer == b.integer;
  if (gt_jinja_is_number (a) && gt_jinja_is_number (b))
    return gt_jinja_get_real (a) == gt_jinja_get_real (b);
  if (a.type != b.type || a.type <= GT_JINJA_NONE)
    return a.type == b.type;
  if (a.type > GT_JINJA_DICT)
    return a.cell == b.cell;
  if (a.length != b.length)
    return FALSE;
  if (a.type == GT_JINJA_STRING)
    return gt_jinja_spend (jinja, a.length / GT_JINJA_BYTES_PER_STEP)
           && memcmp (gt_jinja_bytes (a), gt_jinja_bytes (b), a.length) == 0;
  if (!gt_jinja_descend (jinja))
    return FALSE;

  gboolean is_equal = a.type == GT_JINJA_DICT ? has_same_entries (jinja, a, b)
                                              : find_difference (jinja, a, b) == a.length;
  jinja->depth--;
  return is_equal;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

int
gt_jinja_compare (GtJinja *jinja, GtJinjaValue a, GtJinjaValue b)
{
  gsize shorter = MIN (a.length, b.length);
  int order = 0;

  if (!gt_jinja_descend (jinja))
    return 0;
  if (gt_jinja_is_integral (a) && gt_jinja_is_integral (b))
    order = ORDER (a.integer, b.integer);
  else if (gt_jinja_is_number (a) && gt_jinja_is_number (b))
    order = ORDER (gt_jinja_get_real (a), gt_jinja_get_real (b));
  else if (a.type != b.type || a.type < GT_JINJA_STRING || a.type > GT_JINJA_TUPLE)
    gt_jinja_refuse (jinja, "<", a.type <= GT_JINJA_NONE ? a : b);
  else if (a.type != GT_JINJA_STRING)
    {
      gsize i = find_difference (jinja, a, b);

      if (i < shorter)
        order = gt_jinja_compare (jinja, gt_jinja_at (a, i), gt_jinja_at (b, i));
    }
  else if (gt_jinja_spend_bytes (jinja, shorter))
    order = memcmp (gt_jinja_bytes (a), gt_jinja_bytes (b), shorter);
  jinja->depth--;
  return order != 0 ? order : ORDER (a.length, b.length);
}

GtJinjaValue
gt_jinja_refuse (GtJinja *jinja, const char *operation, GtJinjaValue value)
{
  static const char *const type_names[] = {
    "undefined", "none", "bool",      "int",       "float", "str",   "list",     "tuple",
    "range",     "dict", "namespace", "generator", "loop",  "macro", "function",
  };

  if (value.type == GT_JINJA_UNDEFINED && value.length > 0)
    gt_jinja_fail (jinja, GT_ERROR_TYPE, _ ("“%.*s” is undefined"), GT_JINJA_SHOW (value));
  else
    gt_jinja_fail (jinja, GT_ERROR_TYPE, _ ("“%s” cannot take this value of type %s"), operation,
                   type_names[value.type]);
  return GT_JINJA_EMPTY (UNDEFINED);
}

GtJinjaValue
gt_jinja_refuse_unsupported (GtJinja *jinja, GtJinjaValue name)
{
  gt_jinja_fail (jinja, GT_ERROR_NOT_SUPPORTED, _ ("“%.*s” is not supported in a template"),
                 GT_JINJA_SHOW (name));
  return GT_JINJA_EMPTY (UNDEFINED);
}
