/* Refuses each fallible allocation of a call in turn. The program's own g_try_ functions below take
 * the place of GLib's, so the library needs no hook. */
#pragma once

#include "gtensor/base/allocator.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdatomic.h>

static _Atomic gint64 n_allocations, first_refused, n_refused;

static inline gboolean
is_refused (void)
{
  gint64 position = n_allocations++ - first_refused;

  return position >= 0 && position < n_refused;
}

gpointer
g_try_realloc (gpointer memory, gsize n_bytes)
{
  return is_refused () ? NULL : g_realloc (memory, n_bytes);
}

gpointer
g_try_realloc_n (gpointer memory, gsize count, gsize size)
{
  return is_refused () ? NULL : g_realloc_n (memory, count, size);
}

gpointer
g_try_malloc (gsize n_bytes)
{
  return is_refused () ? NULL : g_malloc (n_bytes);
}

gpointer
g_try_malloc0_n (gsize count, gsize size)
{
  return is_refused () ? NULL : g_malloc0_n (count, size);
}

typedef struct
{
  gconstpointer data;
  /* All that the call could change, and then its results. Their gradients count too. */
  GPtrArray *tensors;
  /* Whatever else it needs. */
  GPtrArray *objects;
} Trial;

typedef struct
{
  void (*prepare) (Trial *trial);
  gboolean (*call) (Trial *trial, GError **error);
  /* How many allocations to pass over after each that is refused. */
  int n_spared;
} Scenario;

/* These take the object, and pass it on. */
static inline GTensor *
watch (Trial *trial, GTensor *tensor)
{
  if (tensor != NULL)
    g_ptr_array_add (trial->tensors, tensor);
  return tensor;
}

static inline gpointer
hold (Trial *trial, gpointer object)
{
  if (object != NULL)
    g_ptr_array_add (trial->objects, object);
  return object;
}

static inline Trial
trial_new (const Scenario *scenario, gconstpointer data)
{
  Trial trial = { data, g_ptr_array_new_with_free_func (g_object_unref),
                  g_ptr_array_new_with_free_func (g_object_unref) };

  scenario->prepare (&trial);
  return trial;
}

static inline void
trial_clear (Trial *trial)
{
  g_ptr_array_unref (trial->tensors);
  g_ptr_array_unref (trial->objects);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Trial, trial_clear)

static inline void
append_elements (GArray *numbers, GTensor *tensor)
{
  if (tensor == NULL)
    return;

  g_autoptr (GTensor) dense = ok (g_tensor_to_dense (tensor, MUST));
  if (gtensor_dtype_get_kind (g_tensor_get_dtype (dense)) == G_TENSOR_DTYPE_KIND_COMPLEX_FLOATING)
    {
      g_autoptr (GTensor) real = ok (g_tensor_real (dense, MUST));
      g_autoptr (GTensor) imaginary = ok (g_tensor_imag (dense, MUST));

      append_elements (numbers, real);
      append_elements (numbers, imaginary);
      return;
    }

  gsize length = 0;
  g_autofree double *values = ok (g_tensor_to_doubles (dense, &length, MUST));
  g_array_append_vals (numbers, values, length);
}

static inline GArray *
read_state (const Trial *trial)
{
  GArray *numbers = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; i < trial->tensors->len; i++)
    {
      g_autoptr (GTensor) grad = g_tensor_get_grad (trial->tensors->pdata[i]);

      append_elements (numbers, trial->tensors->pdata[i]);
      append_elements (numbers, grad);
    }
  return numbers;
}

/* A call may get by on another path, which rounds differently. */
static inline gboolean
has_state (const Trial *trial, const GArray *expected)
{
  g_autoptr (GArray) actual = read_state (trial);

  for (guint i = 0; i < MIN (actual->len, expected->len); i++)
    {
      double a = g_array_index (actual, double, i), b = g_array_index (expected, double, i);

      if (!(a == b || (isnan (a) && isnan (b)) || fabs (a - b) <= 1e-5 * fabs (b) + 1e-6))
        return FALSE;
    }
  return actual->len == expected->len;
}

#define check_trial(condition)                                                                     \
  if (!(condition))                                                                                \
  g_error ("%s, refusing %" PRId64 " from allocation %" PRId64 ": not %s (%s)", name, count,       \
           first, #condition, error != NULL ? error->message : "no error")

/* FALSE once @first is past the call's last allocation. */
static inline gboolean
try_refusing (const char *name, const Scenario *scenario, gconstpointer data,
              const GArray *expected, gint64 first, gint64 count)
{
  g_auto (Trial) trial = trial_new (scenario, data);
  g_autoptr (GArray) before = read_state (&trial);
  g_autoptr (GError) error = NULL;

  if (gt_allocator_get_cached_bytes () > 0)
    gt_allocator_trim ();
  n_allocations = 0;
  first_refused = first;
  n_refused = count;
  gboolean has_worked = scenario->call (&trial, &error);
  gboolean was_reached = n_allocations > first;
  n_refused = 0;

  check_trial (has_worked == (error == NULL));
  if (!has_worked)
    {
      check_trial (g_error_matches (error, G_TENSOR_ERROR, G_TENSOR_ERROR_NO_MEMORY));
      check_trial (has_state (&trial, before));
      check_trial (scenario->call (&trial, NULL));
    }
  check_trial (has_state (&trial, expected));
  return was_reached;
}

/* The state after an undisturbed call, whose values other tests check. NULL if that fails. */
static inline GArray *
find_expected (const Scenario *scenario, gconstpointer data, GError **error)
{
  g_auto (Trial) trial = trial_new (scenario, data);

  return scenario->call (&trial, error) ? read_state (&trial) : NULL;
}

/* Gives the number of allocations that the call makes, or -1 if it fails even undisturbed. */
static inline gint64
refuse_each (const char *name, const Scenario *scenario, gconstpointer data,
             GError **undisturbed_error)
{
  g_autoptr (GArray) expected = find_expected (scenario, data, undisturbed_error);
  gsize used = gtensor_get_used_memory ();
  gint64 first = 0;

  if (expected == NULL)
    return -1;
  /* One allocation, which the allocator tries twice; and then all from that one on. */
  while (try_refusing (name, scenario, data, expected, first, 2)
         && try_refusing (name, scenario, data, expected, first, G_MAXINT64))
    first += 1 + scenario->n_spared;
  if (gtensor_get_used_memory () != used)
    g_error ("%s leaks %zu bytes", name, gtensor_get_used_memory () - used);
  return first;
}

/* Numbers between 0 and 1 that are the same on every call, times @scale. */
static inline GTensor *
new_pattern (const gint64 *sizes, gsize rank, GTensorDType dtype, double scale)
{
  gsize numel = 1;

  for (gsize d = 0; d < rank; d++)
    numel *= sizes[d];

  g_autofree double *values = g_new (double, numel);
  for (gsize i = 0; i < numel; i++)
    values[i] = (double) (i * 7 % 15 + 1) / 16 * scale;

  g_autoptr (GTensor) exact =
      ok (g_tensor_new_from_doubles (values, numel, sizes, rank, G_TENSOR_DTYPE_FLOAT64, MUST));
  return ok (g_tensor_cast (exact, dtype, MUST));
}
