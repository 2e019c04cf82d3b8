#include "gtensor/base/error.h"
#include "gtensor/ops/indexing/subscript.h"

#include <string.h>

/* Each of these skips leading spaces, and moves @text past what it finds. */

static inline gboolean
accept (const char **text, const char *token)
{
  while (g_ascii_isspace (**text))
    (*text)++;
  if (strncmp (*text, token, strlen (token)) != 0)
    return FALSE;
  *text += strlen (token);
  return TRUE;
}

/* A number beyond int64 saturates, which for a bound means the same. */
static gboolean
accept_integer (const char **text, gint64 *value)
{
  char *end;
  gint64 parsed = g_ascii_strtoll (*text, &end, 10);

  if (end == *text)
    return FALSE;
  *text = end;
  *value = parsed;
  return TRUE;
}

static gboolean
is_at_end (const char **text)
{
  return accept (text, "") && **text == '\0';
}

static gboolean
accept_integer_or_slice (const char **text, GtSubscriptItem *item)
{
  GtSlice slice = { .step = 1 };
  gboolean has_start = accept_integer (text, &slice.start);

  if (!accept (text, ":"))
    {
      *item = (GtSubscriptItem){ GT_SUBSCRIPT_INTEGER, .integer = slice.start };
      return has_start;
    }

  gboolean has_stop = accept_integer (text, &slice.stop);
  if (accept (text, ":"))
    accept_integer (text, &slice.step);
  if (!has_start)
    slice.start = slice.step > 0 ? G_MININT64 : G_MAXINT64;
  if (!has_stop)
    slice.stop = slice.step > 0 ? G_MAXINT64 : G_MININT64;
  *item = (GtSubscriptItem){ GT_SUBSCRIPT_SLICE, .slice = slice };
  return TRUE;
}

static gboolean
accept_item (const char **text, GtSubscriptItem *item)
{
  if (accept (text, "..."))
    item->kind = GT_SUBSCRIPT_ELLIPSIS;
  else if (accept (text, "None"))
    item->kind = GT_SUBSCRIPT_NEW_AXIS;
  else if (accept (text, "?"))
    item->kind = GT_SUBSCRIPT_TENSOR;
  else
    return accept_integer_or_slice (text, item);
  return TRUE;
}

gboolean
gt_subscript_parse (GtSubscript *subscript, const char *text, GtTensors tensors, GError **error)
{
  const char *rest = text;
  gsize n_marks = 0;

  for (subscript->length = 0; !is_at_end (&rest); subscript->length++)
    {
      GtSubscriptItem *item = &subscript->items[subscript->length];

      if (subscript->length == GT_MAX_SUBSCRIPT_ITEMS)
        return gt_fail (error, GT_ERROR_INDEX, _ ("a subscript may have %d items at most"),
                        GT_MAX_SUBSCRIPT_ITEMS);
      if (!accept_item (&rest, item) || !(accept (&rest, ",") || is_at_end (&rest)))
        {
          g_autofree char *shown = g_utf8_make_valid (text, -1);

          return gt_fail (error, GT_ERROR_ARGUMENT,
                          _ ("the subscript “%s” cannot be read at character %zu"), shown,
                          (gsize) (rest - text) + 1);
        }
      if (item->kind == GT_SUBSCRIPT_TENSOR && n_marks++ < tensors.length)
        item->tensor = tensors.values[n_marks - 1];
    }

  if (n_marks != tensors.length)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the subscript “%s” has %zu question marks for %zu tensors"), text, n_marks,
                    tensors.length);
  return TRUE;
}
