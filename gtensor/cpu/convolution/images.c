#include "gtensor/cpu/convolution/images.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/tile.h"

#include <string.h>

/* Dense, with dimension 1 innermost. */
static GtGeometry
image_geometry (GtInts sizes)
{
  GtGeometry geometry = { .rank = (int) sizes.length, .strides[1] = 1 };
  gint64 stride = sizes.values[1];

  memcpy (geometry.sizes, sizes.values, sizes.length * sizeof (gint64));
  for (int d = geometry.rank - 1; d >= 2; stride *= sizes.values[d--])
    geometry.strides[d] = stride;
  geometry.strides[0] = stride;
  return geometry;
}

GtTensor *
gt_images_new (GtDType dtype, GtInts sizes, GError **error)
{
  GtTensor *tensor = gt_tensor_new (dtype, sizes, error);

  if (tensor != NULL)
    {
      GtGeometry geometry = image_geometry (sizes);

      gt_tensor_set_geometry (tensor, &geometry, NULL);
    }
  return tensor;
}

gint64
gt_images_get_pitch (const GtTensor *tensor)
{
  gint64 pitch = 0, n_pixels = 1;

  if (tensor->sizes[1] > 1 && tensor->strides[1] != 1)
    return 0;
  for (int d = tensor->rank - 1; d >= 0; d--)
    if (d != 1 && tensor->sizes[d] > 1)
      {
        if (n_pixels == 1)
          pitch = tensor->strides[d];
        if (pitch < tensor->sizes[1] || tensor->strides[d] != pitch * n_pixels)
          return 0;
        n_pixels *= tensor->sizes[d];
      }
  return n_pixels > 1 ? pitch : tensor->sizes[1];
}

GtTensor *
gt_images_from (GtTensor *tensor, GtDType dtype, GError **error)
{
  if (tensor->dtype == dtype && gt_images_get_pitch (tensor) == tensor->sizes[1])
    return gt_ref (tensor);

  GtTensor *images = gt_images_new (dtype, gt_tensor_sizes (tensor), error);
  if (images != NULL)
    gt_cpu_copy (images, tensor);
  return images;
}

GtTensor *
gt_images_borrow (GtTensor *tensor, GtDType dtype, GError **error)
{
  return tensor->dtype == dtype && gt_images_get_pitch (tensor) > 0
             ? gt_ref (tensor)
             : gt_images_from (tensor, dtype, error);
}

/* Zeroes the slab of @images from @start for @length along @dim. */
static gboolean
zero_slab (GtTensor *images, int dim, gint64 start, gint64 length, GError **error)
{
  GtGeometry slab;

  if (length == 0)
    return TRUE;
  gt_tensor_get_geometry (images, &slab);
  slab.offset += start * slab.strides[dim];
  slab.sizes[dim] = length;

  g_autoptr (GtTensor) view = gt_tensor_new_view (images, &slab, error);
  if (view != NULL)
    gt_cpu_fill_int (view, 0);
  return view != NULL;
}

/* Copies what one tap of every window covers of the input. */
static gboolean
gather_tap (GtTensor *gathered, GtTensor *input, const GtWindow *window, gint64 tap, GError **error)
{
  GtGeometry to, from;

  gt_tensor_get_geometry (gathered, &to);
  gt_tensor_get_geometry (input, &from);
  for (gint64 d = window->rank - 1; d >= 0; tap /= window->kernel[d--])
    {
      gint64 kernel = window->kernel[d], stride = window->stride[d];
      gint64 origin = tap % kernel * window->dilation[d] - window->padding_before[d];
      gint64 first = gt_ceil_div (MAX (-origin, 0), stride);
      gint64 end =
          MIN (to.sizes[2 + d] / kernel, gt_ceil_div (MAX (from.sizes[2 + d] - origin, 0), stride));

      if (end <= first)
        return TRUE;
      to.sizes[2 + d] = from.sizes[2 + d] = end - first;
      to.offset += (first * kernel + tap % kernel) * to.strides[2 + d];
      to.strides[2 + d] *= kernel;
      from.offset += (origin + first * stride) * from.strides[2 + d];
      from.strides[2 + d] *= end - first > 1 ? stride : 1;
    }

  g_autoptr (GtTensor) places = gt_tensor_new_view (gathered, &to, error);
  g_autoptr (GtTensor) pixels = places != NULL ? gt_tensor_new_view (input, &from, error) : NULL;
  if (pixels != NULL)
    gt_cpu_copy (places, pixels);
  return pixels != NULL;
}

/* Lays the windows side by side. */
static GtTensor *
gather_windows (GtTensor *input, GtWindow *window, GtInts result_sizes, GError **error)
{
  GtShape shape = { 0 };

  gt_shape_init (&shape, gt_tensor_sizes (input));
  for (int d = 0; d < window->rank; d++)
    shape.sizes[2 + d] = result_sizes.values[2 + d] * window->kernel[d];
  g_autoptr (GtTensor) gathered = gt_images_new (GT_FLOAT32, gt_shape_sizes (&shape), error);
  if (gathered == NULL)
    return NULL;

  gt_cpu_fill_int (gathered, 0);
  for (gint64 tap = 0; tap < gt_ints_product ((GtInts){ window->kernel, window->rank }); tap++)
    if (!gather_tap (gathered, input, window, tap, error))
      return NULL;
  for (int d = 0; d < window->rank; d++)
    {
      window->stride[d] = window->kernel[d];
      window->dilation[d] = 1;
    }
  return g_steal_pointer (&gathered);
}

static GtTensor *
surround (GtTensor *input, const GtWindow *window, GError **error)
{
  GtShape shape = { 0 };

  gt_shape_init (&shape, gt_tensor_sizes (input));
  for (int d = 0; d < window->rank; d++)
    shape.sizes[2 + d] += window->padding_before[d] + window->padding_after[d];
  if (gt_ints_equal (gt_shape_sizes (&shape), gt_tensor_sizes (input)))
    return gt_images_borrow (input, GT_FLOAT32, error);

  g_autoptr (GtTensor) padded = gt_images_new (GT_FLOAT32, gt_shape_sizes (&shape), error);
  if (padded == NULL)
    return NULL;

  GtGeometry inside = image_geometry (gt_shape_sizes (&shape));
  for (int d = 0; d < window->rank; d++)
    {
      inside.offset += window->padding_before[d] * inside.strides[2 + d];
      inside.sizes[2 + d] = input->sizes[2 + d];
      if (!zero_slab (padded, 2 + d, 0, window->padding_before[d], error)
          || !zero_slab (padded, 2 + d, window->padding_before[d] + input->sizes[2 + d],
                         window->padding_after[d], error))
        return NULL;
    }
  g_autoptr (GtTensor) view = gt_tensor_new_view (padded, &inside, error);
  if (view == NULL)
    return NULL;
  gt_cpu_copy (view, input);
  return g_steal_pointer (&padded);
}

GtTensor *
gt_images_pad (GtTensor *input, GtWindow *window, GtInts result_sizes, GError **error)
{
  double n_pixels = 1, n_padded = 1, n_read = 1;

  for (int d = 0; d < window->rank; d++)
    {
      n_pixels *= (double) input->sizes[2 + d];
      n_padded *=
          (double) (input->sizes[2 + d] + window->padding_before[d] + window->padding_after[d]);
      n_read *= (double) result_sizes.values[2 + d] * (double) window->kernel[d];
    }
  /* With wide strides or dilations, most of a wide padding is never read. */
  return n_padded > n_pixels + n_read ? gather_windows (input, window, result_sizes, error)
                                      : surround (input, window, error);
}

typedef struct
{
  GtTensor *whole;
  /* Those that are not in place. */
  gsize n_pieces;
  struct
  {
    GtTensor *images;
    gint64 first_channel;
  } pieces[];
} Join;

static GtTile
pixels_from (const GtTensor *images, gint64 pixel, gint64 channel)
{
  gint64 pitch = gt_images_get_pitch (images);
  float *data = (float *) gt_tensor_data (images) + pixel * pitch + channel;

  return (GtTile){ (char *) data, GT_FLOAT32, sizeof *data, pitch * (gint64) sizeof *data };
}

static void
join_pixels (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Join *join = data;

  for (gsize i = 0; i < join->n_pieces; i++)
    {
      GtTile to = pixels_from (join->whole, begin, join->pieces[i].first_channel);
      GtTile from = pixels_from (join->pieces[i].images, begin, 0);

      gt_tile_copy (&to, &from, join->pieces[i].images->sizes[1], end - begin);
    }
}

gboolean
gt_images_join (GtTensor *whole, GtTensor *const *pieces, gsize n_pieces, GError **error)
{
  gt_autofree Join *join = gt_alloc (sizeof *join + n_pieces * sizeof *join->pieces, error);
  gint64 n_copied = 0;
  gboolean ok = TRUE;

  if (join == NULL)
    return FALSE;
  *join = (Join){ whole };
  for (gint64 i = 0, first = 0; ok && i < (gint64) n_pieces; first += pieces[i++]->sizes[1])
    {
      GtTensor *piece = pieces[i];

      if (piece->numel == 0
          || (gt_tensor_data (piece) == (float *) gt_tensor_data (whole) + first
              && (piece->numel == piece->sizes[1]
                      ? gt_images_get_pitch (piece) > 0
                      : gt_images_get_pitch (piece) == whole->sizes[1])))
        continue;
      join->pieces[join->n_pieces].first_channel = first;
      ok = (join->pieces[join->n_pieces++].images = gt_images_borrow (piece, GT_FLOAT32, error))
           != NULL;
      n_copied += piece->numel;
    }
  if (ok && n_copied > 0)
    gt_skippable_for (whole->numel / whole->sizes[1], gt_threads_for (n_copied, GT_GRAIN / 4),
                      join_pixels, join);
  for (gsize i = 0; i < join->n_pieces; i++)
    gt_unref (join->pieces[i].images);
  return ok;
}
