/* Calls whose results are known by hand, for any size and any whole number @base.
 *
 * An image has base + x at column x. Filter o is all o + 1, so a convolution gives
 * (o + 1) · 9 · CHANNELS · (base + x + 1). Each call gives the right result or an error. */
#pragma once

#include "tests/model/builder.h"

#undef VALUES
#undef VECTOR
#include "tests/io/files.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define CHANNELS 16
#define MAX_WIDTH 2048

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED TRUE
#else
#define IS_SANITIZED FALSE
#endif

/* The sizes pass through the plan. */
#define MODEL_TEXT                                                                                 \
  "in x float32 [1,16,height,width];"                                                              \
  "const scales float32 [16,1,1,1] 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16;"                        \
  "const sizes int64 [4] 16 16 3 3;"                                                               \
  "w = Expand scales sizes; c = Conv x w; r = Relu c; f = Flatten r; s = Shape c;"                 \
  "y = Reshape f s; out y;"

typedef struct
{
  GTensor *ramp; /* 0, 1, 2… */
  GTensor *filters;
  GBytes *model_bytes;
  GTensorModel *model;
} Shared;

typedef struct
{
  int base, height, width;
} Task;

typedef gboolean Workload (const Shared *shared, Task task, GError **error);

/* These last until the test ends. */
static inline Shared
shared_new (void)
{
  GTensor *ramp = keep_object (gt_tensor_wrap (tensor_range (GT_FLOAT32, GT_INTS (MAX_WIDTH))));
  GTensor *scales = keep (
      g_tensor_as_strided (ramp, LIST (CHANNELS, CHANNELS, 3, 3), LIST (1, 0, 0, 0), 1, MUST));
  GTensor *filters = keep (g_tensor_contiguous (scales, MUST));
  GBytes *bytes = pack_model (parse_model (MODEL_TEXT));

  g_test_queue_destroy ((GDestroyNotify) g_bytes_unref, bytes);
  ok (g_tensor_set_requires_grad (filters, TRUE, MUST));
  return (Shared){ ramp, filters, bytes, keep (g_tensor_model_new_from_bytes (bytes, MUST)) };
}

/* A view of the ramp. */
static inline GTensor *
new_image (const Shared *shared, Task task)
{
  return g_tensor_as_strided (shared->ramp, LIST (1, CHANNELS, task.height, task.width),
                              LIST (0, 0, 0, 1), task.base, NULL);
}

/* Element [o, …, x] must be (@offset + @slope · x) · (1 + @growth · o). */
static inline gboolean
check_result (GTensor *result, gint64 numel, gint64 width, double offset, double slope, int growth,
              GError **error)
{
  g_autoptr (GTensor) packed = result != NULL ? g_tensor_contiguous (result, error) : NULL;
  if (packed == NULL)
    return FALSE;

  g_autoptr (GtTensor) core = gt_tensor_unwrap (packed);
  const float *values = (const float *) gt_tensor_data (core);
  double tolerance = 1e-4 * (offset + slope * (double) width);

  g_assert_cmpint (core->numel, ==, numel);
  for (gint64 i = 0; i < numel; i++)
    {
      gint64 scale = growth ? 1 + i / (numel / CHANNELS) : 1;
      double expected = offset + slope * (double) (i % width);

      if (!(fabs (values[i] / (double) scale - expected) <= tolerance))
        g_error ("element %" PRId64 " is %g, not %g", i, values[i], expected * (double) scale);
    }
  return TRUE;
}

static inline gboolean
check_convolved (GTensor *result, Task task, GError **error)
{
  return check_result (result, (gint64) CHANNELS * (task.height - 2) * (task.width - 2),
                       task.width - 2, 9. * CHANNELS * (task.base + 1), 9 * CHANNELS, 1, error);
}

static inline GTensor *
convolve_image (const Shared *shared, GTensor *image, GError **error)
{
  return g_tensor_conv2d (image, shared->filters, NULL, NULL, 0, NULL, 0, NULL, 0, 1, error);
}

static inline gboolean
convolve (const Shared *shared, Task task, GError **error)
{
  g_autoptr (GTensor) image = new_image (shared, task);
  gboolean was_enabled = gtensor_set_grad_enabled (FALSE);
  g_autoptr (GTensor) result = convolve_image (shared, image, error);

  gtensor_set_grad_enabled (was_enabled);
  g_assert_false (result != NULL && g_tensor_get_requires_grad (result));
  return check_convolved (result, task, error);
}

/* A weight in column x of its filter meets base + x, base + x + 1 and so on in each row. */
static inline gboolean
differentiate (const Shared *shared, Task task, GError **error)
{
  g_autoptr (GTensor) image = new_image (shared, task);
  g_autoptr (GTensor) result = convolve_image (shared, image, error);
  g_autoptr (GTensor) loss = result != NULL ? g_tensor_sum (result, NULL, 0, FALSE, error) : NULL;
  g_autoptr (GPtrArray) gradients =
      loss != NULL ? g_tensor_compute_gradients (loss, (GTensor *[]){ shared->filters }, 1, NULL,
                                                 FALSE, error)
                   : NULL;
  double n_pixels = (task.height - 2) * (task.width - 2);

  return gradients != NULL
         && check_result (gradients->pdata[0], (gint64) CHANNELS * CHANNELS * 9, 3,
                          n_pixels * (task.base + (task.width - 3) / 2.), n_pixels, 0, error);
}

/* A square whose rows are all base + x, times itself. */
static inline gboolean
multiply (const Shared *shared, Task task, GError **error)
{
  gint64 n = 4 * (gint64) task.width;
  g_autoptr (GTensor) rows =
      g_tensor_as_strided (shared->ramp, LIST (n, n), LIST (0, 1), task.base, NULL);
  g_autoptr (GTensor) square = g_tensor_contiguous (rows, error);
  g_autoptr (GTensor) product = square != NULL ? g_tensor_matmul (square, square, error) : NULL;
  double row_sum = (double) n * (task.base + (double) (n - 1) / 2);

  return check_result (product, n * n, n, row_sum * task.base, row_sum, 0, error);
}

static inline GHashTable *
new_inputs (GTensor *image)
{
  GHashTable *inputs = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_object_unref);

  g_hash_table_insert (inputs, (gpointer) "x", image);
  return inputs;
}

static inline gboolean
check_outputs (GPtrArray *taken, Task task, GError **error)
{
  g_autoptr (GPtrArray) outputs = taken;

  return outputs != NULL && check_convolved (outputs->pdata[0], task, error);
}

static inline gboolean
infer (const Shared *shared, Task task, GError **error)
{
  g_autoptr (GHashTable) inputs = new_inputs (new_image (shared, task));

  return check_outputs (g_tensor_model_run (shared->model, inputs, NULL, error), task, error);
}

static inline gboolean
load_and_infer (const Shared *shared, Task task, GError **error)
{
  g_autoptr (GTensorModel) model = g_tensor_model_new_from_bytes (shared->model_bytes, error);

  return model != NULL && infer (&(Shared){ .ramp = shared->ramp, .model = model }, task, error);
}

static inline void
store_result (GObject *source, GAsyncResult *result, gpointer slot)
{
  *(GAsyncResult **) slot = g_object_ref (result);
}

static inline gboolean
infer_async (const Shared *shared, Task task, GError **error)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GMainContextPusher) pusher = g_main_context_pusher_new (context);
  g_autoptr (GHashTable) inputs = new_inputs (new_image (shared, task));
  g_autoptr (GAsyncResult) result = NULL;

  g_tensor_model_run_async (shared->model, inputs, NULL, NULL, NULL, NULL, store_result, &result);
  while (result == NULL)
    g_main_context_iteration (context, TRUE);
  return check_outputs (g_tensor_model_run_finish (shared->model, result, error), task, error);
}

static Workload *const workloads[] = { convolve, differentiate,  multiply,
                                       infer,    load_and_infer, infer_async };

static inline void
assert_works (Workload *workload, const Shared *shared, Task task)
{
  g_autoptr (GError) error = NULL;
  gboolean has_worked = workload (shared, task, &error);

  g_assert_no_error (error);
  g_assert_true (has_worked);
}

/* The status as waitpid() gives it, which is 0 for success. */
static inline int
wait_for (pid_t child)
{
  int status = -1;

  g_assert_cmpint (child, >, 0);
  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  return status;
}

static inline void
set_limit (int resource, rlim_t value)
{
  struct rlimit limit;

  g_assert_no_errno (getrlimit (resource, &limit));
  limit.rlim_cur = MIN (value, limit.rlim_max);
  g_assert_no_errno (setrlimit (resource, &limit));
}

/* Field 0 of statm is the address space, and field 1 what is resident. */
static inline gsize
measure_process (int field)
{
  g_autofree char *text = NULL;

  ok (g_file_get_contents ("/proc/self/statm", &text, NULL, MUST));
  return g_ascii_strtoull (field == 0 ? text : strchr (text, ' '), NULL, 10)
         * sysconf (_SC_PAGESIZE);
}

/* Before 2.76 GLib has an allocator of its own, which keeps freed memory for a while, and whose
 * locks neither fork() nor a sanitizer sees. */
static inline void
restart_without_slices (char **argv)
{
  if (GLIB_CHECK_VERSION (2, 76, 0) || g_strcmp0 (g_getenv ("G_SLICE"), "always-malloc") == 0)
    return;
  g_setenv ("G_SLICE", "always-malloc", TRUE);
  g_assert_no_errno (execv ("/proc/self/exe", argv));
}
