/* What the operators on batches of matrices share. The matrices lie in the last two dimensions. */
#pragma once

#include "gtensor/ops/dispatch/formula.h"

static inline GtInts
gt_batch_sizes (const GtTensor *matrices)
{
  return (GtInts){ matrices->sizes, matrices->rank - 2 };
}

static inline gint64
gt_shorter_side (const GtTensor *matrices)
{
  return MIN (gt_size_from_end (matrices, 2), gt_size_from_end (matrices, 1));
}

static inline gboolean
gt_check_matrices (const GtTensor *tensor, GError **error)
{
  return tensor->rank >= 2
         || gt_fail (error, GT_ERROR_SHAPE, _ ("a tensor of sizes %s holds no matrices"),
                     GT_SIZES_TEXT (tensor));
}

static inline gboolean
gt_check_square (const GtTensor *tensor, GError **error)
{
  return gt_check_matrices (tensor, error)
         && (gt_size_from_end (tensor, 2) == gt_size_from_end (tensor, 1)
             || gt_fail (error, GT_ERROR_SHAPE, _ ("the matrices of sizes %s are not square"),
                         GT_SIZES_TEXT (tensor)));
}

/* A vector of @length for each of @matrices, not initialised. */
static inline GtTensor *
gt_new_vectors (GtDType dtype, const GtTensor *matrices, gint64 length, GError **error)
{
  GtShape shape;

  gt_shape_init (&shape, gt_batch_sizes (matrices));
  shape.sizes[shape.rank++] = length;
  return gt_tensor_new (dtype, gt_shape_sizes (&shape), error);
}

/* Rounds a result that is of float32 back to the call's 16-bit floats, if it has those. */
static inline gboolean
gt_round_result (const GtCall *call, GtTensor **result, GError **error)
{
  return *result != NULL
         && (gt_dtype_for_compute (call->operand_dtype) == call->operand_dtype
             || gt_replace (result, gt_cast (*result, call->operand_dtype, error)));
}

/* For formulas. */
#define IDENTITY(n, dtype) DO (eye, n, n, 0, dtype)
#define AS_ROW(vectors) DO (unsqueeze, vectors, -2)
#define AS_COLUMN(vectors) DO (unsqueeze, vectors, -1)
#define AS_MATRICES(numbers) AS_COLUMN (AS_COLUMN (numbers))
#define PRODUCT(a, b) DO (matmul, a, b)
