/* The compiler vectorises the loops over a chunk of channels, where their count is constant. */
#include "gtensor/cpu/integer/pool.h"

#include "gtensor/cpu/simd/vector.h"

#include <math.h>

#define CHUNK 32

#define EACH_TAP(patch, first)                                                                     \
  for (gint64 z = 0; z < (patch)->counts[0]; z++)                                                  \
    for (gint64 y = 0; y < (patch)->counts[1]; y++)                                                \
      for (gint64 x = 0, tap = (first) + z * (patch)->steps[0] + y * (patch)->steps[1];            \
           x < (patch)->counts[2]; x++, tap += (patch)->steps[2])

INLINE void
max_chunk (const GtBytePatch *patch, gint64 first, gint64 count)
{
  guint8 highest[CHUNK] = { 0 }, flip = (guint8) patch->from.flip;
  guint8 *output = patch->output + first;

  EACH_TAP (patch, first)
  {
#pragma omp simd
    for (gint64 i = 0; i < count; i++)
      highest[i] = MAX (highest[i], (guint8) (patch->input[tap + i] ^ flip));
  }
  for (gint64 i = 0; i < count; i++)
    output[i] = highest[i] ^ flip;
}

/* The sums have 64 bits, since a global pool may add any number of pixels. */
INLINE void
mean_chunk (const GtBytePatch *patch, gint64 first, gint64 count)
{
  gint64 n_taps = patch->counts[0] * patch->counts[1] * patch->counts[2], sums[CHUNK] = { 0 };
  float factor = patch->from.scale / (patch->to.scale * patch->divisor);
  GtByteScale to = patch->to;
  float lowest = (float) -to.zero_point, highest = lowest + G_MAXUINT8;

  EACH_TAP (patch, first)
  {
#pragma omp simd
    for (gint64 i = 0; i < count; i++)
      sums[i] += patch->input[tap + i] ^ patch->from.flip;
  }
  for (gint64 i = 0; i < count; i++)
    {
      float steps = (float) (sums[i] - n_taps * patch->from.zero_point) * factor;
      float raised = MAX (steps, lowest);

      patch->output[first + i] = ((gint32) rintf (MIN (raised, highest)) + to.zero_point) ^ to.flip;
    }
}

static void
max (const GtBytePatch *patch)
{
  gint64 first = 0;

  for (; first + CHUNK <= patch->channels; first += CHUNK)
    max_chunk (patch, first, CHUNK);
  if (first < patch->channels)
    max_chunk (patch, first, patch->channels - first);
}

static void
mean (const GtBytePatch *patch)
{
  gint64 first = 0;

  for (; first + CHUNK <= patch->channels; first += CHUNK)
    mean_chunk (patch, first, CHUNK);
  if (first < patch->channels)
    mean_chunk (patch, first, patch->channels - first);
}

const GtBytePoolKernel GT_ISA_NAME (gt_kernel_byte_pool) = { max, mean };
