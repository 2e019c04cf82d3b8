#include "gtensor/cpu/linalg/lapack.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/headroom.h"
#include "gtensor/base/modules.h"
#include "gtensor/base/monitor.h"
#include "gtensor/base/thread-pool.h"
#include "gtensor/cpu/copy.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>

/* OpenBLAS maps a buffer for each of its threads and callers, and hangs or exits if it cannot. */
#define OPENBLAS_BUFFER_BYTES ((gsize) 136 << 20)
/* Its idle threads spin for up to this long, unless it was our module that loaded it. */
#define OPENBLAS_SPIN_US 150000
/* It has a fixed number of buffers. */
#define MAX_CALLERS 32
/* In multiplications for a matrix. Below the first, OpenBLAS's own threads cost more than they
 * give. Below the second, callers of its triangular factorisations mostly wait for its allocator's
 * lock. */
#define MIN_THREADED_WORK (100 * 100 * 100)
#define MIN_UNCONTENDED_WORK (24 * 24 * 24)
/* Not one of LAPACK's own. */
#define INFO_NOT_FINITE G_MAXINT

/* Guards what follows, and the first failure of a batch. */
static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

/* OpenBLAS's thread count is the whole process's, so the last of our calls restores it. */
static int host_threads;
/* It keeps its buffers, so only more callers than ever before need new ones. */
static _Atomic int n_callers_now, most_callers;

typedef struct
{
  const GtLapackModule *module;
  GtLapackJob job;
  gint64 count;
  /* Where each array starts, or NULL, and its bytes for one matrix. */
  char *arrays[GT_LAPACK_MAX_ARRAYS];
  gint64 steps[GT_LAPACK_MAX_ARRAYS];
  char *scratch;
  /* The first matrix that failed, or the count. */
  gint64 failed;
  int info;
} Batch;

/* OpenBLAS 0.3.21's products with a row of a matrix read on for one more column. That is a crash
 * where the matrix ends with its page, so matrices and the workspace have a margin. */
static gint64
count_overread (gint64 rows)
{
  return rows + 8;
}

GtTensor *
gt_lapack_new_matrices (GtDType dtype, GtInts batch, gint64 rows, gint64 columns, GError **error)
{
  int rank = (int) batch.length + 2;
  GtShape shape;

  if (!gt_rank_check (rank, error))
    return NULL;
  if ((double) rows * (double) columns > GT_LAPACK_MAX_ELEMENTS)
    return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED,
                         _ ("a matrix of sizes %s has more than %d elements"),
                         GT_TEXT (GT_INTS (rows, columns)), GT_LAPACK_MAX_ELEMENTS);
  gt_shape_init (&shape, batch);
  shape.sizes[shape.rank++] = rows;
  shape.sizes[shape.rank++] = columns;

  if (!gt_sizes_check (gt_shape_sizes (&shape), error))
    return NULL;

  gint64 numel = gt_ints_product (gt_shape_sizes (&shape));
  gint64 margin = numel > 0 ? count_overread (rows) : 0, size = gt_dtype_size (dtype);
  g_autoptr (GtTensor) matrices = gt_tensor_new (dtype, GT_INTS (numel + margin), error);
  GtGeometry view = { .rank = rank };
  if (matrices == NULL)
    return NULL;

  memset ((char *) gt_tensor_data (matrices) + numel * size, 0, margin * size);
  memcpy (view.sizes, shape.sizes, rank * sizeof *view.sizes);
  gt_default_strides (gt_shape_sizes (&shape), view.strides);
  view.strides[rank - 2] = 1;
  view.strides[rank - 1] = MAX (rows, 1);
  return gt_tensor_set_geometry (matrices, &view, error) ? g_steal_pointer (&matrices) : NULL;
}

GtTensor *
gt_lapack_new_identities (GtDType dtype, GtInts batch, gint64 rows, gint64 columns, GError **error)
{
  GtTensor *matrices = gt_lapack_new_matrices (dtype, batch, rows, columns, error);
  if (matrices == NULL || matrices->numel == 0)
    return matrices;

  gint64 size = gt_dtype_size (dtype);
  gboolean is_single = gt_dtype_real_part (dtype) == GT_FLOAT32;
  char *data = memset (gt_tensor_data (matrices), 0, gt_tensor_n_bytes (matrices));
  for (gint64 first = 0; first < matrices->numel; first += rows * columns)
    for (gint64 i = 0; i < MIN (rows, columns); i++)
      if (is_single)
        *(float *) (data + (first + i * (rows + 1)) * size) = 1;
      else
        *(double *) (data + (first + i * (rows + 1)) * size) = 1;
  return matrices;
}

GtTensor *
gt_lapack_copy_matrices (GtTensor *matrices, GtDType dtype, GtInts batch, GError **error)
{
  GtTensor *copy = gt_lapack_new_matrices (dtype, batch, gt_size_from_end (matrices, 2),
                                           gt_size_from_end (matrices, 1), error);

  if (copy != NULL)
    gt_cpu_copy (copy, matrices);
  return copy;
}

static gboolean
check_buffers (int n_threads, GError **error)
{
  /* Mapped whole, a large machine's buffers could be more than its memory, though they stay
   * untouched. A thread's address space is half a buffer's. */
  return gt_check_headroom_to_map (MIN (n_threads, 2) * OPENBLAS_BUFFER_BYTES, error)
         && (n_threads <= 2 || gt_has_address_space_for_threads (2 * n_threads)
             || gt_fail (error, GT_ERROR_NO_MEMORY, _ ("cannot allocate %zu bytes"),
                         n_threads * OPENBLAS_BUFFER_BYTES));
}

static const GtLapackModule *
load_module (GError **error)
{
  static const GtLapackModule *_Atomic loaded;
  const GtLapackModule *module = loaded;

  /* OpenBLAS starts a thread for every core as it loads. */
  if (module == NULL && check_buffers ((int) g_get_num_processors () + 1, error)
      && (module = gt_load_module ("lapack", "liblapack", error)) != NULL)
    loaded = module;
  return module;
}

static gboolean
has_memory_limit (void)
{
  struct rlimit space, data;

  return getrlimit (RLIMIT_AS, &space) != 0 || space.rlim_cur != RLIM_INFINITY
         || getrlimit (RLIMIT_DATA, &data) != 0 || data.rlim_cur != RLIM_INFINITY;
}

/* Readies OpenBLAS for @n_callers more, with at most @n_threads each. */
static gboolean
enter_openblas (const GtLapackModule *module, int n_callers, int n_threads, GError **error)
{
  /* Not every call takes a buffer, so under a limit each one checks. */
  if ((n_callers_now + n_callers > most_callers || has_memory_limit ())
      && !check_buffers (n_callers, error))
    return FALSE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  int current = module->get_num_threads ();

  if (n_callers_now == 0)
    host_threads = current;
  n_callers_now += n_callers;
  most_callers = MAX (most_callers, n_callers_now);
  if (n_threads < current)
    module->set_num_threads (n_threads);
  return TRUE;
}

static void
leave_openblas (const GtLapackModule *module, int n_callers)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  n_callers_now -= n_callers;
  if (n_callers_now == 0 && module->get_num_threads () != host_threads)
    module->set_num_threads (host_threads);
}

static void
clear_other_triangle (const GtLapackJob *job, char *matrix)
{
  gsize size = gt_dtype_size (job->dtype), n = job->rows;

  for (gsize j = 0; j < n; j++)
    if (job->is_upper)
      memset (matrix + (j * n + j + 1) * size, 0, (n - j - 1) * size);
    else
      memset (matrix + j * n * size, 0, j * size);
}

static gboolean
is_finite (const GtLapackJob *job, gconstpointer matrix)
{
  GtDType part = gt_dtype_real_part (job->dtype);
  gint64 count = (gint64) job->rows * job->columns * (part == job->dtype ? 1 : 2);
  int has_other = 0;

  for (gint64 i = 0; part == GT_FLOAT32 && i < count; i++)
    has_other |= !(fabsf (((const float *) matrix)[i]) <= FLT_MAX);
  for (gint64 i = 0; part == GT_FLOAT64 && i < count; i++)
    has_other |= !(fabs (((const double *) matrix)[i]) <= DBL_MAX);
  return !has_other;
}

static int
run_one (const Batch *batch, gint64 index, gpointer scratch)
{
  const GtLapackJob *job = &batch->job;
  char *arrays[GT_LAPACK_MAX_ARRAYS] = { batch->arrays[0] + index * batch->steps[0] };

  for (int i = 1; i < GT_LAPACK_MAX_ARRAYS && batch->arrays[i] != NULL; i++)
    arrays[i] = batch->arrays[i] + index * batch->steps[i];
  if (job->routine == GT_LAPACK_CHOLESKY || job->routine == GT_LAPACK_EIGH)
    clear_other_triangle (job, arrays[0]);
  /* The iterative routines may never end on these, and Cholesky's may not notice them. */
  if ((job->routine == GT_LAPACK_CHOLESKY || job->routine >= GT_LAPACK_EIGH)
      && !is_finite (job, arrays[0]))
    return INFO_NOT_FINITE;
  return batch->module->run (job, arrays, scratch);
}

static void
run_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  Batch *batch = data;

  for (gint64 i = begin; i < end; i++)
    {
      int info = run_one (batch, i, batch->scratch + thread * batch->job.scratch_bytes);
      if (info == 0)
        continue;

      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
      if (i < batch->failed)
        {
          batch->failed = i;
          batch->info = info;
        }
      return;
    }
}

static gboolean
report_failure (const Batch *batch, GError **error)
{
  GtLapackRoutine routine = batch->job.routine;
  const char *cause = batch->info == INFO_NOT_FINITE ? _ ("the matrix holds NaN or infinity")
                      : batch->info < 0 || routine > GT_LAPACK_CHOLESKY
                          ? _ ("the factorisation did not converge")
                      : routine == GT_LAPACK_CHOLESKY ? _ ("the matrix is not positive definite")
                                                      : _ ("the matrix is singular");

  if (batch->count == 1)
    return gt_fail (error, GT_ERROR_ARGUMENT, "%s", cause);
  /* Translators: a number from 0, and what is wrong with that matrix. */
  return gt_fail (error, GT_ERROR_ARGUMENT, _ ("at number %" PRId64 " of the batch, %s"),
                  batch->failed, cause);
}

/* A batch that can keep our threads busy is split among them. Otherwise LAPACK has the cores. */
static int
count_callers (const Batch *batch, gint64 work, gboolean is_openblas)
{
  int n_threads = MIN (gt_get_num_threads (), MAX_CALLERS);

  if (batch->count < n_threads
      || (is_openblas && batch->job.routine <= GT_LAPACK_CHOLESKY && work < MIN_UNCONTENDED_WORK))
    return 1;
  return MIN (n_threads, gt_threads_for (batch->count, gt_ceil_div (GT_GRAIN, work + 256)));
}

gboolean
gt_lapack_run (GtLapackJob job, GtTensor *const arrays[GT_LAPACK_MAX_ARRAYS], GError **error)
{
  const GtTensor *first = arrays[0];

  if (first->numel == 0)
    return TRUE;
  job.dtype = first->dtype;
  job.rows = (int) gt_size_from_end (first, 2);
  job.columns = (int) gt_size_from_end (first, 1);

  Batch batch = { load_module (error), job, first->numel / job.rows / job.columns };
  if (batch.module == NULL)
    return FALSE;
  batch.module->plan (&batch.job);
  batch.job.scratch_bytes += gt_round_up (
      count_overread (MAX (job.rows, job.columns)) * gt_dtype_size (job.dtype), GT_ALIGNMENT);
  batch.failed = batch.count;
  for (int i = 0; i < GT_LAPACK_MAX_ARRAYS && arrays[i] != NULL; i++)
    {
      batch.arrays[i] = gt_tensor_data (arrays[i]);
      batch.steps[i] = (gint64) gt_tensor_n_bytes (arrays[i]) / batch.count;
    }

  gboolean is_openblas = batch.module->set_num_threads != NULL;
  gint64 work = (gint64) job.rows * MAX (job.columns, job.count) * MIN (job.rows, job.columns);
  int n_callers = count_callers (&batch, work, is_openblas);
  int n_threads = n_callers > 1 || work < MIN_THREADED_WORK ? 1 : gt_get_num_threads ();
  gt_autofree char *scratch = gt_alloc_n (n_callers, batch.job.scratch_bytes, error);
  if (scratch == NULL
      || (is_openblas && !enter_openblas (batch.module, n_callers, n_threads, error)))
    return FALSE;

  batch.scratch = scratch;
  if (n_threads > 1)
    gt_thread_pool_rest ();
  gboolean has_run = gt_monitored_for (batch.count, n_callers, run_range, &batch, error);
  if (is_openblas)
    leave_openblas (batch.module, n_callers);
  if (is_openblas && n_threads > 1)
    gt_thread_pool_expect_crowding (OPENBLAS_SPIN_US);
  return has_run && (batch.failed == batch.count || report_failure (&batch, error));
}
