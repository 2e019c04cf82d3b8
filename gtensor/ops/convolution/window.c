#include "gtensor/ops/convolution/window.h"

#include "gtensor/base/error.h"

static gboolean
read_values (const char *name, GtInts given, gint64 lowest, int rank, gint64 *values,
             GError **error)
{
  if (given.length != 1 && given.length != (gsize) rank)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” takes 1 or %d values, not %s"), name, rank,
                    GT_TEXT (given));

  for (int d = 0; d < rank; d++)
    {
      values[d] = given.values[given.length == 1 ? 0 : d];
      if (values[d] < lowest || values[d] > GT_MAX_WINDOW_VALUE)
        return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” must be from %" PRId64 " to %d, not %s"),
                        name, lowest, GT_MAX_WINDOW_VALUE, GT_TEXT (given));
    }
  return TRUE;
}

gboolean
gt_window_init (GtWindow *window, int rank, const GtWindowArgs *args, const GtTensor *input,
                GError **error)
{
  *window = (GtWindow){ .rank = rank };
  if (input->rank != rank + 2)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("the input needs batch, channels and %d more dimensions, but has sizes %s"),
                    rank, GT_SIZES_TEXT (input));

  return read_values ("kernel_size", args->kernel, 1, rank, window->kernel, error)
         && read_values ("stride", args->stride, 1, rank, window->stride, error)
         && read_values ("dilation", args->dilation, 1, rank, window->dilation, error)
         && read_values ("padding", args->padding, 0, rank, window->padding_before, error)
         && read_values ("padding",
                         args->padding_after.length > 0 ? args->padding_after : args->padding, 0,
                         rank, window->padding_after, error);
}

gboolean
gt_window_fit (GtWindow *window, const GtTensor *input, gboolean ceil_mode, GtShape *shape,
               GError **error)
{
  gt_shape_init (shape, gt_tensor_sizes (input));
  for (int d = 0; d < window->rank; d++)
    {
      gint64 size = input->sizes[d + 2];
      gint64 stride = window->stride[d];
      gint64 slack = window->padding_before[d] + size + window->padding_after[d]
                     - gt_window_extent (window, d);
      gint64 reach = ceil_mode ? slack + stride - 1 : slack;

      if (size == 0 || reach < 0)
        return gt_fail (
            error, GT_ERROR_SHAPE, _ ("a window of %s does not fit an input of sizes %s"),
            GT_TEXT (((GtInts){ window->kernel, window->rank })), GT_SIZES_TEXT (input));

      gint64 steps = reach / stride;
      /* The extra window must start before the input ends. */
      if (ceil_mode && steps * stride >= window->padding_before[d] + size)
        steps--;
      window->padding_after[d] += MAX (steps * stride - slack, 0);
      shape->sizes[d + 2] = steps + 1;
    }
  return TRUE;
}

gboolean
gt_window_fit_transposed (GtWindow *window, const GtTensor *input, GtInts output_padding,
                          GtShape *shape, GError **error)
{
  gint64 extra[GT_MAX_WINDOW_RANK];

  if (!read_values ("output_padding", output_padding, 0, (int) window->rank, extra, error))
    return FALSE;

  gt_shape_init (shape, gt_tensor_sizes (input));
  for (int d = 0; d < window->rank; d++)
    {
      gint64 *size = &shape->sizes[d + 2];

      if (extra[d] >= window->stride[d] && extra[d] >= window->dilation[d])
        return gt_fail (error, GT_ERROR_ARGUMENT,
                        _ ("“output_padding” must be less than the stride or the dilation, not %s"),
                        GT_TEXT (output_padding));
      window->padding_after[d] -= extra[d];

      gint64 margin =
          gt_window_extent (window, d) - window->padding_before[d] - window->padding_after[d];
      if (*size == 0 || __builtin_mul_overflow (*size - 1, window->stride[d], size)
          || __builtin_add_overflow (*size, margin, size) || *size < 1)
        return gt_fail (
            error, GT_ERROR_SHAPE,
            _ ("a window of %s with padding %s gives no result for an input of sizes %s"),
            GT_TEXT (((GtInts){ window->kernel, window->rank })),
            GT_TEXT (((GtInts){ window->padding_before, window->rank })), GT_SIZES_TEXT (input));
    }
  return TRUE;
}
