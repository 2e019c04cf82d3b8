/* Calls LAPACK on one matrix, and sizes its workspace. */
#include "gtensor/cpu/linalg/lapack-module.h"
#include "gtensor/modules/lapack/fortran.h"

#include <gmodule.h>
#include <stdlib.h>
#include <string.h>

/* OpenBLAS's idle threads spin for 2 to this power of clock ticks: about as long as ours do. */
#define IDLE_TICKS_POWER 20
#define ALIGNMENT 64

#define IS_SINGLE (job->dtype == GT_FLOAT32 || job->dtype == GT_COMPLEX64)
#define IS_COMPLEX (job->dtype == GT_COMPLEX64 || job->dtype == GT_COMPLEX128)
#define REAL_SIZE (IS_SINGLE ? sizeof (float) : sizeof (double))
#define ITEM_SIZE (IS_COMPLEX ? 2 * REAL_SIZE : REAL_SIZE)
#define REAL(name) (IS_SINGLE ? s##name##_ : d##name##_)
#define COMPLEX(name) (IS_SINGLE ? c##name##_ : z##name##_)
#define ANY(name) (IS_COMPLEX ? COMPLEX (name) : REAL (name))
#define TRIANGLE (job->is_upper ? "U" : "L")

/* In a query, each has one element, to which LAPACK writes the length that it wants. */
typedef struct
{
  /* Of the dtype. The second is for what the module itself keeps. */
  char *work, *spare;
  char *reals;
  int *ints;
} Scratch;

static double
read_real (const GtLapackJob *job, const void *array, gsize index)
{
  return IS_SINGLE ? ((const float *) array)[index] : ((const double *) array)[index];
}

static void
write_complex (const GtLapackJob *job, void *array, gsize index, double real, double imaginary)
{
  if (IS_SINGLE)
    memcpy ((float *) array + 2 * index, (float[]){ (float) real, (float) imaginary },
            2 * sizeof (float));
  else
    memcpy ((double *) array + 2 * index, (double[]){ real, imaginary }, 2 * sizeof (double));
}

static gboolean
is_query (const GtLapackJob *job)
{
  return job->n_work < 0;
}

static int
run_qr (const GtLapackJob *job, char *const *arrays, const Scratch *scratch)
{
  int k = MIN (job->rows, job->columns), info;
  char *second_work = scratch->work;

  ANY (geqrf)
  (&job->rows, &job->columns, arrays[0], &job->rows, scratch->spare, scratch->work, &job->n_work,
   &info);
  if (is_query (job))
    second_work += ITEM_SIZE;
  else
    memcpy (arrays[1], arrays[0], ITEM_SIZE * job->rows * k);
  (IS_COMPLEX ? COMPLEX (ungqr) : REAL (orgqr)) (&job->rows, &job->count, &k, arrays[1], &job->rows,
                                                 scratch->spare, second_work, &job->n_work, &info);
  return info;
}

static int
run_eigh (const GtLapackJob *job, char *const *arrays, const Scratch *scratch)
{
  const char *wanted = job->wants_vectors ? "V" : "N";
  const int *n = &job->rows;
  int info;

  if (IS_COMPLEX)
    COMPLEX (heevd)
  (wanted, TRIANGLE, n, arrays[0], n, arrays[1], scratch->work, &job->n_work, scratch->reals,
   &job->n_real_work, scratch->ints, &job->n_int_work, &info, 1, 1);
  else REAL (syevd) (wanted, TRIANGLE, n, arrays[0], n, arrays[1], scratch->work, &job->n_work,
                     scratch->ints, &job->n_int_work, &info, 1, 1);
  return info;
}

/* For a conjugate pair, LAPACK gives the real and the imaginary parts of the first vector. */
static void
unpack_real_eig (const GtLapackJob *job, char *const *arrays, const Scratch *scratch)
{
  gsize n = job->rows;

  for (gsize j = 0; j < n; j++)
    {
      double imaginary = read_real (job, scratch->reals, n + j);
      gsize first = imaginary < 0 ? j - 1 : j;

      write_complex (job, arrays[1], j, read_real (job, scratch->reals, j), imaginary);
      for (gsize i = 0; i < n && job->wants_vectors; i++)
        {
          double second = imaginary != 0 ? read_real (job, scratch->spare, (first + 1) * n + i) : 0;

          write_complex (job, arrays[2], j * n + i, read_real (job, scratch->spare, first * n + i),
                         imaginary < 0 ? -second : second);
        }
    }
}

static int
run_eig (const GtLapackJob *job, char *const *arrays, const Scratch *scratch)
{
  const char *wanted = job->wants_vectors ? "V" : "N";
  const int *n = &job->rows;
  int info;

  if (IS_COMPLEX)
    {
      COMPLEX (geev)
      ("N", wanted, n, arrays[0], n, arrays[1], NULL, n, arrays[2], n, scratch->work, &job->n_work,
       scratch->reals, &info, 1, 1);
      return info;
    }
  REAL (geev)
  ("N", wanted, n, arrays[0], n, scratch->reals,
   scratch->reals + (is_query (job) ? 0 : *n * REAL_SIZE), NULL, n, scratch->spare, n,
   scratch->work, &job->n_work, &info, 1, 1);
  if (info == 0 && !is_query (job))
    unpack_real_eig (job, arrays, scratch);
  return info;
}

static int
run_svd (const GtLapackJob *job, char *const *arrays, const Scratch *scratch)
{
  const int *m = &job->rows, *n = &job->columns;
  int right_rows = MIN (job->count, *n), info;
  const char *wanted = !job->wants_vectors ? "N" : job->count > MIN (*m, *n) ? "A" : "S";

  if (IS_COMPLEX)
    COMPLEX (gesdd)
  (wanted, m, n, arrays[0], m, arrays[1], arrays[2], m, arrays[3], &right_rows, scratch->work,
   &job->n_work, scratch->reals, scratch->ints, &info, 1);
  else REAL (gesdd) (wanted, m, n, arrays[0], m, arrays[1], arrays[2], m, arrays[3], &right_rows,
                     scratch->work, &job->n_work, scratch->ints, &info, 1);
  return info;
}

static int
call (const GtLapackJob *job, char *const *arrays, const Scratch *scratch)
{
  const int *n = &job->rows;
  int info;

  switch (job->routine)
    {
    case GT_LAPACK_LU:
      ANY (getrf) (n, n, arrays[0], n, (int *) arrays[1], &info);
      /* The factors of a singular matrix are valid too. */
      return MIN (info, 0);
    case GT_LAPACK_SOLVE:
      ANY (gesv) (n, &job->count, arrays[0], n, scratch->ints, arrays[1], n, &info);
      return info;
    case GT_LAPACK_SOLVE_TRIANGULAR:
      ANY (trtrs) (TRIANGLE, "N", "N", n, &job->count, arrays[0], n, arrays[1], n, &info, 1, 1, 1);
      return info;
    case GT_LAPACK_CHOLESKY:
      ANY (potrf) (TRIANGLE, n, arrays[0], n, &info, 1);
      return info;
    case GT_LAPACK_QR:
      return run_qr (job, arrays, scratch);
    case GT_LAPACK_EIGH:
      return run_eigh (job, arrays, scratch);
    case GT_LAPACK_EIG:
      return run_eig (job, arrays, scratch);
    default:
      return run_svd (job, arrays, scratch);
    }
}

/* Fills in where each part after the first starts. Returns the bytes of all. */
static gsize
lay_out (const GtLapackJob *job, gsize starts[3])
{
  gsize n = job->rows;
  gsize n_spare = job->routine == GT_LAPACK_QR ? MIN (n, (gsize) job->columns)
                  : job->routine == GT_LAPACK_EIG && job->wants_vectors && !IS_COMPLEX ? n * n
                                                                                       : 0;
  gsize sizes[] = { job->n_work * ITEM_SIZE, n_spare * ITEM_SIZE, job->n_real_work * REAL_SIZE,
                    job->n_int_work * sizeof (int) };
  gsize end = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      if (i > 0)
        starts[i - 1] = end;
      end += (sizes[i] / ALIGNMENT + 1) * ALIGNMENT;
    }
  return end;
}

/* A length in single precision may have been rounded down. */
static int
read_length (const GtLapackJob *job, const void *answer)
{
  return (int) MIN (read_real (job, answer, 0) * (1 + 0x1p-20) + 1, G_MAXINT);
}

static void
plan (GtLapackJob *job)
{
  double work[4] = { 0 }, real = 0, unused[2];
  int n_ints = 0;
  int small = MIN (job->rows, job->columns), large = MAX (job->rows, job->columns);

  job->n_work = job->n_real_work = job->n_int_work = -1;
  if (job->routine >= GT_LAPACK_QR)
    call (job, (char *[]){ (char *) unused, (char *) unused, (char *) unused, (char *) unused },
          &(Scratch){ (char *) work, (char *) unused, (char *) &real, &n_ints });
  job->n_work = MAX (read_length (job, work), read_length (job, (char *) work + ITEM_SIZE));
  job->n_real_work = read_length (job, &real);
  job->n_int_work = n_ints;

  /* These have no query. */
  if (job->routine == GT_LAPACK_SOLVE)
    job->n_int_work = small;
  else if (job->routine == GT_LAPACK_EIG)
    job->n_real_work = 2 * small;
  else if (job->routine == GT_LAPACK_SVD)
    job->n_int_work = 8 * small;
  if (job->routine == GT_LAPACK_SVD && IS_COMPLEX)
    job->n_real_work =
        small * (job->wants_vectors ? MAX (5 * small + 7, 2 * large + 2 * small + 1) : 7);
  job->scratch_bytes = lay_out (job, (gsize[3]){ 0 });
}

static int
run (const GtLapackJob *job, char *const *arrays, gpointer memory)
{
  char *start = memory;
  gsize starts[3];

  lay_out (job, starts);
  return call (
      job, arrays,
      &(Scratch){ start, start + starts[0], start + starts[1], (int *) (start + starts[2]) });
}

/* A LAPACK that this module loads finds these two before its own. */
G_MODULE_EXPORT void xerbla_ (const char *routine, const int *argument, size_t length);
G_MODULE_EXPORT int openblas_thread_timeout (void);

/* The reference's handler of bad arguments ends the process. The routine also returns an error. */
void
xerbla_ (const char *routine, const int *argument, size_t length)
{
}

/* By default, OpenBLAS's threads keep every core busy for tens of milliseconds after a call. */
int
openblas_thread_timeout (void)
{
  const char *chosen = g_getenv ("OPENBLAS_THREAD_TIMEOUT");

  return chosen != NULL ? (int) strtol (chosen, NULL, 10) : IDLE_TICKS_POWER;
}

__attribute__ ((weak)) int openblas_get_num_threads (void);
__attribute__ ((weak)) void openblas_set_num_threads (int n_threads);

G_MODULE_EXPORT const GtLapackModule gt_lapack_module = {
  .plan = plan,
  .run = run,
  .get_num_threads = openblas_get_num_threads,
  .set_num_threads = openblas_set_num_threads,
};
