/* A template's values, which behave as Python's do. They are passed by value, and never freed.
 *
 * A string or a list is a view of a buffer, so a slice costs nothing. A view that reaches an end of
 * what its buffer holds grows in place, which makes “a = a + b” in a loop linear. */
#pragma once

#include "gtensor/text/characters.h"
#include "gtensor/text/templates/budget.h"

typedef enum
{
  /* Views the name that was not found. */
  GT_JINJA_UNDEFINED,
  GT_JINJA_NONE,
  GT_JINJA_BOOLEAN,
  GT_JINJA_INTEGER,
  GT_JINJA_FLOAT,
  /* Valid UTF-8, with no NUL at the end. */
  GT_JINJA_STRING,
  GT_JINJA_LIST,
  GT_JINJA_TUPLE,
  /* Has a length, its first integer, and a step. */
  GT_JINJA_RANGE,
  /* Views keys and values in turn. */
  GT_JINJA_DICT,
  /* The cell has a dict. */
  GT_JINJA_NAMESPACE,
  /* The cell has the items that are left. */
  GT_JINJA_GENERATOR,
  /* The cell has the items. */
  GT_JINJA_LOOP,
  GT_JINJA_MACRO,
  /* A global function, or with no pointer a method that is named but not called. */
  GT_JINJA_FUNCTION,
} GtJinjaType;

typedef struct
{
  /* Nobody else may add to it, since threads share a template's constants. */
  const GtJinja *owner;
  /* In items. Those from @start to @end are in use. */
  guint32 capacity, start, end;
  /* After a string's @capacity bytes come as many flags, set for those that are quoted. */
  _Alignas(gint64) char data[];
} GtJinjaBuffer;

typedef struct GtJinjaValue
{
  GtJinjaType type;
  /* A string after the “safe” filter. */
  gboolean is_markup;
  guint32 length;
  union
  {
    guint32 start, loop_index, macro_scope;
    gint32 step;
  };
  union
  {
    gint64 integer;
    double real;
    GtJinjaBuffer *buffer;
    struct GtJinjaValue *cell;
    const struct GtJinjaNode *macro;
    const struct GtJinjaBuiltin *function;
  };
} GtJinjaValue;

/* Undefined, None, or an empty string or collection. */
#define GT_JINJA_EMPTY(TYPE) ((GtJinjaValue){ .type = GT_JINJA_##TYPE })

static inline GtJinjaValue
gt_jinja_boolean (gboolean is_true)
{
  return (GtJinjaValue){ GT_JINJA_BOOLEAN, .integer = is_true != FALSE };
}

static inline GtJinjaValue
gt_jinja_integer (gint64 integer)
{
  return (GtJinjaValue){ GT_JINJA_INTEGER, .integer = integer };
}

static inline GtJinjaValue
gt_jinja_float (double real)
{
  return (GtJinjaValue){ GT_JINJA_FLOAT, .real = real };
}

static inline GtJinjaValue
gt_jinja_undefined (GtJinjaValue name)
{
  if (name.type != GT_JINJA_STRING)
    return GT_JINJA_EMPTY (UNDEFINED);
  name.type = GT_JINJA_UNDEFINED;
  return name;
}

static inline gboolean
gt_jinja_is_integral (GtJinjaValue value)
{
  return value.type == GT_JINJA_BOOLEAN || value.type == GT_JINJA_INTEGER;
}

static inline gboolean
gt_jinja_is_number (GtJinjaValue value)
{
  return gt_jinja_is_integral (value) || value.type == GT_JINJA_FLOAT;
}

static inline double
gt_jinja_get_real (GtJinjaValue number)
{
  return number.type == GT_JINJA_FLOAT ? number.real : (double) number.integer;
}

/* Whether gt_jinja_at() takes it. */
static inline gboolean
gt_jinja_is_array (GtJinjaValue value)
{
  return value.type >= GT_JINJA_LIST && value.type <= GT_JINJA_RANGE;
}

static inline const char *
gt_jinja_bytes (GtJinjaValue string)
{
  return string.length > 0 ? string.buffer->data + string.start : "";
}

/* A flag for each byte. */
static inline const char *
gt_jinja_quoted (GtJinjaValue string)
{
  return string.length > 0 ? gt_jinja_bytes (string) + string.buffer->capacity : "";
}

static inline gboolean
gt_jinja_spells (GtJinjaValue string, const char *text)
{
  return string.length == strlen (text)
         && memcmp (gt_jinja_bytes (string), text, string.length) == 0;
}

/* For “%.*s” in a message. */
#define GT_JINJA_SHOW(string)                                                                      \
  (int) ((string).length > 400 ? gt_utf8_align (gt_jinja_bytes (string), 400) : (string).length),  \
      gt_jinja_bytes (string)

/* Of a list, tuple or dict that is not empty. */
static inline GtJinjaValue *
gt_jinja_items (GtJinjaValue value)
{
  return (GtJinjaValue *) value.buffer->data + value.start;
}

static inline GtJinjaValue
gt_jinja_at (GtJinjaValue array, gsize index)
{
  return array.type == GT_JINJA_RANGE
             ? gt_jinja_integer (array.integer + (gint64) index * array.step)
             : gt_jinja_items (array)[index];
}

/* Of an array, or of a string by bytes. */
static inline GtJinjaValue
gt_jinja_cut (GtJinjaValue value, gsize start, gsize end)
{
  if (value.type == GT_JINJA_RANGE)
    value.integer += (gint64) start * value.step;
  else
    value.start += start;
  value.length = end - start;
  return value;
}

/* These four make *@self longer, and leave other views of it as they were. @other is a string if
 * *@self is. */
void gt_jinja_append (GtJinja *jinja, GtJinjaValue *self, GtJinjaValue other);
void gt_jinja_push (GtJinja *jinja, GtJinjaValue *self, GtJinjaValue item);
void gt_jinja_write (GtJinja *jinja, GtJinjaValue *self, const char *bytes, gsize length,
                     gboolean is_quoted);
void gt_jinja_write_text (GtJinja *jinja, GtJinjaValue *self, const char *text);

/* Not quoted. */
GtJinjaValue gt_jinja_string (GtJinja *jinja, const char *text);

/* A value of @type, with @contents in its cell. */
GtJinjaValue gt_jinja_wrap (GtJinja *jinja, GtJinjaType type, GtJinjaValue contents);

/* NULL if there is no such key. */
GtJinjaValue *gt_jinja_lookup (GtJinja *jinja, GtJinjaValue dict, GtJinjaValue key);

/* Only for a dict that has no other view. */
void gt_jinja_insert (GtJinja *jinja, GtJinjaValue *dict, GtJinjaValue key, GtJinjaValue value);

/* The array of what a loop over @value gets. It uses up a generator. */
GtJinjaValue gt_jinja_iterate (GtJinja *jinja, GtJinjaValue value);

gboolean gt_jinja_is_true (GtJinjaValue value);
gboolean gt_jinja_equal (GtJinja *jinja, GtJinjaValue a, GtJinjaValue b);

/* Negative if @a is less, and positive if it is greater. */
int gt_jinja_compare (GtJinja *jinja, GtJinjaValue a, GtJinjaValue b);

/* Fails since @operation cannot take @value, and returns Undefined. */
GtJinjaValue gt_jinja_refuse (GtJinja *jinja, const char *operation, GtJinjaValue value);
GtJinjaValue gt_jinja_refuse_unsupported (GtJinja *jinja, GtJinjaValue name);

/* Python's whitespace has the four separators of ASCII too. */
static inline gboolean
gt_jinja_is_space (gunichar c)
{
  return gt_unichar_is_space (c) || (c >= 0x1c && c <= 0x1f);
}
