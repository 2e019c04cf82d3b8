#include "gtensor/cpu/resample/sample.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"

#include <string.h>

#define MAX_WAITING_TAPS 64
/* Finding the taps of a point takes about as long as this many channels. */
#define POINT_COST 32

struct GtSampler
{
  /* Contiguous, of sizes (batch, …, channels). */
  const GtTensor *images;
  const GtTensor *output;
  GtMergeTaps merge;
  GtPointFunc func;
  gconstpointer data;
  /* The rest belongs to one point. */
  char *out;
  gboolean is_new;
  int n_taps;
  GtSampleTap taps[MAX_WAITING_TAPS];
};

static gint64
count_channels (const GtSampler *sampler)
{
  return sampler->images->sizes[sampler->images->rank - 1];
}

static void
merge_waiting_taps (GtSampler *sampler)
{
  sampler->merge (sampler->out, gt_tensor_data (sampler->images), count_channels (sampler),
                  sampler->taps, sampler->n_taps, sampler->is_new);
  sampler->is_new = FALSE;
  sampler->n_taps = 0;
}

static void
add_taps (GtSampler *sampler, int dim, const GtAxisTaps *axis, gint64 offset, double weight)
{
  const GtTensor *images = sampler->images;

  for (int i = 0; i < axis->count; i++)
    {
      GtSampleTap tap = { offset + axis->indices[i] * images->strides[dim],
                          weight * axis->weights[i] };

      if (dim < images->rank - 2)
        {
          add_taps (sampler, dim + 1, axis + 1, tap.offset, tap.weight);
          continue;
        }
      if (sampler->n_taps == MAX_WAITING_TAPS)
        merge_waiting_taps (sampler);
      sampler->taps[sampler->n_taps++] = tap;
    }
}

void
gt_sampler_add (GtSampler *sampler, gint64 batch, const GtAxisTaps *axes, double weight)
{
  add_taps (sampler, 1, axes, batch * sampler->images->strides[0], weight);
}

static void
sample_points (gint64 begin, gint64 end, int thread, gpointer data)
{
  GtSampler sampler = *(const GtSampler *) data;
  gint64 point_bytes = count_channels (&sampler) * gt_dtype_size (sampler.output->dtype);

  for (gint64 point = begin; point < end; point++)
    {
      sampler.out = (char *) gt_tensor_data (sampler.output) + point * point_bytes;
      sampler.is_new = TRUE;
      sampler.func (&sampler, point, sampler.data);
      if (sampler.n_taps > 0)
        merge_waiting_taps (&sampler);
      else
        memset (sampler.out, 0, point_bytes);
    }
}

static GtTensor *
put_channels_last (GtTensor *images, GtDType dtype, GError **error)
{
  GtGeometry moved;

  gt_tensor_get_geometry (images, &moved);
  for (int dim = 1; dim < images->rank; dim++)
    {
      int from = dim + 1 < images->rank ? dim + 1 : 1;

      moved.sizes[dim] = images->sizes[from];
      moved.strides[dim] = images->strides[from];
    }

  g_autoptr (GtTensor) view = gt_tensor_new_view (images, &moved, error);
  return view != NULL ? gt_cpu_contiguous (view, dtype, error) : NULL;
}

GtTensor *
gt_sample (GtTensor *images, GtInts points, GtSampleKind kind, GtPointFunc func, gconstpointer data,
           GError **error)
{
  GtDType dtype = gt_dtype_for_compute (images->dtype) == GT_FLOAT32 ? GT_FLOAT32 : GT_FLOAT64;
  gint64 n_channels = images->sizes[1];
  GtShape shape;

  gt_shape_init (&shape, points);
  shape.sizes[shape.rank++] = n_channels;
  g_autoptr (GtTensor) output = gt_tensor_new (dtype, gt_shape_sizes (&shape), error);
  if (output == NULL || output->numel == 0)
    return g_steal_pointer (&output);
  if (images->numel == 0)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("images of sizes %s have no pixels to sample"),
                         GT_SIZES_TEXT (images));

  g_autoptr (GtTensor) pixels = put_channels_last (images, dtype, error);
  if (pixels == NULL)
    return NULL;

  GtSampler sampler = { .images = pixels,
                        .output = output,
                        .merge = GT_ISA_SELECT (gt_kernel_sample)->funcs[kind][dtype],
                        .func = func,
                        .data = data };
  gint64 n_points = output->numel / n_channels;
  int n_threads = gt_threads_for (n_points, gt_ceil_div (GT_GRAIN / 2, n_channels + POINT_COST));
  return gt_monitored_for (n_points, n_threads, sample_points, &sampler, error)
             ? g_steal_pointer (&output)
             : NULL;
}
