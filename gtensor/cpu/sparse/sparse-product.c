#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/sparse/entries.h"
#include "gtensor/cpu/sparse/sparse-kernel.h"
#include "gtensor/cpu/sparse/sparse.h"

/* Columns of the result that cost about as much as one element of simple work. */
#define COLUMNS_PER_STEP 8
/* The most terms that are added in single precision. */
#define MAX_SINGLE_TERMS 1024

typedef struct
{
  GtCsrProduct product;
  GtDType dtype;
  gint64 n_rows;
  gint64 n_batches;
  /* A row of the result for each thread, in double precision, if rows can be too long. */
  double *totals;
  _Atomic gboolean has_failed;
} Job;

/* Threads split the work by steps: one for each entry, and one more for each row. Even with invalid
 * row pointers, this binary search is monotonic in @step, so every row goes to exactly one
 * thread. */
static gint64
first_row_from (const Job *job, guint64 step)
{
  gint64 low = 0;
  gint64 high = job->n_rows;

  if (step == job->product.nnz + job->n_rows)
    return high;
  while (low < high)
    {
      gint64 middle = low + (high - low) / 2;

      if ((guint64) job->product.row_pointers[middle] + middle < step)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

/* Multiplies a row of single precision in pieces, and adds their results in @totals. */
static gboolean
multiply_long_row (const GtCsrProduct *product, GtDType dtype, gint64 row, double *totals)
{
  gint64 n_floats = product->width * gt_dtype_size (dtype) / (gint64) sizeof (float);
  float *result = (float *) product->result + row * n_floats;
  gint64 begin = product->row_pointers[row];
  gint64 end = product->row_pointers[row + 1];
  GtCsrProduct piece = *product;
  gint64 bounds[2];

  if (begin < 0 || begin > end || (guint64) end > product->nnz)
    return FALSE;

  piece.row_pointers = bounds;
  piece.result = result;
  memset (totals, 0, n_floats * sizeof *totals);
  for (bounds[0] = begin; bounds[0] < end; bounds[0] = bounds[1])
    {
      bounds[1] = MIN (bounds[0] + MAX_SINGLE_TERMS, end);
      if (GT_ISA_SELECT (gt_kernel_sparse)->multiply[dtype](&piece, 0, 1) != 1)
        return FALSE;
      for (gint64 i = 0; i < n_floats; i++)
        totals[i] += result[i];
    }
  for (gint64 i = 0; i < n_floats; i++)
    result[i] = (float) totals[i];
  return TRUE;
}

static gboolean
multiply_rows (const Job *job, const GtCsrProduct *product, gint64 row, gint64 end, int thread)
{
  gint64 n_floats = product->width * gt_dtype_size (job->dtype) / (gint64) sizeof (float);

  while ((row = GT_ISA_SELECT (gt_kernel_sparse)->multiply[job->dtype](product, row, end)) < end)
    if (job->totals == NULL
        || !multiply_long_row (product, job->dtype, row++, job->totals + thread * n_floats))
      return FALSE;
  return TRUE;
}

static void
run_steps (gint64 begin, gint64 end, int thread, gpointer data)
{
  Job *job = data;
  GtCsrProduct product = job->product;
  gint64 first_row = first_row_from (job, begin);
  gint64 end_row = first_row_from (job, end);
  gint64 line_bytes = product.width * gt_dtype_size (job->dtype);

  for (gint64 batch = 0; batch < job->n_batches; batch++)
    {
      product.dense = (const char *) job->product.dense + batch * product.depth * line_bytes;
      product.result = (char *) job->product.result + batch * job->n_rows * line_bytes;
      if (!multiply_rows (job, &product, first_row, end_row, thread))
        job->has_failed = TRUE;
    }
}

/* @dense and @result are contiguous, of a dtype that kernels compute in, and @result not empty. */
static gboolean
multiply_csr (GtTensor *result, const GtTensor *matrix, const GtTensor *dense, GError **error)
{
  GtTensor *const *parts = matrix->parts;
  g_autoptr (GtTensor) pointers =
      gt_cpu_contiguous (parts[GT_SPARSE_ROW_POINTERS], GT_INT64, error);
  g_autoptr (GtTensor) columns =
      pointers != NULL ? gt_cpu_contiguous (parts[GT_SPARSE_INDICES], GT_INT64, error) : NULL;
  g_autoptr (GtTensor) values =
      columns != NULL ? gt_cpu_contiguous (parts[GT_SPARSE_VALUES], dense->dtype, error) : NULL;
  if (values == NULL)
    return FALSE;

  const gint64 *row_pointers = gt_tensor_data (pointers);
  gint64 n_rows = matrix->sizes[0];
  gint64 width = dense->sizes[dense->rank - 1];
  Job job = {
    .product = { .row_pointers = row_pointers,
                 .columns = gt_tensor_data (columns),
                 .values = gt_tensor_data (values),
                 .dense = gt_tensor_data (dense),
                 .result = gt_tensor_data (result),
                 .nnz = values->numel,
                 .depth = matrix->sizes[1],
                 .width = width,
                 .max_row_entries = G_MAXUINT64 },
    .dtype = dense->dtype,
    .n_rows = n_rows,
    .n_batches = result->numel / (n_rows * width),
    .has_failed = row_pointers[0] != 0 || row_pointers[n_rows] != values->numel,
  };
  gint64 n_steps = values->numel + n_rows;
  gint64 step_cost = job.n_batches * gt_ceil_div (width, COLUMNS_PER_STEP);
  int n_threads = gt_threads_for (n_steps, gt_ceil_div (GT_GRAIN, step_cost));
  gt_autofree double *totals = NULL;

  if (gt_dtype_real_part (job.dtype) == GT_FLOAT32 && values->numel > MAX_SINGLE_TERMS)
    {
      job.product.max_row_entries = MAX_SINGLE_TERMS;
      job.totals = totals = gt_alloc_n (n_threads, 2 * width * gt_dtype_size (job.dtype), error);
      if (totals == NULL)
        return FALSE;
    }
  if (!job.has_failed)
    gt_parallel_for (n_steps, n_threads, run_steps, &job);
  if (!job.has_failed)
    return TRUE;
  /* The kernel does not report which index was invalid, so they are checked again for the
   * message. */
  return gt_sparse_read_keys (matrix, NULL, error)
         && gt_fail (error, GT_ERROR_INDEX, _ ("the indices changed while they were being read"));
}

/* Fills @pointers for a COO matrix. FALSE unless its rows are in range and in order. */
static gboolean
compress_rows (const GtTensor *matrix, gint64 *pointers)
{
  const GtTensor *indices = matrix->parts[GT_SPARSE_INDICES];
  const gint64 *rows = gt_tensor_data (indices);
  gint64 nnz = gt_sparse_nnz (matrix);
  gint64 step = indices->strides[1];
  gint64 entry = 0;

  pointers[0] = 0;
  for (gint64 row = 0; row < matrix->sizes[0]; row++)
    {
      while (entry < nnz && rows[entry * step] == row)
        entry++;
      pointers[row + 1] = entry;
    }
  return entry == nnz;
}

/* A CSR tensor on the columns and values of a COO one with entries. */
static GtTensor *
share_as_csr (const GtTensor *matrix, GtTensor *pointers, GError **error)
{
  const GtTensor *indices = matrix->parts[GT_SPARSE_INDICES];
  GtGeometry second_row = { .rank = 1,
                            .offset = indices->offset + indices->strides[0],
                            .sizes = { indices->sizes[1] },
                            .strides = { indices->strides[1] } };
  g_autoptr (GtTensor) columns = gt_tensor_new_view (indices, &second_row, error);

  if (columns == NULL)
    return NULL;
  return gt_tensor_new_sparse (GT_TENSOR_CSR, gt_tensor_sizes (matrix),
                               (GtTensor *[]){ matrix->parts[GT_SPARSE_VALUES], columns, pointers },
                               error);
}

static GtTensor *
as_csr (GtTensor *matrix, gboolean transposes, GtDType dtype, GError **error)
{
  gboolean keeps_values = !transposes && matrix->dtype == dtype;

  if (keeps_values && matrix->kind == GT_TENSOR_CSR)
    return gt_ref (matrix);
  if (keeps_values && gt_sparse_dim (matrix) == 2 && gt_sparse_nnz (matrix) > 0)
    {
      g_autoptr (GtTensor) pointers =
          gt_tensor_new (GT_INT64, GT_INTS (matrix->sizes[0] + 1), error);

      if (pointers == NULL)
        return NULL;
      if (compress_rows (matrix, gt_tensor_data (pointers)))
        return share_as_csr (matrix, pointers, error);
    }

  g_auto (GtEntries) entries = { 0 };
  if (!gt_entries_read (&entries, matrix, 2, error) || !gt_entries_cast (&entries, dtype, error))
    return NULL;
  if (transposes)
    gt_entries_transpose (&entries, 0, 1);
  return gt_entries_to_sparse (&entries, GT_TENSOR_CSR, error);
}

GtTensor *
gt_sparse_multiply (GtTensor *matrix, gboolean transposes, GtTensor *dense, GtDType dtype,
                    GError **error)
{
  GtDType compute = gt_dtype_for_compute (dtype);
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (dense));
  shape.sizes[shape.rank - 2] = matrix->sizes[transposes ? 1 : 0];
  g_autoptr (GtTensor) result = gt_tensor_new (compute, gt_shape_sizes (&shape), error);
  if (result == NULL)
    return NULL;

  if (result->numel > 0)
    {
      g_autoptr (GtTensor) csr = as_csr (matrix, transposes, dtype, error);
      g_autoptr (GtTensor) lines = csr != NULL ? gt_cpu_contiguous (dense, compute, error) : NULL;

      if (lines == NULL || !multiply_csr (result, csr, lines, error))
        return NULL;
    }
  return gt_cpu_contiguous (result, dtype, error);
}
