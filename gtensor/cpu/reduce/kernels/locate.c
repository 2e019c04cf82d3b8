/* argmax, argmin and count_nonzero.
 *
 * A run is searched block by block for the extreme value alone, at the speed of max. Only the first
 * block that holds it is then read again for the index. */
#include "gtensor/cpu/reduce/kernels/summary-loops.h"

#include <string.h>

#define RUN_BYTES 131072
#define BLOCK_BYTES 4096
/* Values that are compared at once with the one that is sought. */
#define GROUP 64

extern const GtReductionKernel GT_ISA_NAME (gt_kernel_max), GT_ISA_NAME (gt_kernel_min);

/* clang-format off */
/* Whether x displaces an earlier @best. A NaN beats all but a NaN. */
#define BEATS_max(x, best) (!((x) <= (best)) & ((best) == (best)))
#define BEATS_min(x, best) (!((x) >= (best)) & ((best) == (best)))

/* Gives the index of the first value that is @best, of which there is one. */
#define FIND(dtype, T, name) \
  __attribute__ ((noinline)) static int name##_##dtype (const T *values, int count, T best) \
  { \
    int first = 0; \
    if (best != best) \
      { \
        while (first + 1 < count && values[first] == values[first]) \
          first++; \
        return first; \
      } \
    for (const T *group = values; first + GROUP < count; first += GROUP, group += GROUP) \
      { \
        int n_found = 0; \
        for (int i = 0; i < GROUP; i++) \
          n_found += group[i] == best; \
        if (n_found > 0) \
          break; \
      } \
    int length = MIN (count - first, GROUP); \
    int place = length - 1; \
    values += first; \
    for (int i = 0; i < length; i++) \
      { \
        int candidate = i | (values[i] == best ? 0 : GROUP); \
        place = MIN (place, candidate); \
      } \
    return first + place; \
  }

GT_REALS (FIND, find)

#define EXTREME(dtype, T, name, extreme) \
  GT_OF_RUN (dtype, name) \
  { \
    enum { BLOCK = BLOCK_BYTES / sizeof (T) }; \
    const T *values = data; \
    T best = values[0]; \
    gint64 best_block = 0; \
    for (gint64 block = 0; block < count; block += BLOCK) \
      { \
        T x; \
        GT_ISA_NAME (gt_kernel_##extreme).folds[dtype](&x, values + block, MIN (BLOCK, count - block)); \
        best_block = BEATS_##extreme (x, best) ? block : best_block; \
        best = BEATS_##extreme (x, best) ? x : best; \
      } \
    int place = find_##dtype (values + best_block, (int) MIN (BLOCK, count - best_block), best); \
    *summary = (GtSummary){ .integer = best_block + place }; \
    memcpy (summary->item, &best, sizeof best); \
  } \
  /* Row numbers are kept in T, which always holds them and vectorises best. */ \
  GT_OF_COLUMNS (dtype, name) \
  { \
    T bests[GT_SUMMARY_COLUMNS]; \
    T places[GT_SUMMARY_COLUMNS]; \
    memcpy (bests, rows[0], width * sizeof (T)); \
    memset (places, 0, width * sizeof (T)); \
    GT_EACH_IN_ROWS (T, 1, T best = bests[i]; T place = places[i]; \
                     T claim = BEATS_##extreme (x, best) ? (T) row : 0; \
                     places[i] = place > claim ? place : claim; \
                     bests[i] = KEEP_##extreme (best, x)) \
    for (gint64 i = 0; i < width; i++) \
      { \
        summaries[i].integer = (int) places[i]; \
        memcpy (summaries[i].item, &bests[i], sizeof (T)); \
      } \
  } \
  GT_MERGE (merge_##name##_##dtype) \
  { \
    for (gint64 i = 0; i < width; i++) \
      { \
        T best, x; \
        memcpy (&best, left[i].item, sizeof best); \
        memcpy (&x, right[i].item, sizeof x); \
        gint64 beats = BEATS_##extreme (x, best); \
        const GtSummary *contenders[] = { &left[i], &right[i] }; \
        GtSummary winner = *contenders[beats]; \
        winner.integer += beats * n_left; \
        left[i] = winner; \
      } \
  }

#define KEEP_max GT_MAXIMUM
#define KEEP_min GT_MINIMUM

#define EXTREME_ENTRY(dtype, T, name) GT_SUMMARY_ENTRY (dtype, T, name, merge_##name##_##dtype)
#define EXTREME_KERNEL(name, extreme) \
  GT_REALS (EXTREME, name, extreme) \
  const GtSummaryKernel GT_ISA_NAME (gt_kernel_##name) = { \
    { GT_REALS (EXTREME_ENTRY, name) }, NULL, GT_INT64, RUN_BYTES \
  }
/* clang-format on */

EXTREME_KERNEL (argmax, max);
EXTREME_KERNEL (argmin, min);

/* Short enough for 16 bits to count it. */
#define COUNT_RUN_BYTES 4096

GT_OF_RUN (GT_BOOL, count)
{
  const guint8 *values = data;
  guint16 total = 0;

  for (gint64 i = 0; i < count; i++)
    total += values[i] != 0;
  *summary = (GtSummary){ .integer = total };
}

GT_OF_COLUMNS (GT_BOOL, count)
{
  guint8 totals[GT_SUMMARY_COLUMNS];

  memset (totals, 0, width);
  GT_EACH_IN_ROWS (guint8, 0, totals[i] += x != 0)
  for (gint64 i = 0; i < width; i++)
    summaries[i] = (GtSummary){ .integer = totals[i] };
}

GT_MERGE (merge_counts)
{
  for (gint64 i = 0; i < width; i++)
    left[i].integer += right[i].integer;
}

const GtSummaryKernel GT_ISA_NAME (gt_kernel_count_nonzero) = {
  { GT_BOOLS (GT_SUMMARY_ENTRY, count, merge_counts) }, NULL, GT_INT64, COUNT_RUN_BYTES
};
