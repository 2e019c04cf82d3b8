#include "gtensor/ops/value/print.h"

#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/quantized/quantized.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/dnnl/backend.h"

#include <math.h>

#define MAX_EDGE_ITEMS 3
#define LINE_WIDTH 80

typedef struct
{
  const GtTensor *tensor;
  /* How many indices show at each end of a long dimension. */
  gint64 edge;
  /* The addresses of the elements that show, and later their text, in order. */
  GPtrArray *items;
  guint next_item;
  gsize item_width;
} Printer;

static gboolean
is_cut (const Printer *printer, int dim)
{
  return printer->tensor->sizes[dim] > 2 * printer->edge;
}

static gint64
n_shown (const Printer *printer, int dim)
{
  return is_cut (printer, dim) ? 2 * printer->edge : printer->tensor->sizes[dim];
}

static void
choose_edge (Printer *printer)
{
  for (printer->edge = G_MAXINT64 / 2; printer->edge > 1;
       printer->edge = MIN (printer->edge - 1, MAX_EDGE_ITEMS))
    {
      gint64 count = 1;

      for (int dim = 0; dim < printer->tensor->rank; dim++)
        count *= n_shown (printer, dim);
      if (count <= GT_PRINT_MAX_ELEMENTS)
        return;
    }
}

static void
collect (Printer *printer, int dim, char *data)
{
  const GtTensor *tensor = printer->tensor;

  if (dim == tensor->rank)
    {
      g_ptr_array_add (printer->items, data);
      return;
    }
  for (gint64 i = 0, count = n_shown (printer, dim); i < count; i++)
    {
      gint64 index = i < printer->edge ? i : tensor->sizes[dim] - count + i;

      collect (printer, dim + 1,
               data + index * tensor->strides[dim] * gt_dtype_size (tensor->dtype));
    }
}

/* One format for all the numbers, so that they line up. */
static const char *
choose_float_format (const Printer *printer)
{
  gboolean are_whole = TRUE;
  double smallest = INFINITY;
  double largest = 0;

  for (guint i = 0; i < printer->items->len; i++)
    {
      double parts[2];

      gt_convert (parts, GT_COMPLEX128, printer->items->pdata[i], printer->tensor->dtype, 1);
      for (int part = 0; part < 2; part++)
        if (isfinite (parts[part]) && parts[part] != 0)
          {
            are_whole &= parts[part] == floor (parts[part]);
            smallest = fmin (smallest, fabs (parts[part]));
            largest = fmax (largest, fabs (parts[part]));
          }
    }
  if (largest >= 1e8 || smallest < 1e-4)
    return "%.4e";
  return are_whole ? "%#.0f" : "%.4f";
}

static void
append_float (GString *text, const char *format, double value)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_string_append (text,
                   isnan (value) ? "nan" : g_ascii_formatd (digits, sizeof digits, format, value));
}

static char *
format_item (gconstpointer item, GtDType dtype, const char *float_format)
{
  GString *text = g_string_new (NULL);
  double parts[2];
  gint64 integer;

  gt_convert (parts, GT_COMPLEX128, item, dtype, 1);
  gt_convert (&integer, GT_INT64, item, dtype, 1);
  if (dtype == GT_BOOL)
    g_string_append (text, integer ? "true" : "false");
  else if (gt_dtype_category (dtype) == GT_CATEGORY_INTEGER)
    g_string_printf (text, dtype == GT_UINT64 ? "%" PRIu64 : "%" PRId64, integer);
  else
    append_float (text, float_format, parts[0]);

  if (gt_dtype_category (dtype) == GT_CATEGORY_COMPLEX)
    {
      g_string_append_c (text, signbit (parts[1]) ? '-' : '+');
      append_float (text, float_format, fabs (parts[1]));
      g_string_append_c (text, 'j');
    }
  return g_string_free (text, FALSE);
}

static int
column_of (const GString *text)
{
  const char *line = memrchr (text->str, '\n', text->len);

  return (int) (line != NULL ? text->str + text->len - line - 1 : (gssize) text->len);
}

/* A comma, then a space or as many line breaks as there are dimensions inside. */
static void
append_separator (const Printer *printer, GString *text, int dim, int indent)
{
  int n_breaks = printer->tensor->rank - 1 - dim;

  if (n_breaks == 0 && column_of (text) + printer->item_width + strlen (", ,") > LINE_WIDTH)
    n_breaks = 1;
  g_string_append_printf (text, ",%.*s%*s", n_breaks, "\n\n", n_breaks > 0 ? indent : 1, "");
}

static void
append_block (Printer *printer, GString *text, int dim)
{
  if (dim == printer->tensor->rank)
    {
      g_string_append_printf (text, "%*s", (int) printer->item_width,
                              (char *) printer->items->pdata[printer->next_item++]);
      return;
    }

  g_string_append_c (text, '[');
  int indent = column_of (text);
  for (gint64 i = 0; i < n_shown (printer, dim); i++)
    {
      if (i == printer->edge && is_cut (printer, dim))
        {
          append_separator (printer, text, dim, indent);
          g_string_append (text, "...");
        }
      if (i > 0)
        append_separator (printer, text, dim, indent);
      append_block (printer, text, dim + 1);
    }
  g_string_append_c (text, ']');
}

/* Returns whether the text shows the tensor's sizes. */
static gboolean
append_elements (GString *text, GtTensor *tensor)
{
  g_autoptr (GtTensor) dense = gt_tensor_to_dense (tensor, NULL);
  g_autoptr (GPtrArray) items = g_ptr_array_new ();
  Printer printer = { .tensor = dense, .items = items };

  if (dense == NULL || dense->numel == 0)
    {
      g_string_append (text, dense == NULL ? "..." : "[]");
      return dense != NULL && dense->rank == 1;
    }

  choose_edge (&printer);
  collect (&printer, 0, gt_tensor_data (dense));
  const char *float_format = choose_float_format (&printer);
  for (guint i = 0; i < items->len; i++)
    {
      items->pdata[i] = format_item (items->pdata[i], dense->dtype, float_format);
      printer.item_width = MAX (printer.item_width, strlen (items->pdata[i]));
    }
  g_ptr_array_set_free_func (items, g_free);
  append_block (&printer, text, 0);
  return items->len == dense->numel;
}

static void
append_parts (GString *text, const GtTensor *sparse)
{
  const char *names[GT_N_SPARSE_PARTS] = {
    [GT_SPARSE_VALUES] = "values",
    [GT_SPARSE_INDICES] = sparse->kind == GT_TENSOR_COO ? "indices" : "columns",
    [GT_SPARSE_ROW_POINTERS] = "row_pointers",
  };
  int indent = column_of (text);

  for (int part = GT_N_SPARSE_PARTS - 1; part >= 0; part--)
    if (sparse->parts[part] != NULL)
      {
        g_string_append_printf (text, "%s=", names[part]);
        append_elements (text, sparse->parts[part]);
        if (part > 0)
          g_string_append_printf (text, ",\n%*s", indent, "");
      }
}

char *
gt_tensor_to_string (GtTensor *tensor)
{
  static const char *const layouts[] = {
    [GT_TENSOR_OPAQUE] = "opaque", [GT_TENSOR_COO] = "sparse_coo", [GT_TENSOR_CSR] = "sparse_csr"
  };

  if (tensor->kind == GT_TENSOR_UNDEFINED)
    return g_strdup ("tensor(undefined)");

  GString *text = g_string_new ("tensor(");
  if (gt_tensor_is_sparse (tensor))
    append_parts (text, tensor);
  if (gt_tensor_is_sparse (tensor) || !append_elements (text, tensor))
    g_string_append_printf (text, ", sizes=%s", GT_SIZES_TEXT (tensor));
  g_string_append_printf (text, ", dtype=%s", gt_dtype_name (tensor->dtype));
  if (gt_tensor_is_quantized (tensor))
    g_string_append_printf (text, ", quantization=%s",
                            gt_block_type_name (gt_quantized_get_type (tensor)));
  else if (!gt_tensor_has_storage (tensor))
    g_string_append_printf (text, ", layout=%s",
                            gt_dnnl_is_tensor (tensor) ? "dnnl" : layouts[tensor->kind]);
  if (gt_tensor_requires_grad (tensor))
    g_string_append (text, ", requires_grad=true");
  g_string_append_c (text, ')');
  return g_string_free (text, FALSE);
}
