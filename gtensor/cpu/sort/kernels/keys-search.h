/* Finding keys, among sorted values and among others. A part of keys-template.h. */
#pragma once

#include "gtensor/cpu/sort/kernels/keys-codec.h"

/* Binary searches that run in lockstep, so that their cache misses overlap. */
#define SEARCH_BATCH 32

/* Counts the sorted values below each of @keys, or with @or_equal, not above it. The binary search
 * has no branch that depends on a value. */
static void
count_below (gint64 *restrict counts, GtKeySource sorted, const Key *keys, int n_keys,
             gboolean or_equal)
{
  const Key *values = sorted.data;

  memset (counts, 0, n_keys * sizeof *counts);
  for (gint64 n_left = sorted.count; n_left > 0; n_left /= 2)
    {
      gint64 step = n_left - n_left / 2;
      Key probes[SEARCH_BATCH];

      for (int i = 0; i < n_keys; i++)
        probes[i] = values[counts[i] + step - 1];
      for (int i = 0; i < n_keys; i++)
        {
          Key probe = key_of (probes[i], sorted.order);

          counts[i] += step & -(gint64) ((probe < keys[i]) | (or_equal & (probe == keys[i])));
        }
    }
}

static void
search_sorted (gint64 *results, const GtKeySource *sorted, gconstpointer data, gint64 n_values,
               GtSearch search)
{
  const Key *known = sorted->data;
  GtKeyOrder order = sorted->order;

  for (gint64 first = 0; first < n_values; first += SEARCH_BATCH)
    {
      const Key *values = (const Key *) data + first;
      gint64 *places = results + first;
      int count = (int) MIN (SEARCH_BATCH, n_values - first);
      Key keys[SEARCH_BATCH];

      encode (keys, &(GtKeySource){ values, count, order });
      count_below (places, *sorted, keys, count, search == GT_SEARCH_RIGHT);
      if (search == GT_SEARCH_LEFT || search == GT_SEARCH_RIGHT)
        continue;
      for (int i = 0; i < count; i++)
        {
          gint64 place = MIN (places[i], sorted->count - 1);
          gboolean is_equal = place >= 0 && key_of (known[place], order) == keys[i];

          places[i] =
              (is_equal & !(order.is_float & is_nan (values[i]))) == (search == GT_SEARCH_PRESENT);
        }
    }
}

static void
restore (gpointer data, const GtKeySource *source)
{
  GtKeySource sorted = { data, source->count, source->order };
  const Key *values = source->data;
  const Key shared[] = { key_of (0, sorted.order), key_of (KEY_MAX, sorted.order) };
  gint64 begins[G_N_ELEMENTS (shared)];
  gint64 ends[G_N_ELEMENTS (shared)];

  count_below (begins, sorted, shared, G_N_ELEMENTS (shared), FALSE);
  count_below (ends, sorted, shared, G_N_ELEMENTS (shared), TRUE);
  for (gsize run = 0; run < G_N_ELEMENTS (shared); run++)
    for (gint64 i = 0, place = begins[run]; place < ends[run]; i++)
      {
        ((Key *) data)[place] = values[i];
        place += run == 0 ? (values[i] & KEY_MAX) == 0 : is_nan (values[i]);
      }
}

static void
lower (gpointer data, gint64 width, const GtKeySource *source)
{
  GtKeySource in = *source;
  Key *minima = data;

  for (gint64 first = 0; first < in.count; first += width)
    {
      const Key *row = (const Key *) in.data + first;
      gint64 count = MIN (width, in.count - first);

      GT_SIMD
      for (gint64 i = 0; i < count; i++)
        {
          Key key = key_of (row[i], in.order);
          Key minimum = minima[i];

          minima[i] = MIN (minimum, key);
        }
    }
}

/* Bit i is set if value i has a key of at most @limit. */
static inline guint32
mark_up_to (const Key *values, int count, GtKeyOrder order, Key limit)
{
#define FOUR_BITS(n) 1U << (n), 2U << (n), 4U << (n), 8U << (n)
  static const UnsignedKey bits[GT_COLLECT_BLOCK] = {
    FOUR_BITS (0),  FOUR_BITS (4),  FOUR_BITS (8),  FOUR_BITS (12),
    FOUR_BITS (16), FOUR_BITS (20), FOUR_BITS (24), FOUR_BITS (28),
  };
  UnsignedKey marks = 0;

  for (int i = 0; i < count; i++)
    marks |= bits[i] & -(UnsignedKey) (key_of (values[i], order) <= limit);
  return marks;
}

static gint64
collect (gint64 *indices, const GtKeySource *source, gint64 first_index, gconstpointer limit_key,
         gint64 enough)
{
  GtKeySource in = *source;
  Key limit = *(const Key *) limit_key;
  gint64 length = 0;

  for (gint64 first = 0; first < in.count; first += GT_COLLECT_BLOCK)
    {
      gboolean takes_ties = length < enough;
      if (!takes_ties && limit == KEY_MIN)
        break;

      guint32 marks =
          mark_up_to ((const Key *) in.data + first, (int) MIN (GT_COLLECT_BLOCK, in.count - first),
                      in.order, limit - !takes_ties);
      for (; marks != 0; marks &= marks - 1)
        indices[length++] = first_index + first + __builtin_ctz (marks);
    }
  return length;
}
