/* Reads the start of a block of a panel that GtNbitLayout describes. */
#pragma once

#include "gtensor/cpu/product/kernels/panel.h"
#include "gtensor/cpu/product/nbit.h"

/* Bandwidth-bound kernels read so far ahead. */
#define PREFETCH_BYTES 2048

INLINE Vector
load_block_scale (const GtNbitLayout *layout, const char *block, gint64 v)
{
  return layout->scale_size == 2 ? load_float16 (block + 2 * v * LANES)
                                 : ((const Vector *) block)[v];
}

INLINE Vector
load_block_zero_point (const GtNbitLayout *layout, const char *block, gint64 v)
{
  const char *zero_points = block + layout->scale_size * (gint64) PANEL;

  if (layout->zero_point_size == 0)
    return splat (layout->zero_point);
  return layout->zero_point_size == 1
             ? __builtin_convertvector(load_bytes (zero_points + v * LANES), Vector)
             : ((const Vector *) zero_points)[v];
}

/* Two vectors for each word. */
INLINE const Ints *
get_block_words (const GtNbitLayout *layout, const char *block)
{
  return (const Ints *) (block + (layout->scale_size + layout->zero_point_size) * (gint64) PANEL);
}

INLINE void
prefetch_words (const Ints *words)
{
  for (int line = 0; line < 2 * VECTOR_BYTES; line += 64)
    __builtin_prefetch ((const char *) words + PREFETCH_BYTES + line);
}
