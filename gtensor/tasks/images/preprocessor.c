#include "gtensor/tasks/images/preprocessor.h"

#include <math.h>

#define LEVELS 255.0
/* From this size on, ConvNeXt's processor stretches an image and crops nothing. */
#define CONVNEXT_STRETCH_SIZE 384
#define CONVNEXT_CROP_FRACTION 0.875

/* The defaults of a family of transformers' processors, for what its files leave out. */
typedef struct
{
  const char *prefix;
  /* Whether a size that is one number is the shorter side, and not both. */
  gboolean keeps_proportions;
  gboolean crops, is_cubic;
} Processor;

static const Processor processors[] = {
  { "Beit", .is_cubic = TRUE },
  { "Bit", .keeps_proportions = TRUE, .crops = TRUE, .is_cubic = TRUE },
  { "CLIP", .keeps_proportions = TRUE, .crops = TRUE, .is_cubic = TRUE },
  { "ConditionalDetr", .keeps_proportions = TRUE },
  { "ConvNext", .keeps_proportions = TRUE, .is_cubic = TRUE },
  { "DeformableDetr", .keeps_proportions = TRUE },
  { "DeiT", .crops = TRUE, .is_cubic = TRUE },
  { "Detr", .keeps_proportions = TRUE },
  { "MobileNet", .keeps_proportions = TRUE, .crops = TRUE },
  { "MobileViT", .keeps_proportions = TRUE, .crops = TRUE, .is_cubic = TRUE },
  { "Yolos", .keeps_proportions = TRUE },
  { "" },
};

static int
get_side (GtConfig *config, const char *key, int fallback)
{
  gint64 side = gt_config_get_size (config, key, fallback);

  if (side <= GT_MAX_INPUT_SIDE && (side > 0 || gt_config_get (config, key) == NULL))
    return (int) side;
  gt_config_refuse (config, key);
  return fallback;
}

/* In transformers' terms. Those that are not given are 0. */
typedef struct
{
  int height, width, shortest_edge, longest_edge;
} Size;

static Size
read_size (GtConfig *config, const char *key, gboolean keeps_proportions)
{
  gint64 sides[2];

  if (gt_json_holds (gt_config_get (config, key), JSON_TYPE_OBJECT))
    {
      GtConfig section = gt_config_get_section (config, key);
      Size size = { get_side (&section, "height", 0), get_side (&section, "width", 0),
                    get_side (&section, "shortest_edge", 0),
                    get_side (&section, "longest_edge", 0) };

      if (size.shortest_edge == 0 && (size.height == 0 || size.width == 0))
        gt_config_refuse (config, key);
      return size;
    }
  if (gt_config_get_sizes (config, key, sides, 2) == 2)
    {
      if (MIN (sides[0], sides[1]) == 0 || MAX (sides[0], sides[1]) > GT_MAX_INPUT_SIDE)
        gt_config_refuse (config, key);
      return (Size){ (int) sides[0], (int) sides[1] };
    }

  int side = get_side (config, key, 0);
  return keeps_proportions ? (Size){ .shortest_edge = side } : (Size){ side, side };
}

static void
read_crop_fraction (GtImageOptions *options, GtConfig *config, double fallback)
{
  options->crop_fraction = gt_config_get_real (config, "crop_pct", fallback);
  if (!(options->crop_fraction >= 0.1 && options->crop_fraction <= 2))
    gt_config_refuse (config, "crop_pct");
}

static void
read_geometry (GtImageOptions *options, GtConfig *config, const Processor *processor)
{
  Size size = read_size (config, "size", processor->keeps_proportions);
  Size crop = read_size (config, "crop_size", FALSE);
  int side = size.shortest_edge;

  if (!gt_config_get_bool (config, "do_resize", TRUE))
    options->width = options->height = 0;
  if (!gt_config_get_bool (config, "do_resize", TRUE) || (side == 0 && size.height == 0))
    return;

  options->fit = side > 0 ? GT_FIT_SCALE : GT_FIT_STRETCH;
  options->height = side ?: size.height;
  options->width = side == 0 ? size.width : size.longest_edge ?: get_side (config, "max_size", 0);
  if (side > 0 && g_str_equal (processor->prefix, "ConvNext"))
    {
      options->width = side;
      options->fit = side < CONVNEXT_STRETCH_SIZE ? GT_FIT_CROP : GT_FIT_STRETCH;
      if (options->fit == GT_FIT_CROP)
        read_crop_fraction (options, config, CONVNEXT_CROP_FRACTION);
    }
  else if (gt_config_get_bool (config, "do_center_crop", processor->crops) && crop.height > 0)
    {
      options->crop_fraction = (double) crop.height / options->height;
      options->fit = side > 0 ? GT_FIT_CROP : GT_FIT_STRETCH;
      options->height = crop.height;
      options->width = crop.width;
      if (options->crop_fraction < 0.1 || options->crop_fraction > 2)
        gt_config_refuse (config, "crop_size");
    }
  else if (options->width == 0)
    options->width = MIN (side * 5 / 3, GT_MAX_INPUT_SIDE);
}

static void
read_channels (GtConfig *config, const char *key, double *values, gboolean is_divisor)
{
  guint count = gt_config_get_reals (config, key, values, GT_N_COLORS);

  if (count == 1)
    values[1] = values[2] = values[0];
  if (count == 2 || (is_divisor && values[0] * values[1] * values[2] == 0))
    gt_config_refuse (config, key);
}

/* Folds every step into one mean and deviation of values from 0 to 1. */
static void
read_normalization (GtImageOptions *options, GtConfig *config, GtNetworkRole role)
{
  gboolean normalizes = gt_config_get_bool (
      config, "do_normalize", role != GT_IMAGE_FILTER || gt_config_get (config, "image_mean"));
  double gain = gt_config_get_bool (config, "do_rescale", TRUE)
                    ? LEVELS * gt_config_get_real (config, "rescale_factor", 1 / LEVELS)
                    : LEVELS;
  /* These two are EfficientNet's. */
  double offset = gt_config_get_bool (config, "rescale_offset", FALSE);
  gboolean divides_twice = gt_config_get_bool (config, "include_top", FALSE);

  if (!(gain > 0))
    gt_config_refuse (config, "rescale_factor");
  for (int c = 0; c < GT_N_COLORS && (!normalizes || role != GT_OBJECT_DETECTOR); c++)
    {
      options->mean[c] = normalizes ? 0.5 : 0;
      options->std[c] = normalizes ? 0.5 : 1;
    }
  if (normalizes)
    {
      read_channels (config, "image_mean", options->mean, FALSE);
      read_channels (config, "image_std", options->std, TRUE);
    }
  for (int c = 0; c < GT_N_COLORS; c++)
    {
      options->mean[c] = (options->mean[c] + offset) / gain;
      options->std[c] *= (divides_twice ? options->std[c] : 1) / gain;
    }
}

static void
read_transformers (GtImageOptions *options, GtConfig *config, GtNetworkRole role)
{
  /* By Pillow's numbers. Its Lanczos, box and Hamming filters get the nearest that we have. */
  static const GtInterpolation filters[] = {
    GT_INTERPOLATION_NEAREST_EXACT, GT_INTERPOLATION_CUBIC,  GT_INTERPOLATION_LINEAR,
    GT_INTERPOLATION_CUBIC,         GT_INTERPOLATION_LINEAR, GT_INTERPOLATION_LINEAR,
  };
  const char *type = gt_config_get_string (
      config, "image_processor_type", gt_config_get_string (config, "feature_extractor_type", ""));
  const Processor *processor = processors;

  if (*type == '\0' && gt_config_get (config, "crop_pct") != NULL)
    type = "ConvNext";
  while (!g_str_has_prefix (type, processor->prefix))
    processor++;

  gsize filter = gt_config_get_size (config, "resample", processor->is_cubic ? 3 : 2);
  if (filter < G_N_ELEMENTS (filters))
    options->interpolation = filters[filter];
  else
    gt_config_refuse (config, "resample");
  options->rounds_crop = FALSE;
  options->is_bgr = gt_config_get_bool (config, "do_flip_channel_order",
                                        g_str_equal (processor->prefix, "MobileViT"));
  read_geometry (options, config, processor);
  read_normalization (options, config, role);
}

static void
read_timm (GtImageOptions *options, GtConfig *config)
{
  static const char *const crops[] = { "center", "squash", NULL };
  static const char *const filters[] = { "bicubic", "bilinear", NULL };
  gint64 sizes[3] = { GT_N_COLORS, options->height, options->width };

  gt_config_get_sizes (config, "input_size", sizes, 3);
  if (MIN (sizes[1], sizes[2]) == 0 || MAX (sizes[1], sizes[2]) > GT_MAX_INPUT_SIDE)
    gt_config_refuse (config, "input_size");
  options->height = (int) sizes[1];
  options->width = (int) sizes[2];
  options->fit = gt_config_get_choice (config, "crop_mode", crops) ? GT_FIT_STRETCH : GT_FIT_CROP;
  options->interpolation = gt_config_get_choice (config, "interpolation", filters)
                               ? GT_INTERPOLATION_LINEAR
                               : GT_INTERPOLATION_CUBIC;
  read_crop_fraction (options, config, 0.875);
  read_channels (config, "mean", options->mean, FALSE);
  read_channels (config, "std", options->std, TRUE);
}

gboolean
gt_preprocessor_read (GtImageOptions *options, GtFolder *folder, GtNetworkRole role,
                      GCancellable *cancellable, GError **error)
{
  GtConfig timm = gt_config_get_section (&folder->config, "pretrained_cfg");
  g_auto (GtConfig) config = { NULL };

  if (timm.object != NULL)
    {
      read_timm (options, &timm);
      return TRUE;
    }

  /* Guessing would give a model of transformers wrong answers without a word. */
  gboolean is_required = role != GT_IMAGE_FILTER && gt_config_get (&folder->config, "model_type");
  if (!gt_config_read (&config, folder->root, "preprocessor_config.json", is_required, cancellable,
                       error))
    return FALSE;
  if (config.object != NULL)
    read_transformers (options, &config, role);
  return gt_config_check (&config, error);
}
