#include "gtensor/cpu/sparse/key-sort.h"

#include "gtensor/base/allocator.h"

/* The counters of one digit stay in the first-level cache. */
#define DIGIT_BITS 11
#define N_DIGITS (1 << DIGIT_BITS)

static void
merge_runs (GtSortedKey *sorted, const gint64 *keys, gint64 middle, gint64 count)
{
  gint64 left = 0;
  gint64 right = middle;

  for (gint64 i = 0; i < count; i++)
    {
      gboolean takes_left = right == count || (left < middle && keys[left] <= keys[right]);
      gint64 position = takes_left ? left : right;

      sorted[i] = (GtSortedKey){ keys[position], position };
      left += takes_left;
      right += !takes_left;
    }
}

static void
sort_by_digit (GtSortedKey *to, const GtSortedKey *from, gint64 count, int shift)
{
  gint64 next[N_DIGITS + 1] = { 0 };

  for (gint64 i = 0; i < count; i++)
    next[(from[i].key >> shift & (N_DIGITS - 1)) + 1]++;
  for (int digit = 1; digit < N_DIGITS; digit++)
    next[digit] += next[digit - 1];
  for (gint64 i = 0; i < count; i++)
    to[next[from[i].key >> shift & (N_DIGITS - 1)]++] = from[i];
}

GtSortedKey *
gt_keys_sort (const gint64 *keys, gint64 count, GError **error)
{
  gt_autofree GtSortedKey *sorted = gt_alloc (count * sizeof *sorted, error);
  if (sorted == NULL)
    return NULL;

  /* The sum of two coalesced tensors comes as two sorted runs. */
  gint64 n_runs = 1;
  gint64 last_run = 0;
  for (gint64 i = 1; i < count && n_runs <= 2; i++)
    if (keys[i] < keys[i - 1])
      {
        n_runs++;
        last_run = i;
      }
  if (n_runs <= 2)
    {
      merge_runs (sorted, keys, last_run, count);
      return g_steal_pointer (&sorted);
    }

  gt_autofree GtSortedKey *spare = gt_alloc (count * sizeof *spare, error);
  if (spare == NULL)
    return NULL;

  gint64 bits = 0;
  for (gint64 i = 0; i < count; i++)
    {
      sorted[i] = (GtSortedKey){ keys[i], i };
      bits |= keys[i];
    }
  for (int shift = 0; bits != 0; shift += DIGIT_BITS, bits >>= DIGIT_BITS)
    {
      GtSortedKey *from = sorted;

      sort_by_digit (spare, from, count, shift);
      sorted = spare;
      spare = from;
    }
  return g_steal_pointer (&sorted);
}
