#include "gtensor/dnnl/winograd.h"

#include "gtensor/cpu/winograd.h"
#include "gtensor/dnnl/weights.h"

/* Transformed weights are four times as large, and smaller images spend their time loading them. */
#define MIN_SIDE 14
/* With fewer, the transforms cost what the products save. */
#define MIN_CHANNELS 32

/* How many channels lie side by side, or 0 in a layout that the kernel cannot walk. */
static gint64
get_block (const GtDnnlLayout *layout, GtInts sizes)
{
  const struct
  {
    dnnl_format_tag_t tag;
    gint64 block;
  } formats[] = { { dnnl_nChw8c, 8 }, { dnnl_nChw16c, 16 }, { dnnl_nhwc, sizes.values[1] } };

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autoptr (GtDnnlLayout) known = gt_dnnl_layout_new (GT_FLOAT32, sizes, formats[i].tag, NULL);

      if (gt_dnnl_layout_equal (layout, known))
        return formats[i].block;
    }
  return 0;
}

static gboolean
suits_images (const GtDnnlLayout *layout, GtInts sizes)
{
  gint64 lanes = gt_winograd_get_lanes ();
  gint64 channels = sizes.values[1];

  if (channels < MIN_CHANNELS || channels % MAX (2 * lanes, 16) != 0
      || MIN (sizes.values[2], sizes.values[3]) < MIN_SIDE)
    return FALSE;
  gint64 block = get_block (layout, sizes);
  return block > 0 && block % lanes == 0;
}

gboolean
gt_dnnl_winograd_suits (const GtDnnlPrimitive *direct, GtInts source_sizes, GtInts sizes)
{
  const GtWindow *window = &direct->key.values.window;

  for (int d = 0; d < 2; d++)
    if (window->kernel[d] != 3 || window->stride[d] != 1 || window->dilation[d] != 1)
      return FALSE;
  /* The baseline kernel's narrow vectors would lose to oneDNN's. */
  return window->rank == 2 && gt_winograd_enabled && gt_isa_current () != GT_ISA_BASELINE
         && suits_images (direct->source, source_sizes)
         && suits_images (direct->destination, sizes);
}

static GtTensor *
pack (GtTensor *plain, GtInts sizes, GtDnnlLayout *layout, GError **error)
{
  return gt_winograd_pack (plain, error);
}

static GtBlockedImages
describe (const GtTensor *buffer, const GtDnnlLayout *layout, GtInts sizes)
{
  return (GtBlockedImages){ gt_tensor_data (buffer), sizes.values[1], sizes.values[2],
                            sizes.values[3], get_block (layout, sizes) };
}

GtTensor *
gt_dnnl_winograd_run (const GtDnnlPrimitive *direct, GtTensor *source, GtInts source_sizes,
                      GtTensor *weight, GtTensor *bias, GtInts sizes, GError **error)
{
  /* This layout only names the packing in the cache. */
  GtInts packed_sizes = GT_INTS (weight->sizes[0], weight->sizes[1], GT_WINOGRAD_POINTS);
  g_autoptr (GtDnnlLayout) name = gt_dnnl_layout_new_plain (GT_FLOAT32, packed_sizes, error);
  g_autoptr (GtTensor) filters =
      name != NULL ? gt_dnnl_pack_weights_by (pack, weight, packed_sizes, name, error) : NULL;
  g_autoptr (GtTensor) output =
      filters != NULL ? gt_tensor_new (GT_FLOAT32, GT_INTS (gt_ints_product (sizes)), error) : NULL;
  if (output == NULL)
    return NULL;

  const GtWindow *window = &direct->key.values.window;
  GtWinograd problem = {
    .input = describe (source, direct->source, source_sizes),
    .output = describe (output, direct->destination, sizes),
    .batch = sizes.values[0],
    .padding_top = window->padding_before[0],
    .padding_left = window->padding_before[1],
    .filters = gt_tensor_data (filters),
    .bias = bias != NULL ? gt_tensor_data (bias) : NULL,
  };
  return gt_winograd_run (&problem, error) ? g_steal_pointer (&output) : NULL;
}
