/* Runs a routine of the system's LAPACK on each matrix of a batch. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/linalg/lapack-module.h"

/* LAPACK counts its workspace, of up to five times a matrix, in 32 bits. */
#define GT_LAPACK_MAX_ELEMENTS 400000000

/* Column-major matrices of sizes (…@batch, @rows, @columns), not initialised. */
GtTensor *gt_lapack_new_matrices (GtDType dtype, GtInts batch, gint64 rows, gint64 columns,
                                  GError **error);

/* The same, with ones on the diagonals and zeros elsewhere. */
GtTensor *gt_lapack_new_identities (GtDType dtype, GtInts batch, gint64 rows, gint64 columns,
                                    GError **error);

/* The same, holding @matrices, whose own batch broadcasts to @batch. */
GtTensor *gt_lapack_copy_matrices (GtTensor *matrices, GtDType dtype, GtInts batch, GError **error);

/* @arrays are those of the job's routine, with NULL for the rest: such matrices and contiguous
 * vectors, all with the same batch. This sets the job's dtype, rows and columns from the first. A
 * routine that reads one triangle gets zeros in the other. */
gboolean gt_lapack_run (GtLapackJob job, GtTensor *const arrays[GT_LAPACK_MAX_ARRAYS],
                        GError **error);
