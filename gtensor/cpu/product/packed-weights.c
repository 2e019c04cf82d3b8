#include "gtensor/cpu/product/packed-weights.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/core/derived.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/integer/winograd.h"
#include "gtensor/cpu/product/outliers.h"
#include "gtensor/cpu/tile.h"

#include <string.h>

static void
packed_weights_dispose (GtObject *object)
{
  GtPackedWeights *packed = (GtPackedWeights *) object;

  gt_free (packed->data);
  gt_free (packed->scales);
  gt_free (packed->sums);
  gt_free (packed->zero_points);
  gt_free (packed->outliers);
  gt_free (packed->first_outliers);
  gt_unref (packed->winograd);
  gt_unref (packed->as_bfloat16);
  gt_unref (packed->as_int8);
}

GtPackedWeights *
gt_packed_weights_new_empty (GtInts sizes, gint64 groups)
{
  static const GtObjectClass klass = { .dispose = packed_weights_dispose };
  GtPackedWeights *packed = gt_object_new0 (&klass, sizeof *packed);

  gt_shape_init (&packed->shape, sizes);
  packed->groups = groups;
  packed->n_outputs = sizes.values[0] / groups;
  packed->n_channels = sizes.values[1];
  packed->n_taps = gt_ints_product (sizes) / sizes.values[0] / sizes.values[1];
  packed->width = gt_panel_width ();
  packed->n_panels = gt_ceil_div (packed->n_outputs, packed->width);
  packed->total_panels = groups * packed->n_panels;
  return packed;
}

static gboolean
suits_depthwise (const GtPackedWeights *packed, gboolean takes_bytes)
{
  gint64 n_lanes = gt_panel_width () / 2, n_channels = packed->n_channels;
  gboolean fills_vector = packed->shape.sizes[0] >= n_lanes;

  if (packed->shape.rank < 3 || packed->shape.rank > 4)
    return FALSE;
  if (packed->n_outputs != n_channels)
    return !takes_bytes && n_channels == 1 && packed->groups >= n_lanes
           && n_lanes % packed->n_outputs == 0;
  if (takes_bytes)
    return n_channels == 1 && fills_vector && packed->n_taps <= GT_MAX_FLOAT_BYTE_PRODUCTS;
  return n_channels == 1 || (packed->groups > 1 && fills_vector && n_lanes % n_channels == 0);
}

/* All but the data. */
static GtPackedWeights *
describe (const GtTensor *weight, gint64 groups, const GtWeightFormat *format)
{
  GtPackedWeights *packed = gt_packed_weights_new_empty (gt_tensor_sizes (weight), groups);

  packed->is_depthwise = suits_depthwise (packed, format->dtype == GT_INT8);
  packed->format = packed->is_depthwise ? gt_float32_weight_format : format;
  packed->kernel = gt_isa_find_build (packed->format->kernels);
  if (packed->is_depthwise)
    {
      packed->width = weight->sizes[0];
      packed->total_panels = 1;
    }
  packed->panel_rows =
      gt_round_up (packed->n_taps * packed->n_channels, packed->format->block_size);
  if (__builtin_mul_overflow (packed->panel_rows,
                              packed->width * gt_dtype_size (packed->format->dtype),
                              &packed->panel_bytes))
    packed->panel_bytes = G_MAXINT64;
  return packed;
}

typedef struct
{
  GtPackedWeights *packed;
  const GtTensor *weight;
  GCancellable *cancellable;
} Packing;

static void
pack_panel (gint64 index, int thread, gpointer data)
{
  const Packing *packing = data;

  if (!g_cancellable_is_cancelled (packing->cancellable))
    packing->packed->format->pack (packing->packed, index, packing->weight);
}

static gboolean
pack_panels (GtPackedWeights *packed, const GtTensor *weight, GCancellable *cancellable,
             GError **error)
{
  packed->data = gt_alloc_n (packed->total_panels, packed->panel_bytes, error);
  if (packed->data != NULL)
    gt_parallel_tasks (packed->total_panels, gt_threads_for (weight->numel, GT_GRAIN), pack_panel,
                       &(Packing){ packed, weight, cancellable });
  return packed->data != NULL && !g_cancellable_set_error_if_cancelled (cancellable, error);
}

GtPackedWeights *
gt_packed_weights_new (GtTensor *weight, gint64 groups, GCancellable *cancellable, GError **error)
{
  g_autoptr (GtPackedWeights) packed =
      describe (weight, groups, gt_weight_format_for_floats (weight->dtype));

  return pack_panels (packed, weight, cancellable, error) ? g_steal_pointer (&packed) : NULL;
}

typedef struct
{
  const float *values;
  _Atomic gboolean has_wider;
} Survey;

static void
look_for_wider (gint64 begin, gint64 end, int thread, gpointer data)
{
  Survey *survey = data;

  for (gint64 first = begin; first < end && !survey->has_wider; first += GT_GRAIN)
    if (!gt_floats_fit_float16 (survey->values + first, MIN (GT_GRAIN, end - first)))
      survey->has_wider = TRUE;
}

GtPackedWeights *
gt_packed_weights_new_narrowed (GtTensor *weight, GCancellable *cancellable, GError **error)
{
  Survey survey = { gt_tensor_data (weight),
                    weight->dtype != GT_FLOAT32 || !weight->is_contiguous };

  gt_parallel_for (weight->numel, gt_threads_for (weight->numel, GT_GRAIN), look_for_wider,
                   &survey);

  g_autoptr (GtTensor) narrow =
      survey.has_wider ? gt_ref (weight) : gt_cpu_clone (weight, GT_FLOAT16, error);
  return narrow != NULL ? gt_packed_weights_new (narrow, 1, cancellable, error) : NULL;
}

typedef struct
{
  GtTensor *weight;
  gint64 groups;
  GCancellable *cancellable;
} Recipe;

static gboolean
follows_recipe (gconstpointer derived, gconstpointer data)
{
  const GtPackedWeights *packed = derived;
  const Recipe *recipe = data;

  return packed->groups == recipe->groups
         && gt_ints_equal (gt_shape_sizes (&packed->shape), gt_tensor_sizes (recipe->weight));
}

static gpointer
pack_by_recipe (gconstpointer data, GError **error)
{
  const Recipe *recipe = data;
  g_autoptr (GtTensor) dense = gt_tensor_to_dense (recipe->weight, error);

  return dense != NULL ? gt_packed_weights_new (dense, recipe->groups, recipe->cancellable, error)
                       : NULL;
}

GtPackedWeights *
gt_packed_weights_obtain (GtTensor *weight, const GtTensor *elements, gint64 groups,
                          GCancellable *cancellable, GError **error)
{
  static const GtDerivation derivation = { follows_recipe, pack_by_recipe };

  return gt_derive (&derivation, elements, &(Recipe){ weight, groups, cancellable }, error);
}

gpointer
gt_packed_weights_spread (const GtPackedWeights *packed, const GtTensor *values, GtDType dtype,
                          GError **error)
{
  gint64 size = gt_dtype_size (dtype);
  gint64 n_rows = packed->is_depthwise ? 1 : packed->groups;
  gint64 n_outputs = packed->shape.sizes[0] / n_rows, n_columns = packed->n_panels * packed->width;
  char *columns = gt_alloc_n (n_rows * n_columns, size, error);
  if (columns == NULL)
    return NULL;

  memset (columns, 0, n_rows * n_columns * size);
  if (values != NULL)
    {
      gint64 stride = 0;

      for (int d = 0; d < values->rank; d++)
        if (values->sizes[d] > 1)
          stride = values->strides[d] * gt_dtype_size (values->dtype);
      gt_tile_copy (&(GtTile){ columns, dtype, size, n_columns * size },
                    &(GtTile){ gt_tensor_data (values), values->dtype, stride, n_outputs * stride },
                    n_outputs, n_rows);
    }
  return columns;
}

/* Depthwise weights are floats, so they can do without zero points. */
static void
subtract_zero_points (GtPackedWeights *packed)
{
  for (gint64 i = 0; i < packed->n_taps * packed->width; i++)
    ((float *) packed->data)[i] -= (float) packed->zero_points[i % packed->width];
  g_clear_pointer (&packed->zero_points, gt_free);
}

static void
shift_zero_points (GtPackedWeights *packed, GtDType dtype)
{
  gboolean has_zero_points = FALSE;

  for (gint64 column = 0; column < packed->total_panels * packed->width; column++)
    if (column % (packed->n_panels * packed->width) < packed->n_outputs)
      has_zero_points |= (packed->zero_points[column] -= gt_weight_shift (dtype)) != 0;
  if (!has_zero_points)
    g_clear_pointer (&packed->zero_points, gt_free);
}

static GtPackedWeights *
pack_quantized (const GtWeightFormat *format, GtTensor *weight, gint64 groups, GtTensor *scales,
                GtTensor *zero_points, GCancellable *cancellable, GError **error)
{
  g_autoptr (GtPackedWeights) packed = describe (weight, groups, format);

  if ((packed->sums = gt_packed_weights_spread (packed, NULL, GT_INT32, error)) == NULL
      || (scales != NULL
          && (packed->scales = gt_packed_weights_spread (packed, scales, GT_FLOAT32, error))
                 == NULL)
      || (packed->zero_points = gt_packed_weights_spread (packed, zero_points, GT_INT32, error))
             == NULL
      || !pack_panels (packed, weight, cancellable, error))
    return NULL;
  if (packed->is_depthwise)
    subtract_zero_points (packed);
  else
    shift_zero_points (packed, weight->dtype);
  return g_steal_pointer (&packed);
}

GtPackedWeights *
gt_packed_weights_new_quantized (GtTensor *weight, gint64 groups, gboolean is_dense_window,
                                 GtTensor *scales, GtTensor *zero_points, GCancellable *cancellable,
                                 GError **error)
{
  const GtWeightFormat *format = gt_weight_format_for_int8 (TRUE);

  if (!((const GtPanelKernel *) gt_isa_find_build (format->kernels))->saturates)
    return pack_quantized (format, weight, groups, scales, zero_points, cancellable, error);
  if (!(is_dense_window && groups == 1 && gt_integer_winograd_suits (gt_tensor_sizes (weight))))
    {
      g_autoptr (GtPackedWeights) packed =
          pack_quantized (format, weight, groups, scales, zero_points, cancellable, error);
      gboolean is_exact = TRUE;

      if (packed == NULL
          || !(packed->is_depthwise || gt_packed_weights_split_outliers (packed, &is_exact, error)))
        return NULL;
      if (is_exact)
        return g_steal_pointer (&packed);
    }
  return pack_quantized (gt_weight_format_for_int8 (FALSE), weight, groups, scales, zero_points,
                         cancellable, error);
}

static gboolean
have_same_bytes (gconstpointer a, gconstpointer b, gsize n_bytes)
{
  return a == NULL || b == NULL ? a == b : memcmp (a, b, n_bytes) == 0;
}

static gboolean
are_equal (gconstpointer first, gconstpointer second)
{
  const GtPackedWeights *a = first, *b = second;
  gsize column_bytes = a->total_panels * a->width * sizeof (gint32);

  return a->kernel == b->kernel && a->groups == b->groups && a->panel_bytes == b->panel_bytes
         && gt_ints_equal (gt_shape_sizes (&a->shape), gt_shape_sizes (&b->shape))
         && a->layout.block_length == b->layout.block_length
         && a->layout.scale_size == b->layout.scale_size
         && a->layout.zero_point == b->layout.zero_point && a->layout.table == b->layout.table
         && have_same_bytes (a->scales, b->scales, column_bytes)
         && have_same_bytes (a->zero_points, b->zero_points, column_bytes)
         && have_same_bytes (a->first_outliers, b->first_outliers,
                             (a->total_panels + 1) * sizeof (gint64))
         && (a->outliers == NULL
             || have_same_bytes (a->outliers, b->outliers,
                                 a->first_outliers[a->total_panels] * GT_OUTLIER_BYTES (a->width)))
         && have_same_bytes (a->data, b->data, a->total_panels * a->panel_bytes);
}

static gpointer
keep (gconstpointer packed, GError **error)
{
  return gt_ref ((gpointer) packed);
}

GtPackedWeights *
gt_packed_weights_share (GtPackedWeights *packed, const GtTensor *source, GError **error)
{
  static const GtDerivation derivation = { are_equal, keep };
  g_autoptr (GtPackedWeights) taken = packed;

  return packed != NULL ? gt_derive (&derivation, source, packed, error) : NULL;
}

void
gt_packed_weights_unpack (const GtPackedWeights *packed, GtTensor *weight)
{
  for (gint64 index = 0; index < packed->total_panels; index++)
    packed->format->unpack (packed, index, weight);
}

void
gt_packed_weights_read_row (const GtPackedWeights *packed, gint64 output, float *values)
{
  gint64 size = gt_dtype_size (packed->format->dtype), step = packed->format->interleave;
  char *column = gt_packed_weights_panel (packed, output / packed->width)
                 + output % packed->width * step * size;

  for (gint64 first = 0; first < step; first++)
    gt_tile_copy (
        &(GtTile){ (char *) (values + first), GT_FLOAT32, step * (gint64) sizeof (float) },
        &(GtTile){ column + first * size, packed->format->dtype, step * packed->width * size },
        gt_ceil_div (packed->n_channels - first, step), 1);
}
