#include "gtensor/model/onnx/standard/window.h"

#include "gtensor/base/allocator.h"
#include "gtensor/ops/convolution/window.h"

enum
{
  NOT_SET,
  SAME_UPPER,
  SAME_LOWER,
  VALID
};

static int
get_auto_pad (const GtNode *node, GError **error)
{
  static const char *const choices[] = { "NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", NULL };

  /* Some exporters write an empty string for the default. */
  if (*gt_node_get_string (node, "auto_pad", "") == '\0')
    return NOT_SET;
  return gt_node_get_choice (node, "auto_pad", choices, error);
}

gboolean
gt_onnx_prepare_window (GtNode *node, GError **error)
{
  return get_auto_pad (node, error) >= 0;
}

/* @list stays as it is if the attribute is missing or empty. */
static gboolean
read_list (const GtNode *node, const char *name, gsize length, GtInts *list, GError **error)
{
  GtInts given = gt_node_get_ints (node, name);

  if (given.length != 0 && given.length != length)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” needs %zu values, not %zu"), name, length,
                    given.length);
  if (given.length != 0)
    *list = given;
  return TRUE;
}

gboolean
gt_onnx_read_window (const GtNode *node, const GtTensor *input, GtInts kernel, GtWindow *window,
                     GError **error)
{
  static const gint64 zeros[2 * GT_MAX_WINDOW_RANK] = { 0 };
  GtWindowArgs args = { .kernel = kernel, .stride = GT_INTS (1), .dilation = GT_INTS (1) };
  gsize rank = kernel.length;
  GtInts pads = { zeros, 2 * rank };

  if (rank < 1 || rank > GT_MAX_WINDOW_RANK)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("a window must have 1 to %d dimensions, not %zu"), GT_MAX_WINDOW_RANK, rank);
  if (!read_list (node, "strides", rank, &args.stride, error)
      || !read_list (node, "dilations", rank, &args.dilation, error)
      || (get_auto_pad (node, NULL) == NOT_SET
          && !read_list (node, "pads", 2 * rank, &pads, error)))
    return FALSE;

  args.padding = (GtInts){ pads.values, rank };
  args.padding_after = (GtInts){ pads.values + rank, rank };
  return gt_window_init (window, (int) rank, &args, input, error);
}

static gboolean
read_window (const GtNode *node, const GtTensor *input, GtInts weights, GtWindow *window,
             GError **error)
{
  GtInts kernel = gt_node_get_ints (node, "kernel_shape");

  if (weights.values == NULL)
    return gt_onnx_read_window (node, input, kernel, window, error);
  if (weights.length < 3)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("the weights need at least 3 dimensions, but have sizes %s"),
                    GT_TEXT (weights));

  GtInts of_weights = { weights.values + 2, weights.length - 2 };
  if (kernel.length != 0 && !gt_ints_equal (kernel, of_weights))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("“kernel_shape” is %s, but the weights have sizes %s"), GT_TEXT (kernel),
                    GT_TEXT (weights));
  return gt_onnx_read_window (node, input, of_weights, window, error);
}

/* Splits @total between the two sides. If it is negative, it all goes after the image. */
static gboolean
split_padding (GtWindow *window, int dim, gint64 total, int auto_pad, GError **error)
{
  if (total > 2 * (gint64) GT_MAX_WINDOW_VALUE)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the padding would be %" PRId64 ", and the limit on each side is %d"), total,
                    GT_MAX_WINDOW_VALUE);
  window->padding_before[dim] = (MAX (total, 0) + (auto_pad != SAME_UPPER)) / 2;
  window->padding_after[dim] = total - window->padding_before[dim];
  return TRUE;
}

gboolean
gt_onnx_fit_window (const GtNode *node, const GtTensor *input, GtInts weights, GtWindow *window,
                    GtShape *shape, GError **error)
{
  int auto_pad = get_auto_pad (node, error);

  if (auto_pad < 0 || !read_window (node, input, weights, window, error))
    return FALSE;
  for (int d = 0; d < window->rank && (auto_pad == SAME_UPPER || auto_pad == SAME_LOWER); d++)
    {
      gint64 size = input->sizes[d + 2];
      gint64 last_start = (gt_ceil_div (size, window->stride[d]) - 1) * window->stride[d];

      if (!split_padding (window, d, MAX (last_start + gt_window_extent (window, d) - size, 0),
                          auto_pad, error))
        return FALSE;
    }

  GtWindow grown = *window;
  if (!gt_window_fit (&grown, input, gt_node_get_int (node, "ceil_mode", 0) != 0, shape, error))
    return FALSE;
  if (weights.length > 0)
    shape->sizes[1] = weights.values[0];
  return gt_sizes_check (gt_shape_sizes (shape), error);
}

gboolean
gt_onnx_fit_transposed_window (const GtNode *node, const GtTensor *input, GtInts weights,
                               GtWindow *window, GtShape *shape, GError **error)
{
  int auto_pad = get_auto_pad (node, error);
  GtInts wanted = gt_node_get_ints (node, "output_shape");
  GtInts extra = GT_INTS (0);

  if (auto_pad < 0 || !read_window (node, input, weights, window, error)
      || !read_list (node, "output_padding", window->rank, &extra, error))
    return FALSE;
  /* Some exporters put the batch and the channels in front. */
  if (wanted.length == (gsize) input->rank)
    wanted = (GtInts){ wanted.values + 2, window->rank };
  else if (!read_list (node, "output_shape", window->rank, &wanted, error))
    return FALSE;

  gboolean derives_padding = wanted.length > 0 || auto_pad == SAME_UPPER || auto_pad == SAME_LOWER;
  for (int d = 0; d < window->rank && derives_padding; d++)
    window->padding_before[d] = window->padding_after[d] = 0;
  if (!gt_window_fit_transposed (window, input, extra, shape, error)
      || !gt_sizes_check (gt_shape_sizes (shape), error))
    return FALSE;

  for (int d = 0; d < window->rank && derives_padding; d++)
    {
      gint64 margin = window->padding_after[d];
      gint64 full = shape->sizes[d + 2];
      gint64 size = wanted.length > 0 ? wanted.values[d] : input->sizes[d + 2] * window->stride[d];

      if (size < 1 || size - full - margin >= MAX (window->stride[d], window->dilation[d]))
        return gt_fail (error, GT_ERROR_SHAPE,
                        _ ("“output_shape” is %s, which no padding gives for an input of sizes %s"),
                        GT_TEXT (wanted), GT_SIZES_TEXT (input));
      if (!split_padding (window, d, full - size, auto_pad, error))
        return FALSE;
      window->padding_after[d] += margin;
      shape->sizes[d + 2] = size;
    }
  return gt_sizes_check (gt_shape_sizes (shape), error);
}
