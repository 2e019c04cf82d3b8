/* The eight tile registers of AMX. Each holds up to 16 rows of up to a vector. */
#pragma once

#include "gtensor/cpu/simd/vector.h"

#include <string.h>

#define TILE_ROWS 16

/* As the processor reads it. */
typedef struct
{
  _Alignas(VECTOR_BYTES) guint8 palette;
  guint8 reserved[15];
  guint16 row_bytes[16];
  guint8 n_rows[16];
} TileShapes;

/* GCC's intrinsics do not say what memory these read. */
#define load_tile(tile, data, stride)                                                              \
  __asm__ volatile("tileloadd (%0,%1,1), %%tmm" G_STRINGIFY (tile)::"r"(data),                     \
                   "r"((gint64) (stride))                                                          \
                   : "memory")
#define store_tile(tile, to, stride)                                                               \
  __asm__ volatile("tilestored %%tmm" G_STRINGIFY (tile) ", (%0,%1,1)" ::"r"(to),                  \
                   "r"((gint64) (stride))                                                          \
                   : "memory")
#define clear_tile(tile) __asm__ volatile("tilezero %%tmm" G_STRINGIFY (tile)::)

/* @sums += @rows × @weights, whose terms are as add_bfloat16_dots() takes them. */
#define add_tile_product(sums, rows, weights)                                                      \
  __asm__ volatile("tdpbf16ps %%tmm" G_STRINGIFY (weights) ", %%tmm" G_STRINGIFY (                 \
      rows) ", %%tmm" G_STRINGIFY (sums)::)

/* Setting them takes as long as a small product, so the thread keeps them. Other libraries may
 * change them between calls. */
INLINE void
shape_tiles (const TileShapes *shapes)
{
  TileShapes current;

  __asm__ volatile("sttilecfg %0" : "=m"(current));
  if (memcmp (&current, shapes, sizeof current) != 0)
    __asm__ volatile("ldtilecfg %0" ::"m"(*shapes));
}
