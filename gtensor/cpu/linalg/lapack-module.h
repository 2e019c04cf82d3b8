/* What the library asks of the module that links LAPACK. Matrices are column-major, dense and not
 * empty. */
#pragma once

#include "gtensor/base/dtype.h"

#define GT_LAPACK_MAX_ARRAYS 4

/* Each with the arrays that it takes. All but the triangular solve overwrite the first, A, of rows
 * × columns. */
typedef enum
{
  /* A becomes its factors; the pivots, of int32 and counted from 1. */
  GT_LAPACK_LU,
  /* A; B, of rows × count, becomes the solution. */
  GT_LAPACK_SOLVE,
  GT_LAPACK_SOLVE_TRIANGULAR,
  /* One triangle of A becomes the factor. */
  GT_LAPACK_CHOLESKY,
  /* The upper triangle of A becomes R; Q, of rows × count. */
  GT_LAPACK_QR,
  /* A becomes the vectors, if they are wanted; the real values. */
  GT_LAPACK_EIGH,
  /* A; the complex values; perhaps the complex vectors. */
  GT_LAPACK_EIG,
  /* A; the real values; perhaps U and Vᴴ, which are square if count is the larger side of A. */
  GT_LAPACK_SVD,
} GtLapackRoutine;

typedef struct
{
  GtLapackRoutine routine;
  /* Float32, float64, or their complex dtypes. */
  GtDType dtype;
  int rows, columns, count;
  gboolean is_upper, wants_vectors;
  /* Set by the module's plan(): the lengths that LAPACK asks for, and the bytes of them all. */
  int n_work, n_real_work, n_int_work;
  gsize scratch_bytes;
} GtLapackJob;

typedef struct
{
  void (*plan) (GtLapackJob *job);
  /* Returns LAPACK's “info”, which is 0 if it worked. */
  int (*run) (const GtLapackJob *job, char *const *arrays, gpointer scratch);
  /* OpenBLAS's, for the whole process. NULL with another LAPACK. */
  int (*get_num_threads) (void);
  void (*set_num_threads) (int n_threads);
} GtLapackModule;
