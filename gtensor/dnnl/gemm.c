/* oneDNN's float32 matrix product, on one thread. */
#include "gtensor/dnnl/backend.h"
#include "gtensor/dnnl/compiling.h"
#include "gtensor/dnnl/openmp.h"

#include <oneapi/dnnl/dnnl.h>

/* Its kernels are tuned per processor, but it pays for packing both operands. These are the least
 * side and the least number of multiplications that repay that. */
#define MIN_SIZE 128
#define MIN_PRODUCTS (1 << 23)

typedef struct
{
  char is_transposed;
  dnnl_dim_t stride;
} Matrix;

/* FALSE for a layout that BLAS cannot describe, or whose byte offsets pass an int. */
static gboolean
describe (const GtTile *tile, gint64 rows, gint64 columns, Matrix *matrix)
{
  const gint64 size = sizeof (float);
  gboolean by_rows = tile->column_stride == size;
  gint64 stride = by_rows ? tile->row_stride : tile->column_stride;

  *matrix = (Matrix){ by_rows ? 'N' : 'T', stride / size };
  return tile->dtype == GT_FLOAT32 && (by_rows || tile->row_stride == size)
         && matrix->stride >= (by_rows ? columns : rows)
         && stride <= G_MAXINT / (by_rows ? rows : columns);
}

static gboolean
multiply (const GtGemm *gemm, Matrix a, Matrix b, Matrix c)
{
  return dnnl_sgemm (a.is_transposed, b.is_transposed, gemm->m, gemm->n, gemm->k, 1,
                     (const float *) gemm->a.data, a.stride, (const float *) gemm->b.data, b.stride,
                     0, (float *) gemm->c.data, c.stride)
         == dnnl_success;
}

/* The first product generates them, so a corner is computed alone, under the lock. */
static gboolean
compile_kernels (const GtGemm *gemm, Matrix a, Matrix b, Matrix c)
{
  static _Atomic gboolean are_compiled;

  if (!are_compiled && gt_dnnl_begin_compiling (NULL))
    {
      GtGemm corner = *gemm;

      corner.m = corner.n = corner.k = MIN_SIZE;
      are_compiled = multiply (&corner, a, b, c);
      gt_dnnl_end_compiling ();
    }
  return are_compiled;
}

gboolean
gt_dnnl_try_gemm (const GtGemm *gemm)
{
  Matrix a, b, c;

  if (gemm->m < MIN_SIZE || gemm->n < MIN_SIZE || gemm->k < MIN_SIZE || gemm->accumulates
      || (double) gemm->m * (double) gemm->n * (double) gemm->k < MIN_PRODUCTS
      || !describe (&gemm->a, gemm->m, gemm->k, &a) || !describe (&gemm->b, gemm->k, gemm->n, &b)
      || !describe (&gemm->c, gemm->m, gemm->n, &c))
    return FALSE;

  g_auto (GtOpenmpScope) scope = gt_openmp_scope_enter (1);
  return compile_kernels (gemm, a, b, c) && multiply (gemm, a, b, c);
}
