#include "gtensor/cpu/signal/fft-plan.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* No length up to this has a prime factor above the largest radix. */
#define MAX_SHORT_LENGTH 36
#define MAX_CACHED_PLANS 16
#define MAX_CACHED_BYTES ((gsize) 128 << 20)

GT_ISA_DECLARE (GtFftKernel, gt_kernel_fft32);
GT_ISA_DECLARE (GtFftKernel, gt_kernel_fft64);

/* From the most recently used. */
static GQueue cache = G_QUEUE_INIT;
static gsize cached_bytes;
static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

/* The powers of W(order), each as a product from two short tables, which saves nearly every sine.
 * Whole quarter turns are taken apart, so that ±1 and ±i are exact. */
typedef struct
{
  gint64 order;
  int shift;
  double complex *coarse, *fine;
} Circle;

static void
circle_clear (Circle *circle)
{
  g_free (circle->coarse);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Circle, circle_clear)

static Circle
make_circle (gint64 order)
{
  int shift = (int) (g_bit_storage (order) + 1) / 2;
  gint64 count = (gint64) 1 << shift;
  double complex *tables = g_new (double complex, 2 * count);
  double step = -G_PI_2 / (double) order;

  for (gint64 i = 0; i < count; i++)
    {
      tables[i] = cexp (I * step * (double) (i << shift));
      tables[count + i] = cexp (I * step * (double) i);
    }
  return (Circle){ order, shift, tables, tables + count };
}

/* @power is below the order. */
static double complex
find_root (const Circle *circle, gint64 power)
{
  static const double complex quarter_turns[] = { 1, -I, -1, I };
  gint64 quarter = 0, rest = 4 * power;

  for (; rest >= circle->order && quarter < 3; quarter++)
    rest -= circle->order;
  return circle->coarse[rest >> circle->shift]
         * circle->fine[rest & (((gint64) 1 << circle->shift) - 1)] * quarter_turns[quarter];
}

/* Stores the parts of @value as numbers @at and @at + @gap of @table. */
static void
store_parts (const GtFftPlan *plan, gpointer table, gint64 at, gint64 gap, double complex value)
{
  if (plan->kernel->dtype == GT_FLOAT32)
    {
      ((float *) table)[at] = (float) creal (value);
      ((float *) table)[at + gap] = (float) cimag (value);
    }
  else
    {
      ((double *) table)[at] = creal (value);
      ((double *) table)[at + gap] = cimag (value);
    }
}

static void
store (const GtFftPlan *plan, gpointer table, gint64 index, double complex value)
{
  store_parts (plan, table, 2 * index, 1, value);
}

static void
fill_roots (const GtFftPlan *plan)
{
  g_auto (Circle) circle = make_circle (plan->size);
  gint64 n_lanes = plan->kernel->n_lanes;

  for (int lane = 0; lane < plan->width; lane++)
    store (plan, plan->width_roots, lane, find_root (&circle, lane * plan->depth));
  for (gint64 k = 0; k < plan->depth; k++)
    {
      store (plan, plan->roots, k, find_root (&circle, k * plan->width));
      for (int lane = 0; lane < plan->width; lane++)
        store_parts (plan, plan->lane_roots, 2 * k * n_lanes + lane, n_lanes,
                     find_root (&circle, k * lane));
    }
}

static void
fill_real_roots (const GtFftPlan *plan)
{
  g_auto (Circle) circle = make_circle (plan->length);

  for (gint64 k = 0; k <= plan->points / 2 + plan->kernel->n_lanes; k++)
    store (plan, plan->real_roots, k, -I * find_root (&circle, k));
}

static gboolean
fill_chirp (const GtFftPlan *plan, GError **error)
{
  g_auto (Circle) circle = make_circle (2 * plan->points);
  gt_autofree gpointer scratch =
      gt_alloc_n (2 * plan->pass_items, 2 * gt_dtype_size (plan->kernel->dtype), error);

  if (scratch == NULL)
    return FALSE;
  for (gint64 i = 0, square = 0; i < plan->points; square = (square + 2 * i++ + 1) % circle.order)
    {
      double complex root = find_root (&circle, square);

      store (plan, plan->chirp, i, root);
      store (plan, plan->filter, i, conj (root));
      store (plan, plan->filter, i > 0 ? plan->size - i : 0, conj (root));
    }
  plan->kernel->run_passes (plan, plan->filter, 1 / (double) plan->size, scratch);
  return TRUE;
}

/* FALSE if @size has a large prime factor, or would leave most lanes empty. */
static gboolean
factorize (GtFftPlan *plan, gint64 size)
{
  int n_lanes = plan->kernel->n_lanes;
  int width = plan->is_short ? 1 : n_lanes;
  int n_passes = 0;

  /* Butterflies are of powers of two, or odd. */
  while (size % width != 0 || (width % 2 == 0 && (width & (width - 1)) != 0))
    width--;
  plan->size = size;
  plan->width = width;
  plan->depth = size / width;

  gint64 rest = plan->depth;
  /* Sixteen is two fours, not eight and two. */
  for (int radix = 8; radix >= 2; radix /= 2)
    for (; rest % radix == 0 && !(radix == 8 && rest % 32 == 16); rest /= radix)
      plan->radices[n_passes++] = radix;
  for (int radix = 3; radix <= GT_FFT_MAX_RADIX; radix += 2)
    for (; rest % radix == 0; rest /= radix)
      plan->radices[n_passes++] = radix;
  plan->radices[n_passes] = 0;
  return rest == 1 && (4 * width >= n_lanes || plan->is_short);
}

/* The least size from @minimum on that fills every lane, and has no factor above 5. */
static gint64
find_fast_size (gint64 minimum, int n_lanes)
{
  gint64 best = G_MAXINT64;

  for (gint64 fives = n_lanes; fives < 5 * minimum; fives *= 5)
    for (gint64 size = fives; size < 3 * minimum; size *= 3)
      {
        gint64 doubled = size;

        while (doubled < minimum)
          doubled *= 2;
        best = MIN (best, doubled);
      }
  return best;
}

/* All tables are in one block of zeros, which starts with the first. */
static gboolean
allocate_tables (GtFftPlan *plan, GError **error)
{
  gint64 n_lanes = plan->kernel->n_lanes;
  gboolean convolves = plan->size > plan->points;
  gsize item_size = 2 * gt_dtype_size (plan->kernel->dtype);
  const struct
  {
    gpointer *table;
    gint64 count;
  } tables[] = {
    { &plan->roots, plan->depth },
    { &plan->width_roots, plan->width },
    { &plan->lane_roots, plan->pass_items },
    { &plan->chirp, convolves ? plan->points : 0 },
    { &plan->filter, convolves ? plan->size : 0 },
    { &plan->real_roots, plan->points < plan->length ? plan->points / 2 : 0 },
  };
  gsize starts[G_N_ELEMENTS (tables) + 1] = { 0 };

  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    starts[i + 1] = starts[i] + gt_round_up (tables[i].count + 2 * n_lanes, n_lanes);
  if (!gt_check_headroom (starts[G_N_ELEMENTS (tables)], item_size, error))
    return FALSE;

  plan->n_bytes = starts[G_N_ELEMENTS (tables)] * item_size;
  char *block = g_aligned_alloc0 (1, plan->n_bytes, GT_ALIGNMENT);
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    *tables[i].table = tables[i].count > 0 ? block + starts[i] * item_size : NULL;
  return TRUE;
}

static void
plan_dispose (GtObject *object)
{
  g_aligned_free (((GtFftPlan *) object)->roots);
}

static GtFftPlan *
plan_new (const GtFftKernel *kernel, const GtFft *fft, GError **error)
{
  static const GtObjectClass plan_class = { .dispose = plan_dispose };
  g_autoptr (GtFftPlan) plan = gt_object_new0 (&plan_class, sizeof *plan);
  gint64 n_lanes = kernel->n_lanes;
  gboolean is_short = fft->length <= MAX_SHORT_LENGTH;
  gboolean halves = fft->is_real && !is_short && fft->length % 2 == 0 && fft->length >= 4 * n_lanes;

  plan->kernel = kernel;
  plan->length = fft->length;
  plan->is_real = fft->is_real;
  plan->is_short = is_short;
  plan->points = halves ? fft->length / 2 : fft->length;
  if (!factorize (plan, plan->points))
    factorize (plan, find_fast_size (2 * plan->points - 1, kernel->n_lanes));
  plan->pass_items = MAX (plan->depth, n_lanes) * n_lanes;
  plan->line_items = gt_round_up (plan->points + n_lanes, n_lanes);

  if (!allocate_tables (plan, error))
    return NULL;
  fill_roots (plan);
  if (halves)
    fill_real_roots (plan);
  return plan->chirp == NULL || fill_chirp (plan, error) ? g_steal_pointer (&plan) : NULL;
}

/* Call it with the lock held. */
static void
shrink_cache (guint max_plans)
{
  while (cache.length > max_plans || cached_bytes > MAX_CACHED_BYTES)
    {
      g_autoptr (GtFftPlan) oldest = g_queue_pop_tail (&cache);

      cached_bytes -= oldest->n_bytes;
    }
}

static GtFftPlan *
find_cached (const GtFftKernel *kernel, const GtFft *fft)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  for (GList *link = cache.head; link != NULL; link = link->next)
    {
      GtFftPlan *plan = link->data;

      if (plan->kernel == kernel && plan->length == fft->length && plan->is_real == fft->is_real)
        {
          g_queue_unlink (&cache, link);
          g_queue_push_head_link (&cache, link);
          return gt_ref (plan);
        }
    }
  return NULL;
}

GtFftPlan *
gt_fft_plan_get (const GtFft *fft, GError **error)
{
  const GtFftKernel *kernel = fft->precision == GT_FLOAT32 ? GT_ISA_SELECT (gt_kernel_fft32)
                                                           : GT_ISA_SELECT (gt_kernel_fft64);
  GtFftPlan *plan = find_cached (kernel, fft);

  if (plan != NULL || (plan = plan_new (kernel, fft, error)) == NULL
      || plan->n_bytes > MAX_CACHED_BYTES)
    return plan;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  g_queue_push_head (&cache, gt_ref (plan));
  cached_bytes += plan->n_bytes;
  shrink_cache (MAX_CACHED_PLANS);
  return plan;
}

void
gt_fft_plans_trim (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  shrink_cache (0);
}
