#include "gtensor/cpu/product/packed-weights.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/core/derived.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/convolution/winograd.h"
#include "gtensor/cpu/product/panel.h"
#include "gtensor/cpu/tile.h"

#include <string.h>

/* uint8 weights are stored less this, as int8. */
#define UNSIGNED_SHIFT 128
/* Two of these, each times 255, fit in 16 bits. */
#define MAX_SMALL_WEIGHT 64

typedef struct
{
  GtPackedWeights *filters;
  const GtTensor *weight;
  GtTaskFunc pack;
  GCancellable *cancellable;
} Packing;

static void
filters_dispose (GtObject *object)
{
  GtPackedWeights *filters = (GtPackedWeights *) object;

  gt_free (filters->data);
  gt_free (filters->scales);
  gt_free (filters->sums);
  gt_free (filters->zero_points);
  gt_free (filters->transformed);
}

static GtPackedWeights *
describe (GtPackedKind kind, const GtTensor *weight, gint64 groups)
{
  static const GtObjectClass klass = { .dispose = filters_dispose };
  GtPackedWeights *filters = gt_object_new0 (&klass, sizeof *filters);

  filters->kind = kind;
  filters->groups = groups;
  filters->n_outputs = weight->sizes[0] / groups;
  filters->n_channels = weight->sizes[1];
  filters->n_panels = gt_ceil_div (filters->n_outputs, gt_panel_width ());
  filters->n_taps = weight->numel / weight->sizes[0] / weight->sizes[1];
  gt_shape_init (&filters->shape, gt_tensor_sizes (weight));
  return filters;
}

/* The weights of one tap, with a column for each output from @first on and a row per channel. */
static GtTile
tap_of (const GtTensor *weight, gint64 tap, gint64 first)
{
  gint64 size = gt_dtype_size (weight->dtype);
  gint64 offset = first * weight->strides[0];

  for (int d = weight->rank - 1; d >= 2; tap /= weight->sizes[d--])
    offset += tap % weight->sizes[d] * weight->strides[d];
  return (GtTile){ (char *) gt_tensor_data (weight) + offset * size, weight->dtype,
                   weight->strides[0] * size, weight->strides[1] * size };
}

static void
pack_panel (gint64 index, int thread, gpointer data)
{
  const Packing *packing = data;
  const GtPackedWeights *filters = packing->filters;
  gint64 width = gt_panel_width ();
  gint64 in_group = index % filters->n_panels * width;
  gint64 columns = MIN (width, filters->n_outputs - in_group);
  GtTile panel = gt_tile_packed (filters->data + index * filters->panel_bytes, GT_FLOAT32, width);

  if (columns < width)
    memset (panel.data, 0, filters->panel_bytes);
  for (gint64 tap = 0; tap < filters->n_taps; tap++)
    {
      GtTile from =
          tap_of (packing->weight, tap, index / filters->n_panels * filters->n_outputs + in_group);
      GtTile to = gt_tile_at (&panel, 0, tap * filters->n_channels);

      gt_tile_copy (&to, &from, columns, filters->n_channels);
    }
  gt_winograd_survey (packing->filters, (const float *) panel.data);
}

static void
pack_unless_cancelled (gint64 index, int thread, gpointer data)
{
  const Packing *packing = data;

  if (!g_cancellable_is_cancelled (packing->cancellable))
    packing->pack (index, thread, data);
}

static gboolean
pack_panels (GtPackedWeights *filters, const GtTensor *weight, GtTaskFunc pack,
             GCancellable *cancellable, GError **error)
{
  gint64 n_panels = filters->groups * filters->n_panels;

  filters->data = gt_alloc_n (n_panels, filters->panel_bytes, error);
  if (filters->data != NULL)
    gt_parallel_tasks (n_panels, gt_threads_for (weight->numel, GT_GRAIN), pack_unless_cancelled,
                       &(Packing){ filters, weight, pack, cancellable });
  return filters->data != NULL && !g_cancellable_set_error_if_cancelled (cancellable, error);
}

static GtPackedWeights *
new_depthwise (const GtTensor *weight, GError **error)
{
  gint64 groups = weight->sizes[0];
  g_autoptr (GtPackedWeights) filters = describe (GT_FILTERS_DEPTHWISE, weight, groups);

  filters->data = gt_alloc (weight->numel * sizeof (float), error);
  if (filters->data == NULL)
    return NULL;
  for (gint64 tap = 0; tap < filters->n_taps; tap++)
    {
      GtTile from = tap_of (weight, tap, 0);
      GtTile to = gt_tile_packed ((float *) filters->data + tap * groups, GT_FLOAT32, groups);

      gt_tile_copy (&to, &from, groups, 1);
    }
  return g_steal_pointer (&filters);
}

GtPackedWeights *
gt_packed_weights_new (GtTensor *weight, gint64 groups, GCancellable *cancellable, GError **error)
{
  /* The depthwise kernel needs a whole vector of channels, and at most two spatial dimensions. */
  if (weight->sizes[0] == groups && weight->sizes[1] == 1 && groups >= gt_panel_width () / 2
      && weight->rank <= 4)
    return new_depthwise (weight, error);

  g_autoptr (GtPackedWeights) filters = describe (GT_FILTERS_PANELS, weight, groups);
  if (__builtin_mul_overflow (filters->n_taps * filters->n_channels,
                              gt_panel_width () * sizeof (float), &filters->panel_bytes))
    filters->panel_bytes = G_MAXINT64;
  return pack_panels (filters, weight, pack_panel, cancellable, error) ? g_steal_pointer (&filters)
                                                                       : NULL;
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
  const GtPackedWeights *filters = derived;
  const Recipe *recipe = data;

  return filters->groups == recipe->groups
         && gt_ints_equal (gt_shape_sizes (&filters->shape), gt_tensor_sizes (recipe->weight));
}

static gpointer
make_filters (gconstpointer data, GError **error)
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
  static const GtDerivation derivation = { follows_recipe, make_filters };

  return gt_derive (&derivation, elements, &(Recipe){ weight, groups, cancellable }, error);
}

static void
pack_quantized_panel (gint64 index, int thread, gpointer data)
{
  const Packing *packing = data;
  const GtPackedWeights *filters = packing->filters;
  gint64 width = gt_panel_width ();
  gint64 columns = MIN (width, filters->n_outputs - index * width);
  GtTile from = tap_of (packing->weight, 0, index * width);
  int shift = from.dtype == GT_UINT8 ? UNSIGNED_SHIFT : 0;
  gint8 *panel = (gint8 *) filters->data + index * filters->panel_bytes;
  gint32 *sums = filters->sums + index * width;
  int depth = filters->depth;

  memset (panel, 0, filters->panel_bytes);
  for (gint64 channel = 0; channel < filters->n_channels; channel++)
    {
      const char *row = gt_tile_at (&from, 0, channel).data;
      gint8 *term = panel + (channel - channel % depth) * width + channel % depth;

      for (gint64 column = 0; column < columns; column++)
        sums[column] += term[depth * column] = (gint8) (row[column * from.column_stride] - shift);
    }
}

static gboolean
has_small_weights (const GtTensor *weight)
{
  int shift = weight->dtype == GT_UINT8 ? UNSIGNED_SHIFT : 0;
  int outer = ABS (weight->strides[0]) > ABS (weight->strides[1]) ? 0 : 1;
  gboolean is_small = TRUE;

  for (gint64 i = 0; i < weight->sizes[outer] && is_small; i++)
    {
      const char *line = (const char *) gt_tensor_data (weight) + i * weight->strides[outer];

      for (gint64 j = 0; j < weight->sizes[1 - outer]; j++)
        is_small &=
            ABS ((gint8) (line[j * weight->strides[1 - outer]] - shift)) <= MAX_SMALL_WEIGHT;
    }
  return is_small;
}

/* One value of four bytes for each column of the panels. */
static gpointer
spread_over_columns (const GtPackedWeights *filters, GtTensor *values, GtDType dtype,
                     GError **error)
{
  gsize n_bytes = filters->n_panels * gt_panel_width () * gt_dtype_size (dtype);
  char *columns = gt_alloc (n_bytes, error);
  if (columns == NULL)
    return NULL;

  memset (columns, 0, n_bytes);
  if (values != NULL)
    {
      GtTile from = { gt_tensor_data (values), values->dtype,
                      values->numel > 1 ? values->strides[0] * gt_dtype_size (values->dtype) : 0 };
      GtTile to = gt_tile_packed (columns, dtype, filters->n_outputs);

      gt_tile_copy (&to, &from, filters->n_outputs, 1);
    }
  return columns;
}

GtPackedWeights *
gt_packed_weights_new_quantized (GtTensor *weight, GtTensor *scales, GtTensor *zero_points,
                                 GCancellable *cancellable, GError **error)
{
  g_autoptr (GtPackedWeights) filters = describe (GT_FILTERS_QUANTIZED, weight, 1);
  gboolean has_zero_points = FALSE;

  gboolean has_quads = GT_ISA_SELECT (gt_kernel_panel)->multiply_by_quads != NULL;
  filters->depth = has_quads && (gt_isa_has_vnni () || has_small_weights (weight)) ? 4 : 2;
  filters->n_terms = gt_round_up (gt_ceil_div (filters->n_channels, filters->depth), 2);
  filters->panel_bytes = filters->n_terms * filters->depth * gt_panel_width ();
  if ((filters->sums = spread_over_columns (filters, NULL, GT_INT32, error)) == NULL
      || (filters->scales = spread_over_columns (filters, scales, GT_FLOAT32, error)) == NULL
      || (filters->zero_points = spread_over_columns (filters, zero_points, GT_INT32, error))
             == NULL
      || !pack_panels (filters, weight, pack_quantized_panel, cancellable, error))
    return NULL;

  for (gint64 column = 0; column < filters->n_outputs; column++)
    {
      filters->zero_points[column] -= weight->dtype == GT_UINT8 ? UNSIGNED_SHIFT : 0;
      has_zero_points |= filters->zero_points[column] != 0;
    }
  if (!has_zero_points)
    g_clear_pointer (&filters->zero_points, gt_free);
  return g_steal_pointer (&filters);
}

static void
unpack_quantized (const GtPackedWeights *filters, GtTensor *weight)
{
  GtTile to = tap_of (weight, 0, 0);
  gint64 width = gt_panel_width (), depth = filters->depth;
  int shift = weight->dtype == GT_UINT8 ? UNSIGNED_SHIFT : 0;

  for (gint64 channel = 0; channel < filters->n_channels; channel++)
    for (gint64 output = 0; output < filters->n_outputs; output++)
      *gt_tile_at (&to, output, channel).data =
          (char) (filters->data[output / width * filters->panel_bytes
                                + (channel - channel % depth) * width + output % width * depth
                                + channel % depth]
                  + shift);
}

/* Depthwise filters are one panel that is as wide as all outputs. */
void
gt_packed_weights_unpack (const GtPackedWeights *filters, GtTensor *weight)
{
  gboolean is_depthwise = filters->kind == GT_FILTERS_DEPTHWISE;
  gint64 width = is_depthwise ? filters->groups : gt_panel_width ();
  gint64 n_outputs = is_depthwise ? filters->groups : filters->n_outputs;
  char *panel = filters->data;

  if (filters->kind == GT_FILTERS_QUANTIZED)
    {
      unpack_quantized (filters, weight);
      return;
    }
  for (gint64 group = 0; group < weight->sizes[0]; group += n_outputs)
    for (gint64 first = 0; first < n_outputs; first += width, panel += filters->panel_bytes)
      for (gint64 tap = 0; tap < filters->n_taps; tap++)
        {
          GtTile rows = gt_tile_packed (panel, GT_FLOAT32, width);
          GtTile from = gt_tile_at (&rows, 0, tap * filters->n_channels);
          GtTile to = tap_of (weight, tap, group + first);

          gt_tile_copy (&to, &from, MIN (width, n_outputs - first), filters->n_channels);
        }
}
