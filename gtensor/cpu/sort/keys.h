/* The kernels that sorting, top-k and searching are made of. They turn values of 32 or 64 bits into
 * keys: signed integers of the same width and order. NaNs share the highest key, and the two zeros
 * share one too. */
#pragma once

#include "gtensor/cpu/kernel.h"

typedef struct
{
  gboolean is_float;
  /* The bits to invert in each key: the sign for unsigned values, all to reverse the order. */
  gint64 flip;
} GtKeyOrder;

/* For values that are keys already. */
#define GT_PLAIN_KEYS ((GtKeyOrder){ FALSE, 0 })

typedef struct
{
  gint64 lowest;
  gint64 highest;
  /* There is a NaN or a negative zero, which its key does not give back. */
  gboolean is_lossy;
} GtKeyBounds;

/* Cuts a range of keys into ordered buckets: 2^shift keys each, or if there is a scale, equal
 * intervals of the floats that they stand for. */
typedef struct
{
  int n_buckets;
  int shift;
  gint64 lowest;
  double scale;
} GtKeySplit;

/* Whether all the keys in a bucket are equal. */
static inline gboolean
gt_key_split_is_exact (const GtKeySplit *split)
{
  return split->shift == 0 && split->scale == 0;
}

/* Keys, and the indices that move with them if there are any. */
typedef struct
{
  gpointer keys;
  gint64 *indices;
} GtKeyed;

typedef struct
{
  gconstpointer data;
  gint64 count;
  GtKeyOrder order;
} GtKeySource;

/* The most keys that sort_short() takes: its memory then fits a second-level cache. */
#define GT_MAX_SHORT_SORT 49152
#define GT_SHORT_SORT_SCRATCH(count) ((count) *24 + 1024)

/* How many keys collect() tests at once. */
#define GT_COLLECT_BLOCK 32

typedef enum
{
  GT_SEARCH_LEFT,
  GT_SEARCH_RIGHT,
  /* These give 1 or 0, by whether the sorted values hold an equal one. */
  GT_SEARCH_PRESENT,
  GT_SEARCH_ABSENT,
} GtSearch;

typedef struct
{
  gint64 key_size;

  /* Returns whether a value was a NaN or a negative zero, which decode() cannot restore. */
  gboolean (*encode) (gpointer keys, const GtKeySource *source);
  void (*decode) (gpointer keys, gint64 count, GtKeyOrder order);
  /* Gives the zeros and NaNs of a sorted copy of @source their own bits back. */
  void (*restore) (gpointer sorted, const GtKeySource *source);

  GtKeyBounds (*bound) (const GtKeySource *source);
  GtKeySplit (*split) (GtKeyBounds bounds, int max_buckets, gboolean by_value);
  /* Adds to the size of each bucket. */
  void (*count) (gint64 *sizes, const GtKeySource *source, const GtKeySplit *split);
  /* Puts each key at the next of its bucket's @places. Its index comes from @indices, or without
   * those counts up from @first_index. */
  void (*distribute) (GtKeyed to, gint64 *places, const GtKeySource *source, const gint64 *indices,
                      gint64 first_index, const GtKeySplit *split);
  /* Stable and in place. */
  void (*sort_short) (GtKeyed items, gint64 count, gboolean by_value, gpointer scratch);

  /* Reads @source as rows of @width, and sets each of @minima to the minimum of itself and the keys
   * of its column. */
  void (*lower) (gpointer minima, gint64 width, const GtKeySource *source);
  /* Lists the indices of the keys below *@limit. It lists those equal to it too, until the block in
   * which the list reaches @enough. Returns the length of the list. */
  gint64 (*collect) (gint64 *indices, const GtKeySource *source, gint64 first_index,
                     gconstpointer limit, gint64 enough);

  /* Looks up @n_values values of the same order as @sorted. */
  void (*search) (gint64 *results, const GtKeySource *sorted, gconstpointer values, gint64 n_values,
                  GtSearch search);
} GtKeyKernel;

GT_ISA_DECLARE (GtKeyKernel, gt_kernel_keys32);
GT_ISA_DECLARE (GtKeyKernel, gt_kernel_keys64);

/* The dtype in which a real or bool one is ordered: the narrow ones widen to 32 bits. */
static inline GtDType
gt_dtype_for_keys (GtDType dtype)
{
  dtype = gt_dtype_for_compute (dtype);
  return gt_dtype_size (dtype) < 4 ? GT_INT32 : dtype;
}

/* @dtype comes from gt_dtype_for_keys(), here and below. */
static inline const GtKeyKernel *
gt_key_kernel (GtDType dtype)
{
  return gt_dtype_size (dtype) == 4 ? GT_ISA_SELECT (gt_kernel_keys32)
                                    : GT_ISA_SELECT (gt_kernel_keys64);
}

static inline GtKeyOrder
gt_key_order (GtDType dtype, gboolean descending)
{
  gint64 sign = dtype == GT_UINT32 ? G_MININT32 : dtype == GT_UINT64 ? G_MININT64 : 0;

  return (GtKeyOrder){ gt_dtype_category (dtype) == GT_CATEGORY_FLOAT, descending ? ~sign : sign };
}
