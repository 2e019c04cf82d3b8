/* A length with small prime factors takes one Stockham pass for each. Any other becomes a
 * convolution with a chirp (Bluestein's method), whose length is a power of two. */
#include "gtensor/cpu/signal/fft.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/core/tensor.h"

#include <math.h>
#include <string.h>

#define MAX_RADIX 13

/* C's own complex product guards against infinities, at several times the cost. */
typedef struct
{
  double real, imaginary;
} Complex;

typedef struct
{
  Complex *lines;
  gint64 length;
  /* The length that the passes work on, and its roots of unity. */
  gint64 size;
  Complex *roots;
  /* For a size above the length: the chirp, and the transform of what is convolved with. */
  Complex *chirp;
  Complex *filter;
  /* Twice the size for each thread. */
  Complex *scratch;
} Plan;

static inline Complex
multiply (Complex a, Complex b)
{
  return (Complex){ a.real * b.real - a.imaginary * b.imaginary,
                    a.real * b.imaginary + a.imaginary * b.real };
}

static inline Complex
add (Complex a, Complex b)
{
  return (Complex){ a.real + b.real, a.imaginary + b.imaginary };
}

/* Whole quarter turns are taken apart, so that ±1 and ±i are exact. @power is below @order. */
static Complex
root_of_unity (gint64 power, gint64 order)
{
  static const Complex quarter_turns[] = { { 1, 0 }, { 0, -1 }, { -1, 0 }, { 0, 1 } };
  double angle = -G_PI_2 * (double) (4 * power % order) / (double) order;

  return multiply (quarter_turns[4 * power / order], (Complex){ cos (angle), sin (angle) });
}

/* Splits each of @stride interleaved transforms into @radix shorter ones. */
static inline void
run_pass (const Plan *plan, Complex *to, const Complex *from, gint64 stride, int radix)
{
  gint64 part = plan->size / radix;
  Complex turns[MAX_RADIX];

  for (int k = 0; k < radix; k++)
    turns[k] = plan->roots[k * part];
  for (gint64 first = 0; first < part; first += stride)
    for (int k = 0; k < radix; k++)
      {
        Complex twiddle = plan->roots[first * k];

        for (gint64 i = 0; i < stride; i++)
          {
            Complex sum = from[first + i];

            for (int j = 1; j < radix; j++)
              sum = add (sum, multiply (from[first + i + j * part], turns[j * k % radix]));
            to[first * radix + k * stride + i] = multiply (sum, twiddle);
          }
      }
}

/* Transforms @values, of the plan's size, with the help of as many @spare ones. */
static void
run_passes (const Plan *plan, Complex *values, Complex *spare)
{
  Complex *from = values;
  Complex *to = spare;
  gint64 stride = 1;

  for (int radix = 2; stride < plan->size; radix++)
    for (; plan->size / stride % radix == 0; stride *= radix)
      {
        Complex *written = to;

        /* With a constant radix, the compiler unrolls the commonest pass. */
        if (radix == 2)
          run_pass (plan, to, from, stride, 2);
        else
          run_pass (plan, to, from, stride, radix);
        to = from;
        from = written;
      }
  if (from != values)
    memcpy (values, from, plan->size * sizeof *values);
}

static void
convolve_with_chirp (const Plan *plan, Complex *line, Complex *work)
{
  for (gint64 i = 0; i < plan->size; i++)
    work[i] = i < plan->length ? multiply (line[i], plan->chirp[i]) : (Complex){ 0 };
  run_passes (plan, work, work + plan->size);
  for (gint64 i = 0; i < plan->size; i++)
    work[i] = multiply (work[i], plan->filter[i]);
  /* A second forward transform is the inverse one, backwards. */
  run_passes (plan, work, work + plan->size);
  for (gint64 i = 0; i < plan->length; i++)
    line[i] = multiply (work[i > 0 ? plan->size - i : 0], plan->chirp[i]);
}

static void
transform_lines (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Plan *plan = data;
  Complex *work = plan->scratch + 2 * plan->size * thread;

  for (gint64 i = begin; i < end; i++)
    if (plan->size == plan->length)
      run_passes (plan, plan->lines + i * plan->length, work);
    else
      convolve_with_chirp (plan, plan->lines + i * plan->length, work);
}

static void
prepare_chirp (const Plan *plan)
{
  double scale = 1 / (double) plan->size;

  memset (plan->filter, 0, plan->size * sizeof *plan->filter);
  for (gint64 i = 0, square = 0; i < plan->length; i++)
    {
      plan->chirp[i] = root_of_unity (square, 2 * plan->length);
      plan->filter[i] = (Complex){ scale * plan->chirp[i].real, -scale * plan->chirp[i].imaginary };
      plan->filter[i > 0 ? plan->size - i : 0] = plan->filter[i];
      square = (square + 2 * i + 1) % (2 * plan->length);
    }
  run_passes (plan, plan->filter, plan->scratch);
}

static gint64
choose_size (gint64 length)
{
  gint64 rest = length;
  gint64 size = 1;

  for (int radix = 2; radix <= MAX_RADIX; radix++)
    while (rest % radix == 0)
      rest /= radix;
  if (rest == 1)
    return length;
  while (size < 2 * length - 1)
    size *= 2;
  return size;
}

gboolean
gt_cpu_fft (double *lines, gint64 n_lines, gint64 length, GError **error)
{
  if (n_lines == 0 || length <= 1)
    return TRUE;

  Plan plan = { .lines = (Complex *) lines, .length = length, .size = choose_size (length) };
  int n_threads = gt_threads_for (n_lines, gt_ceil_div (GT_GRAIN, 4 * length));
  gint64 n_tables = plan.size > length ? 3 : 1;
  g_autoptr (GtTensor) memory =
      gt_tensor_new (GT_COMPLEX128, GT_INTS (n_tables + 2 * (gint64) n_threads, plan.size), error);
  if (memory == NULL)
    return FALSE;

  plan.roots = gt_tensor_data (memory);
  plan.scratch = plan.roots + n_tables * plan.size;
  for (gint64 i = 0; i < plan.size; i++)
    plan.roots[i] = root_of_unity (i, plan.size);
  if (plan.size > length)
    {
      plan.chirp = plan.roots + plan.size;
      plan.filter = plan.chirp + plan.size;
      prepare_chirp (&plan);
    }
  return gt_monitored_for (n_lines, n_threads, transform_lines, &plan, error);
}
