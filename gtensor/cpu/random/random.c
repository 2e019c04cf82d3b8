#include "gtensor/cpu/random/random.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/tile.h"

#include <float.h>

#define CHUNK_BYTES (GT_RANDOM_CHUNK * 8)
#define CHUNK_BLOCKS (CHUNK_BYTES / GT_RANDOM_BLOCK_BYTES)
#define CHUNKS_PER_THREAD 8

typedef union
{
  _Alignas(GT_ALIGNMENT) guint32 words[4 * (CHUNK_BLOCKS + GT_RANDOM_BATCH_BLOCKS)];
  guint64 longs[2 * CHUNK_BLOCKS];
} Chunk;

typedef struct Fill Fill;

/* Turns @bits, which were generated from @state, into @count values. */
typedef void (*Transform) (const Fill *fill, gpointer values, const Chunk *bits,
                           GtRandomState state, gint64 count);

struct Fill
{
  Transform transform;
  GtRandomState state;
  gint64 low;
  guint64 span;
  /* A complex number counts as its two parts. */
  char *data;
  GtDType dtype;
  gint64 count;
  double variance;
};

static GtDType
drawn_dtype (GtDType dtype)
{
  return gt_dtype_category (dtype) < GT_CATEGORY_FLOAT ? GT_INT64 : gt_dtype_for_compute (dtype);
}

guint64
gt_random_count_blocks (GtDType dtype, gint64 count)
{
  return gt_ceil_div (count, GT_RANDOM_BLOCK_BYTES / gt_dtype_size (drawn_dtype (dtype)));
}

static void
to_uniform (const Fill *fill, gpointer values, const Chunk *bits, GtRandomState state, gint64 count)
{
  static const int significant_bits[] = {
    [GT_FLOAT16] = 11, [GT_BFLOAT16] = 8, [GT_FLOAT32] = FLT_MANT_DIG
  };
  const GtRandomKernel *kernel = GT_ISA_SELECT (gt_kernel_random);

  if (fill->dtype == GT_FLOAT64)
    kernel->uniform_double (values, bits->words, count);
  else
    kernel->uniform_float (values, bits->words, count, significant_bits[fill->dtype]);
}

static void
to_normal (const Fill *fill, gpointer values, const Chunk *bits, GtRandomState state, gint64 count)
{
  GT_ISA_SELECT (gt_kernel_random)
      ->normal[drawn_dtype (fill->dtype)](values, bits->words, gt_ceil_div (count, 2),
                                          fill->variance);
}

/* New bits for a rejected value at @index, from counters that the main stream never reaches. */
static G_GNUC_NO_INLINE guint64
draw_again (GtRandomState state, gint64 index, guint64 attempt)
{
  Chunk bits;

  state.position += index / 2;
  GT_ISA_SELECT (gt_kernel_random)->generate (bits.words, state, attempt, 1);
  return bits.longs[index % 2];
}

/* Lemire's method: the high half of bits × span. Rejecting the low halves under 2^64 mod span makes
 * every result equally likely. */
static inline guint64
draw_below (guint64 span, const Chunk *bits, GtRandomState state, gint64 index)
{
  __uint128_t product = (__uint128_t) bits->longs[index] * span;

  if (G_UNLIKELY ((guint64) product < span))
    for (guint64 attempt = 1; (guint64) product < -span % span; attempt++)
      product = (__uint128_t) draw_again (state, index, attempt) * span;
  return (guint64) (product >> 64);
}

static void
to_integers (const Fill *fill, gpointer values, const Chunk *bits, GtRandomState state,
             gint64 count)
{
  guint64 low = fill->low;
  guint64 span = fill->span;

  for (gint64 i = 0; i < count; i++)
    ((guint64 *) values)[i] = low + draw_below (span, bits, state, i);
}

static void
fill_chunks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Fill *fill = data;
  GtDType drawn = drawn_dtype (fill->dtype);
  gint64 chunk_items = CHUNK_BYTES / gt_dtype_size (drawn);
  Chunk bits;
  Chunk staged;

  for (gint64 chunk = begin; chunk < end; chunk++)
    {
      GtRandomState state = { fill->state.seed, fill->state.position + chunk * CHUNK_BLOCKS };
      gint64 count = MIN (chunk_items, fill->count - chunk * chunk_items);
      char *target = fill->data + chunk * chunk_items * gt_dtype_size (fill->dtype);
      /* Normal values come in pairs. */
      gboolean is_direct = drawn == fill->dtype && count % 2 == 0;

      GT_ISA_SELECT (gt_kernel_random)
          ->generate (bits.words, state, 0, (gint64) gt_random_count_blocks (drawn, count));
      fill->transform (fill, is_direct ? target : (char *) &staged, &bits, state, count);
      if (!is_direct)
        gt_convert (target, fill->dtype, &staged, drawn, count);
    }
}

static void
fill_tensor (GtTensor *tensor, Fill fill)
{
  gint64 n_chunks =
      gt_ceil_div ((gint64) gt_random_count_blocks (tensor->dtype, tensor->numel), CHUNK_BLOCKS);
  int n_parts = gt_dtype_category (tensor->dtype) == GT_CATEGORY_COMPLEX ? 2 : 1;

  fill.data = gt_tensor_data (tensor);
  fill.dtype = gt_dtype_real_part (tensor->dtype);
  fill.count = tensor->numel * n_parts;
  fill.variance = 1.0 / n_parts;
  gt_parallel_for (n_chunks, gt_threads_for (n_chunks, CHUNKS_PER_THREAD), fill_chunks, &fill);
}

void
gt_random_fill_uniform (GtTensor *tensor, GtRandomState state)
{
  fill_tensor (tensor, (Fill){ .transform = to_uniform, .state = state });
}

void
gt_random_fill_normal (GtTensor *tensor, GtRandomState state)
{
  fill_tensor (tensor, (Fill){ .transform = to_normal, .state = state });
}

void
gt_random_fill_integers (GtTensor *tensor, GtRandomState state, gint64 low, gint64 high)
{
  fill_tensor (tensor, (Fill){ .transform = to_integers,
                               .state = state,
                               .low = low,
                               .span = (guint64) high - (guint64) low });
}

/* The inside-out Fisher–Yates shuffle. A chunk's swap targets are drawn and prefetched first, so
 * that their cache misses overlap. */
void
gt_random_fill_permutation (GtTensor *tensor, GtRandomState state)
{
  gint64 *values = gt_tensor_data (tensor);
  Chunk bits;

  for (gint64 first = 0; first < tensor->numel; first += GT_RANDOM_CHUNK)
    {
      gint64 count = MIN (GT_RANDOM_CHUNK, tensor->numel - first);

      GT_ISA_SELECT (gt_kernel_random)->generate (bits.words, state, 0, gt_ceil_div (count, 2));
      for (gint64 i = 0; i < count; i++)
        {
          bits.longs[i] = draw_below (first + i + 1, &bits, state, i);
          values[first + i] = first + i;
          __builtin_prefetch (values + bits.longs[i], 1, 1);
        }
      for (gint64 i = 0; i < count; i++)
        {
          values[first + i] = values[bits.longs[i]];
          values[bits.longs[i]] = first + i;
        }
      state.position += CHUNK_BLOCKS;
    }
}

void
gt_random_read_uniform (double *values, GtRandomState state, gint64 first, gint64 count)
{
  const GtRandomKernel *kernel = GT_ISA_SELECT (gt_kernel_random);
  gint64 skipped = first % 2;
  Chunk bits;

  state.position += first / 2;
  kernel->generate (bits.words, state, 0, gt_ceil_div (skipped + count, 2));
  kernel->uniform_double (values, bits.words + 2 * skipped, count);
}
