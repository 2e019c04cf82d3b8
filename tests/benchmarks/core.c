/* Prints the table of suites/core.py. */
#include "gtensor/core/value/value.h"
#include "timing.h"

#include <gtensor/gtensor.h>

#define SECONDS 0.5

static void
print_row (const char *work, TimedFunc call, gpointer data)
{
  double seconds = median_time (call, data, SECONDS);

  g_print (seconds < 1e-5 ? "| %s | %.1f ns |\n" : "| %s | %.2f ms |\n", work,
           seconds * (seconds < 1e-5 ? 1e9 : 1e3));
}

static GTensor *
new_ones (gint64 size, gsize rank)
{
  const gint64 sizes[] = { size, size, size, size, size, size, size, size };

  return g_tensor_ones (sizes, rank, G_TENSOR_DTYPE_FLOAT32, G_TENSOR_LAYOUT_STRIDED, NULL);
}

static void
add (gpointer tensor)
{
  g_object_unref (g_tensor_add (tensor, tensor, NULL));
}

static void
make_object (gpointer unused)
{
  g_object_unref (g_object_new (G_TYPE_OBJECT, NULL));
}

static void
get_numel (gpointer tensor)
{
  g_tensor_get_numel (tensor);
}

static void
is_contiguous (gpointer tensor)
{
  g_tensor_is_contiguous (tensor, NULL);
}

static GtTensor *volatile sink;

static void
borrow_tensor (gpointer value)
{
  sink = gt_value_peek_tensor (value);
}

static void
share_tensor (gpointer value)
{
  g_auto (GtValue) copy = gt_value_copy (value);

  sink = copy.tensor;
}

static GIValue *
new_list (int length)
{
  GIValue *list = g_ivalue_new_list (G_TENSOR_TAG_TENSOR, NULL, 0, NULL);

  for (int i = 0; i < length; i++)
    {
      g_autoptr (GTensor) tensor = new_ones (1, 1);
      g_autoptr (GIValue) item = g_ivalue_new_tensor (tensor);

      g_ivalue_append (list, item, NULL);
    }
  return list;
}

static void
overlaps (gpointer lists)
{
  g_ivalue_overlaps (((GIValue **) lists)[0], ((GIValue **) lists)[1]);
}

static void
print_overlaps (const char *work, int length)
{
  g_autoptr (GIValue) first = new_list (length);
  g_autoptr (GIValue) second = new_list (length);

  print_row (work, overlaps, (GIValue *[]){ first, second });
}

int
main (int argc, char **argv)
{
  g_autoptr (GTensor) vector = new_ones (4, 1);
  g_autoptr (GTensor) deep = new_ones (2, 8);
  g_auto (GtValue) value =
      gt_value_take (GT_TAG_TENSOR, gt_tensor_new (GT_FLOAT32, GT_NO_INTS, NULL));

  g_print ("| Work | Time |\n| --- | --- |\n");
  print_row ("Add of four floats, result freed", add, vector);
  print_row ("For comparison, making and freeing an empty GObject", make_object, NULL);
  print_row ("`get_numel`, rank 1", get_numel, vector);
  print_row ("`get_numel`, rank 8", get_numel, deep);
  print_row ("`is_contiguous`, rank 1", is_contiguous, vector);
  print_row ("`is_contiguous`, rank 8", is_contiguous, deep);
  print_row ("Borrowing a value's tensor in the core: no atomic operation", borrow_tensor, &value);
  print_row ("Sharing and dropping it instead: two", share_tensor, &value);
  print_overlaps ("`overlaps`, two disjoint lists of 10,000 tensors", 10000);
  print_overlaps ("`overlaps`, two disjoint lists of 100,000 tensors", 100000);
  return 0;
}
