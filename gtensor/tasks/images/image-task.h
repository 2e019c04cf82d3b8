/* Classifying, searching and filtering images. A task's network never changes, and any number of
 * threads may use one. An image is a strided uint8 tensor of sizes (height, width, 1, 3 or 4). */
#pragma once

#include "gtensor/base/lock.h"
#include "gtensor/cpu/product/precision.h"
#include "gtensor/ops/operators.h"
#include "gtensor/tasks/network.h"
#include "gtensor/tasks/predictions.h"

#define GT_N_COLORS 3
#define GT_MAX_INPUT_SIDE 16384

/* GTensorImageFit documents these and shares their values. */
typedef enum
{
  GT_FIT_CROP,
  GT_FIT_STRETCH,
  GT_FIT_PAD,
  GT_FIT_SCALE,
} GtImageFit;

/* What a folder sets, and a caller may change. The public properties document them. */
typedef struct
{
  int width, height;
  GtImageFit fit;
  double crop_fraction;
  /* Where a crop cannot be centred, torchvision rounds to even, and transformers down. */
  gboolean rounds_crop;
  GtInterpolation interpolation;
  double mean[GT_N_COLORS], std[GT_N_COLORS];
  gboolean is_bgr;
  GtScoreFunction score_function;
  GPtrArray *labels;
  int top_k;
  double threshold, iou_threshold;
  int tile_size, tile_overlap;
  gboolean mask_as_alpha;
  GtPrecision precision;
} GtImageOptions;

/* The options of an ONNX file that has no folder. They need gt_image_options_clear(). */
void gt_image_options_init (GtImageOptions *options, GtNetworkRole role);
void gt_image_options_copy (const GtImageOptions *options, GtImageOptions *copy);
void gt_image_options_clear (GtImageOptions *options);

/* Indices of the arrays that have a value for each direction. */
enum
{
  GT_Y,
  GT_X,
};

/* What trial runs have shown of a filter's network. */
typedef struct
{
  gboolean has_geometry;
  gint64 n_channels;
  /* How many times larger its output is, if the input's sizes are multiples of @multiple. The scale
   * is 0 if there is no such whole number. */
  gint64 scale, multiple;
  gboolean has_reach;
  /* How far into a tile its edge shows, if it starts at a multiple of @alignment. The reach is -1
   * if that is everywhere. */
  gint64 reach, alignment;
} GtFilterTraits;

typedef struct
{
  GtObject object;
  GtNetworkRole role;
  GtTaskNetwork network;
  /* Indices among the network's inputs: the pixels, and DETR's mask of them or -1. */
  int inputs[2];
  gboolean is_channels_last;
  gint64 n_channels;
  /* The sizes that the network fixes, or 0. */
  gint64 fixed_batch, fixed[2];
  GtImageOptions options;
  /* Found when they are first needed. */
  GtFilterTraits traits;
  GtLock traits_lock;
} GtImageTask;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtImageTask, gt_unref)

GtImageTask *gt_image_task_load (GFile *file, GtNetworkRole role, const GtProgress *progress,
                                 GError **error);

/* One call of a task. */
typedef struct
{
  GtImageTask *task;
  GtImageOptions options;
} GtImageCall;

/* Reads the channels that the task can use. */
GtTensor *gt_image_task_read (const GtImageTask *task, GFile *file, const GtProgress *progress,
                              GError **error);

/* The first two give GtPredictions. */
GArray *gt_image_classify (const GtImageCall *call, GtTensor *image, const GtProgress *progress,
                           GError **error);
GArray *gt_image_detect (const GtImageCall *call, GtTensor *image, const GtProgress *progress,
                         GError **error);
GtTensor *gt_image_filter (const GtImageCall *call, GtTensor *image, const GtProgress *progress,
                           GError **error);
