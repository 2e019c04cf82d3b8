/* Variances, norms and log-sum-exp. All add up in double precision, and the driver merges their
 * summaries pairwise. */
#include "gtensor/cpu/reduce/kernels/summary-loops.h"
#include "gtensor/cpu/simd/scalar-math.h"

/* A run that is read twice is still in the first-level cache. */
#define RUN_BYTES 16384
/* Independent accumulators. The number is the same for every instruction set. */
#define N_LANES 16

extern const GtReductionKernel GT_ISA_NAME (gt_kernel_max);

static inline double
plus (double a, double b)
{
  return a + b;
}

static inline double
larger (double a, double b)
{
  return GT_MAXIMUM (a, b);
}

static inline double
smaller (double a, double b)
{
  return GT_MINIMUM (a, b);
}

static inline double
square (double x)
{
  return x * x;
}

/* clang-format off */
/* Sets @total to the @join of @term over the values x of the run. */
#define JOIN_RUN(T, total, join, neutral, term) \
  { \
    const T *values = data; \
    double lanes[N_LANES]; \
    gint64 done = 0; \
    for (int lane = 0; lane < N_LANES; lane++) \
      lanes[lane] = (neutral); \
    for (; done + N_LANES <= count; done += N_LANES) \
      GT_SIMD for (int lane = 0; lane < N_LANES; lane++) \
        { \
          T x = values[done + lane]; \
          lanes[lane] = join (lanes[lane], term); \
        } \
    _Pragma ("GCC unroll 4") for (int half = N_LANES / 2; half > 0; half /= 2) \
      for (int lane = 0; lane < half; lane++) \
        lanes[lane] = join (lanes[lane], lanes[half + lane]); \
    for ((total) = lanes[0]; done < count; done++) \
      { \
        T x = values[done]; \
        (total) = join (total, term); \
      } \
  }

/* The same for each column i. */
#define JOIN_COLUMNS(T, totals, join, neutral, term) \
  for (gint64 i = 0; i < width; i++) \
    (totals)[i] = (neutral); \
  GT_EACH_IN_ROWS (T, 0, (totals)[i] = join ((totals)[i], term))

#define KERNEL(name, loops_name, merge, finish) \
  const GtSummaryKernel GT_ISA_NAME (gt_kernel_##name) = { \
    { GT_FLOATS (GT_SUMMARY_ENTRY, loops_name, merge) }, finish, GT_FLOAT64, RUN_BYTES \
  }

/* Two passes give the mean, which is the pivot, and the squared distances from it. The mean is
 * taken relative to the first value, so that equal values have a variance of exactly 0. */
#define MOMENTS(dtype, T, name) \
  GT_OF_RUN (dtype, name) \
  { \
    double first = *(const T *) data; \
    double total; \
    JOIN_RUN (T, total, plus, 0, x - first) \
    double mean = first + total / count; \
    JOIN_RUN (T, total, plus, 0, square (x - mean)) \
    *summary = (GtSummary){ .real = total, .pivot = mean }; \
  } \
  GT_OF_COLUMNS (dtype, name) \
  { \
    const T *firsts = (const T *) rows[0]; \
    double means[GT_SUMMARY_COLUMNS]; \
    double totals[GT_SUMMARY_COLUMNS]; \
    JOIN_COLUMNS (T, totals, plus, 0, (double) x - firsts[i]) \
    for (gint64 i = 0; i < width; i++) \
      means[i] = firsts[i] + totals[i] / n_rows; \
    JOIN_COLUMNS (T, totals, plus, 0, square (x - means[i])) \
    for (gint64 i = 0; i < width; i++) \
      summaries[i] = (GtSummary){ .real = totals[i], .pivot = means[i] }; \
  }

/* Exponentials are taken relative to the largest value, which is the pivot, so none overflows. */
#define EXPONENTIALS(dtype, T, name) \
  GT_OF_RUN (dtype, name) \
  { \
    T maximum; \
    double total; \
    GT_ISA_NAME (gt_kernel_max).folds[dtype](&maximum, data, count); \
    T shift = isfinite (maximum) ? maximum : 0; \
    JOIN_RUN (T, total, plus, 0, gt_exp (x - shift)) \
    *summary = (GtSummary){ .real = total, .pivot = maximum }; \
  } \
  GT_OF_COLUMNS (dtype, name) \
  { \
    T shifts[GT_SUMMARY_COLUMNS]; \
    double totals[GT_SUMMARY_COLUMNS]; \
    memcpy (shifts, rows[0], width * sizeof (T)); \
    GT_EACH_IN_ROWS (T, 1, T maximum = shifts[i]; shifts[i] = GT_MAXIMUM (maximum, x)) \
    for (gint64 i = 0; i < width; i++) \
      { \
        summaries[i].pivot = shifts[i]; \
        shifts[i] = isfinite (shifts[i]) ? shifts[i] : 0; \
      } \
    JOIN_COLUMNS (T, totals, plus, 0, gt_exp (x - shifts[i])) \
    for (gint64 i = 0; i < width; i++) \
      summaries[i].real = totals[i]; \
  }

#define NORM_LOOPS(dtype, T, name, join, neutral, term) \
  GT_OF_RUN (dtype, name) \
  { \
    double total; \
    JOIN_RUN (T, total, join, neutral, term) \
    *summary = (GtSummary){ .real = total }; \
  } \
  GT_OF_COLUMNS (dtype, name) \
  { \
    double totals[GT_SUMMARY_COLUMNS]; \
    JOIN_COLUMNS (T, totals, join, neutral, term) \
    for (gint64 i = 0; i < width; i++) \
      summaries[i] = (GtSummary){ .real = totals[i] }; \
  }

/* Defines a finish() by an expression of a summary's total and pivot. */
#define FINISH(name, expression) \
  static void name (GtSummary *summaries, gint64 width, gint64 count, double parameter) \
  { \
    for (gint64 i = 0; i < width; i++) \
      { \
        double total = summaries[i].real; \
        G_GNUC_UNUSED double pivot = summaries[i].pivot; \
        summaries[i].real = (expression); \
      } \
  }

#define NORM(name, join, neutral, term, result) \
  GT_FLOATS (NORM_LOOPS, name, join, neutral, term) \
  GT_MERGE (merge_##name) \
  { \
    for (gint64 i = 0; i < width; i++) \
      left[i].real = join (left[i].real, right[i].real); \
  } \
  FINISH (finish_##name, result) \
  KERNEL (name, name, merge_##name, finish_##name)
/* clang-format on */

GT_MERGE (merge_moments)
{
  double right_fraction = (double) n_right / (double) (n_left + n_right);

  for (gint64 i = 0; i < width; i++)
    {
      double gap = right[i].pivot - left[i].pivot;

      left[i].real += right[i].real + gap * gap * ((double) n_left * right_fraction);
      left[i].pivot += gap * right_fraction;
    }
}

GT_FLOATS (MOMENTS, moments)
FINISH (finish_var, count > parameter ? total / (count - parameter) : NAN)
FINISH (finish_std, count > parameter ? sqrt (total / (count - parameter)) : NAN)
KERNEL (var, moments, merge_moments, finish_var);
KERNEL (std, moments, merge_moments, finish_std);

GT_MERGE (merge_exponentials)
{
  for (gint64 i = 0; i < width; i++)
    {
      gboolean right_leads = right[i].pivot > left[i].pivot;
      GtSummary high = right_leads ? right[i] : left[i];
      GtSummary low = right_leads ? left[i] : right[i];

      /* The difference of equal infinities would be NaN. */
      high.real += low.real * (low.pivot == high.pivot ? 1 : exp (low.pivot - high.pivot));
      left[i] = high;
    }
}

GT_FLOATS (EXPONENTIALS, exponentials)
FINISH (finish_logsumexp, log (total) + pivot)
KERNEL (logsumexp, exponentials, merge_exponentials, finish_logsumexp);

NORM (norm_1, plus, 0, fabs ((double) x), total);
NORM (norm_2, plus, 0, square (x), sqrt (total));
NORM (norm_max, larger, 0, fabs ((double) x), total);
NORM (norm_min, smaller, INFINITY, fabs ((double) x), count > 0 ? total : INFINITY);
NORM (norm_p, plus, 0, pow (fabs ((double) x), parameter), pow (total, 1 / parameter));
