/* Batches of matrix products, on all threads. */
#pragma once

#include "gtensor/cpu/iterator.h"
#include "gtensor/cpu/product/gemm.h"

typedef struct
{
  GtGemm first;
  /* Walks c, a and b from one product to the next. */
  GtIter batch;
  /* May be NULL. Another library gets the first try at each thread's part; FALSE declines it. */
  gboolean (*try_gemm) (const GtGemm *gemm);
} GtMatmul;

/* The matrix in the last two dimensions of a strided tensor, at index 0 of the others. */
GtTile gt_matmul_tile (const GtTensor *tensor);

/* The last two dimensions of the tensors are as GtGemm asks. The others broadcast to those of @c,
 * which is not empty. Products that share one b become one taller product where they can. */
void gt_matmul_init (GtMatmul *matmul, GtTensor *c, GtTensor *a, GtTensor *b);

gboolean gt_matmul_run (const GtMatmul *matmul, GError **error);
