/* The inner loops of the matrix product, with the register blocking of strip.h. Each sum runs over
 * a few hundred terms at most before it is added to c, so rounding errors grow far more slowly than
 * in one long sum. Integers wrap. */
#include "gtensor/cpu/product/gemm-kernel.h"
#include "gtensor/cpu/product/kernels/strip.h"

#include <string.h>

#define PANEL_VECTORS 2
#define PANEL_BYTES (PANEL_VECTORS * VECTOR_BYTES)
/* Rows of a that share each load of b in a dot product. */
#define DOT_ROWS 4

#define NAME(name) G_PASTE (name##_, T)
#define AT(Type, tile, column, row)                                                                \
  ((Type *) ((tile).data + (column) * (tile).column_stride + (row) * (tile).row_stride))

/* Reads along the rows, which is the order of memory. */
INLINE void
pack (char *to, const GtTile *from, gint64 n_panels, gint64 rows, gint64 width)
{
  GtTile source = *from;

  for (gint64 row = 0; row < rows; row++)
    for (gint64 panel = 0; panel < n_panels; panel++)
      memcpy (to + (panel * rows + row) * width,
              source.data + row * source.row_stride + panel * width, width);
}

static void
pack_panels (char *to, const GtTile *from, gint64 n_panels, gint64 rows)
{
  pack (to, from, n_panels, rows, PANEL_BYTES);
}

#define T guint32
#include "gtensor/cpu/product/kernels/gemm-loops.h"
#undef T
#define T guint64
#include "gtensor/cpu/product/kernels/gemm-loops.h"
#undef T
#define HAS_COMPLEX
#define T float
#include "gtensor/cpu/product/kernels/gemm-loops.h"
#undef T
#define T double
#include "gtensor/cpu/product/kernels/gemm-loops.h"
#undef T

#define REAL_LOOPS(T)                                                                              \
  {                                                                                                \
    scalar_##T, dots_##T, narrow_##T, strip_##T, pack_strips_##T                                   \
  }
#define COMPLEX_LOOPS(T)                                                                           \
  {                                                                                                \
    complex_scalar_##T, complex_dots_##T, .rotate = rotate_##T                                     \
  }

const GtGemmKernel GT_ISA_NAME (gt_kernel_gemm) = {
  .strip_rows = STRIP_ROWS,
  .panel_bytes = PANEL_BYTES,
  .pack_panels = pack_panels,
  .loops = {
    [GT_INT32] = REAL_LOOPS (guint32),
    [GT_UINT32] = REAL_LOOPS (guint32),
    [GT_INT64] = REAL_LOOPS (guint64),
    [GT_UINT64] = REAL_LOOPS (guint64),
    [GT_FLOAT32] = REAL_LOOPS (float),
    [GT_FLOAT64] = REAL_LOOPS (double),
    [GT_COMPLEX64] = COMPLEX_LOOPS (float),
    [GT_COMPLEX128] = COMPLEX_LOOPS (double),
  },
};
