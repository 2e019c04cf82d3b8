/* A stable sort of the keys of sparse entries. */
#pragma once

#include <glib.h>

typedef struct
{
  gint64 key;
  gint64 position;
} GtSortedKey;

/* The @keys, none of them negative, in order and with where each was. Free it with gt_free(). */
GtSortedKey *gt_keys_sort (const gint64 *keys, gint64 count, GError **error);
