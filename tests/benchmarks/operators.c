/* GTensor's side of suites/operators.py, through the public C API. It obeys compare.py's commands
 * as worker.py does. */
#include "timing.h"

#include <gtensor/gtensor.h>
#include <stdio.h>

#define LIST(...)                                                                                  \
  (const gint64[]){ __VA_ARGS__ }, sizeof ((gint64[]){ __VA_ARGS__ }) / sizeof (gint64)
#define ALL_DIMS NULL, 0, FALSE
#define CHANNELS 16

/* The inputs, as the suite describes them. */
static gint64 side;
static GTensor *x, *y, *x_transposed, *x_stepped, *y_stepped, *flat, *row, *column, *mask, *rows,
    *pixels, *images, *two;
static GTensor *x64, *y64, *ints;
static GPtrArray *inputs;

static GTensor *
second_result (GTensor *first, GTensor **second)
{
  g_object_unref (*second);
  return first;
}

/* clang-format off */
#define WORKLOADS(X) \
  X (add, g_tensor_add (x, y, NULL)) \
  X (add_row, g_tensor_add (x, row, NULL)) \
  X (mul_column, g_tensor_mul (x, column, NULL)) \
  X (add_transposed, g_tensor_add (y, x_transposed, NULL)) \
  X (add_stepped, g_tensor_add (x_stepped, y_stepped, NULL)) \
  X (mul_scalar, g_tensor_mul (x, two, NULL)) \
  X (add_int64, g_tensor_add (ints, ints, NULL)) \
  X (compare, g_tensor_lt (x, y, NULL)) \
  X (where, g_tensor_where (mask, x, y, NULL)) \
  X (cast_uint8, g_tensor_cast (pixels, G_TENSOR_DTYPE_FLOAT32, NULL)) \
  X (exp, g_tensor_exp (x, NULL)) \
  X (log, g_tensor_log (x, NULL)) \
  X (tanh, g_tensor_tanh (x, NULL)) \
  X (sin, g_tensor_sin (x, NULL)) \
  X (gelu, g_tensor_gelu (x, G_TENSOR_GELU_APPROXIMATION_NONE, NULL)) \
  X (sum, g_tensor_sum (x, ALL_DIMS, NULL)) \
  X (sum_rows, g_tensor_sum (x, LIST (0), FALSE, NULL)) \
  X (max_columns, g_tensor_max (x, LIST (1), FALSE, NULL)) \
  X (argmax, g_tensor_argmax (x, ALL_DIMS, NULL)) \
  X (var, g_tensor_var (x, ALL_DIMS, 0, NULL)) \
  X (cumsum, g_tensor_cumsum (x, 1, FALSE, NULL)) \
  X (sort, g_tensor_sort (flat, 0, FALSE, NULL)) \
  X (topk, second_result (g_tensor_topk (x, 5, 1, TRUE, &indices, NULL), &indices)) \
  X (transposed_copy, g_tensor_contiguous (x_transposed, NULL)) \
  X (cat, g_tensor_cat ((GTensor *[]){ x, y }, 2, 1, NULL)) \
  X (take_rows, g_tensor_index_select (x, 0, rows, NULL)) \
  X (select_by_mask, g_tensor_index (x, "?", &mask, 1, NULL)) \
  X (softmax, g_tensor_softmax (x, 1, NULL)) \
  X (layer_norm, g_tensor_layer_norm (x, NULL, 0, row, row, 1e-5, NULL)) \
  X (max_pool, g_tensor_max_pool2d (images, LIST (3), LIST (2), LIST (1), NULL, 0, FALSE, NULL)) \
  X (matmul, g_tensor_matmul (x, y, NULL)) \
  X (matmul_float64, g_tensor_matmul (x64, y64, NULL)) \
  X (randn, g_tensor_randn (LIST (side, side), G_TENSOR_DTYPE_FLOAT32, G_TENSOR_LAYOUT_STRIDED, NULL, NULL))

#define DEFINE(name, call) \
  static GTensor *run_##name (void) { G_GNUC_UNUSED GTensor *indices = NULL; return call; }
#define ENTRY(name, call) { #name, run_##name },
/* clang-format on */

WORKLOADS (DEFINE)

typedef struct
{
  const char *name;
  GTensor *(*run) (void);
} Workload;

static const Workload workloads[] = { WORKLOADS (ENTRY) };

static GTensor *
keep (GTensor *tensor)
{
  g_ptr_array_add (inputs, tensor);
  return tensor;
}

/* The suite's uniform(): SplitMix64's mixing of a counter. */
static GTensor *
uniform (guint64 seed, double scale, GTensorDType dtype, const gint64 *sizes, gsize rank)
{
  gsize count = sizes[0] * (rank > 1 ? sizes[1] : 1);
  g_autofree double *values = g_new (double, count);

  for (gsize i = 0; i < count; i++)
    {
      guint64 bits = ((seed << 32) + i) * 0x9e3779b97f4a7c15;

      bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
      bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
      values[i] = ((double) (bits >> 41) + 0.5) * 0x1p-23 * scale;
    }
  return keep (g_tensor_new_from_doubles (values, count, sizes, rank, dtype, NULL));
}

static void
make_inputs (void)
{
  g_ptr_array_set_size (inputs, 0);
  x = uniform (1, 4, G_TENSOR_DTYPE_FLOAT32, LIST (side, side));
  y = uniform (2, 4, G_TENSOR_DTYPE_FLOAT32, LIST (side, side));
  row = uniform (3, 4, G_TENSOR_DTYPE_FLOAT32, LIST (side));
  rows = uniform (4, (double) side, G_TENSOR_DTYPE_INT64, LIST (side));
  pixels = uniform (5, 256, G_TENSOR_DTYPE_UINT8, LIST (side, side));
  x_transposed = keep (g_tensor_transpose (x, 0, 1, NULL));
  x_stepped = keep (g_tensor_index (x, ":, ::2", NULL, 0, NULL));
  y_stepped = keep (g_tensor_index (y, ":, 1::2", NULL, 0, NULL));
  flat = keep (g_tensor_reshape (x, LIST (-1), NULL));
  column = keep (g_tensor_unsqueeze (row, 1, NULL));
  images = keep (g_tensor_reshape (x, LIST (1, CHANNELS, side / 4, side / 4), NULL));
  mask = keep (g_tensor_lt (x, y, NULL));
  x64 = keep (g_tensor_cast (x, G_TENSOR_DTYPE_FLOAT64, NULL));
  y64 = keep (g_tensor_cast (y, G_TENSOR_DTYPE_FLOAT64, NULL));
  ints = keep (g_tensor_cast (pixels, G_TENSOR_DTYPE_INT64, NULL));
  two = keep (g_tensor_new_scalar (2));
}

/* @text is a name and a side, as in "add 1024×1024". */
static const Workload *
load (const char *text)
{
  g_auto (GStrv) words = g_strsplit (text, " ", 2);
  gint64 wanted_side = g_ascii_strtoll (words[1], NULL, 10);

  if (side != wanted_side)
    {
      side = wanted_side;
      make_inputs ();
    }
  for (gsize i = 0; i < G_N_ELEMENTS (workloads); i++)
    if (g_str_equal (workloads[i].name, words[0]))
      return &workloads[i];
  g_error ("no workload %s", words[0]);
}

static void
save (const Workload *workload, const char *path)
{
  g_autoptr (GTensor) result = workload->run ();
  gsize length;
  g_autofree double *values = g_tensor_to_doubles (result, &length, NULL);

  g_file_set_contents_full (path, (char *) values, (gssize) (length * sizeof *values),
                            G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

static void
run_and_drop (gpointer workload)
{
  g_object_unref (((Workload *) workload)->run ());
}

int
main (int argc, char **argv)
{
  const Workload *workload = workloads;
  char line[BUFSIZ];

  inputs = g_ptr_array_new_with_free_func (g_object_unref);
  while (fgets (line, sizeof line, stdin) != NULL)
    {
      g_auto (GStrv) words = g_strsplit (g_strchomp (line), " ", 2);
      double answer = 0;

      if (g_str_equal (words[0], "load"))
        workload = load (words[1]);
      else if (g_str_equal (words[0], "save"))
        save (workload, words[1]);
      else
        answer = median_time (run_and_drop, (gpointer) workload, g_ascii_strtod (words[1], NULL));
      g_print ("%g\n", answer);
    }
  return 0;
}
