#include "gtensor/gobject/tasks/g-tensor-image-task.h"

#include "gtensor/gobject/g-tensor-enum-types.h"
#include "gtensor/gobject/tasks/task-private.h"
#include "gtensor/io/images/image.h"
#include "gtensor/ops/dispatch/snapshot.h"

#include <math.h>

/**
 * SECTION:g-tensor-image-task
 * @title: GTensorImageTask
 * @short_description: What the tasks on images share
 *
 * An image is a file, or a uint8 tensor of sizes (height, width) or (height, width, 1, 3 or 4). The
 * properties say how it is prepared for the network. A model's folder sets them, and for a bare
 * ONNX file they start as is usual for the task.
 *
 * Any number of threads may use a task at once. Each call takes the properties as they are when it
 * starts.
 */

/**
 * GTensorImageTask:
 *
 * The base of #GTensorImageClassifier, #GTensorObjectDetector and #GTensorImageFilter. One that was
 * constructed bare gives errors.
 *
 * Since: 1.1
 */
typedef struct
{
  GtImageTask *core;
  GtImageOptions options;
  GtLock lock;
} GTensorImageTaskPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (GTensorImageTask, g_tensor_image_task, G_TYPE_OBJECT)

G_STATIC_ASSERT ((int) G_TENSOR_IMAGE_FIT_SCALE == (int) GT_FIT_SCALE);

static GTensorImageTaskPrivate *
private_of (gpointer self)
{
  return g_tensor_image_task_get_instance_private (self);
}

static void
g_tensor_image_task_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_autoptr (GtLock) lock = gt_lock (&private_of (object)->lock);

  gt_option_get (&private_of (object)->options, id, value);
}

static void
g_tensor_image_task_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  g_autoptr (GtLock) lock = gt_lock (&private_of (object)->lock);

  gt_option_set (&private_of (object)->options, id, value);
}

static void
g_tensor_image_task_finalize (GObject *object)
{
  gt_unref (private_of (object)->core);
  gt_image_options_clear (&private_of (object)->options);
  G_OBJECT_CLASS (g_tensor_image_task_parent_class)->finalize (object);
}

void
gt_image_task_install (gpointer klass, guint option, GParamSpec *spec)
{
  G_OBJECT_CLASS (klass)->get_property = g_tensor_image_task_get_property;
  G_OBJECT_CLASS (klass)->set_property = g_tensor_image_task_set_property;
  g_object_class_install_property (klass, option, spec);
}

static void
install_resizing_properties (GTensorImageTaskClass *klass)
{
  /**
   * GTensorImageTask:input-width:
   *
   * The width of the network's input, or 0 for the image's own. A size that the network fixes
   * overrides it.
   *
   * Since: 1.1
   */
  gt_image_task_install (
      klass, GT_IMAGE_OPTION (width),
      g_param_spec_int ("input-width", NULL, NULL, 0, GT_MAX_INPUT_SIDE, 0, GT_OPTION_FLAGS));

  /**
   * GTensorImageTask:input-height:
   *
   * The height, as for #GTensorImageTask:input-width.
   *
   * Since: 1.1
   */
  gt_image_task_install (
      klass, GT_IMAGE_OPTION (height),
      g_param_spec_int ("input-height", NULL, NULL, 0, GT_MAX_INPUT_SIDE, 0, GT_OPTION_FLAGS));

  /**
   * GTensorImageTask:fit:
   *
   * How an image is brought to the input's size.
   *
   * Since: 1.1
   */
  gt_image_task_install (klass, GT_IMAGE_OPTION (fit),
                         g_param_spec_enum ("fit", NULL, NULL, G_TYPE_TENSOR_IMAGE_FIT,
                                            G_TENSOR_IMAGE_FIT_STRETCH, GT_OPTION_FLAGS));

  /**
   * GTensorImageTask:crop-fraction:
   *
   * The input's size over that to which an image is first resized. At 0.875, an input of 224 is the
   * centre of 256.
   *
   * Since: 1.1
   */
  gt_image_task_install (
      klass, GT_IMAGE_OPTION (crop_fraction),
      g_param_spec_double ("crop-fraction", NULL, NULL, 0.1, 2, 1, GT_OPTION_FLAGS));

  /**
   * GTensorImageTask:interpolation:
   *
   * The filter for resizing. Shrinking is antialiased, as in Pillow.
   *
   * Since: 1.1
   */
  gt_image_task_install (klass, GT_IMAGE_OPTION (interpolation),
                         g_param_spec_enum ("interpolation", NULL, NULL,
                                            G_TYPE_TENSOR_INTERPOLATION,
                                            G_TENSOR_INTERPOLATION_LINEAR, GT_OPTION_FLAGS));
}

static void
g_tensor_image_task_class_init (GTensorImageTaskClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_image_task_finalize;
  install_resizing_properties (klass);

  /**
   * GTensorImageTask:mean:
   *
   * What is subtracted from red, green and blue, once they run from 0 to 1. It is one number for
   * all, or three. g_tensor_image_task_set_normalization() takes plain lists.
   *
   * Since: 1.1
   */
  gt_image_task_install (
      klass, GT_IMAGE_OPTION (mean),
      g_param_spec_variant ("mean", NULL, NULL, G_VARIANT_TYPE ("ad"), NULL, GT_OPTION_FLAGS));

  /**
   * GTensorImageTask:std:
   *
   * What they are then divided by, as for #GTensorImageTask:mean. A network that takes uint8 gets
   * the plain pixels.
   *
   * Since: 1.1
   */
  gt_image_task_install (
      klass, GT_IMAGE_OPTION (std),
      g_param_spec_variant ("std", NULL, NULL, G_VARIANT_TYPE ("ad"), NULL, GT_OPTION_FLAGS));

  /**
   * GTensorImageTask:bgr:
   *
   * Whether the network has blue first, as OpenCV does.
   *
   * Since: 1.1
   */
  gt_image_task_install (klass, GT_IMAGE_OPTION (is_bgr),
                         g_param_spec_boolean ("bgr", NULL, NULL, FALSE, GT_OPTION_FLAGS));

  /**
   * GTensorImageTask:score-function:
   *
   * How the network's outputs become scores. A filter uses it for masks, and a detector for DETR's
   * outputs.
   *
   * Since: 1.1
   */
  gt_image_task_install (klass, GT_IMAGE_OPTION (score_function),
                         g_param_spec_enum ("score-function", NULL, NULL,
                                            G_TYPE_TENSOR_SCORE_FUNCTION,
                                            G_TENSOR_SCORE_FUNCTION_AUTO, GT_OPTION_FLAGS));

  /**
   * GTensorImageTask:precision:
   *
   * How exactly it computes. The first call at a lower one rounds the weights, and keeps that copy
   * too.
   *
   * Since: 1.1
   */
  gt_image_task_install (klass, GT_IMAGE_OPTION (precision),
                         gt_precision_spec_new (GT_OPTION_FLAGS));
}

static void
g_tensor_image_task_init (GTensorImageTask *self)
{
  gt_image_options_init (&private_of (self)->options, GT_IMAGE_FILTER);
}

/**
 * g_tensor_image_task_set_normalization:
 * @self: a task
 * @mean: (array length=n_means): one number, or three
 * @n_means: how many there are
 * @std: (array length=n_stds): one number, or three
 * @n_stds: how many there are
 *
 * Sets #GTensorImageTask:mean and #GTensorImageTask:std. Wrong values make the calls that follow
 * fail.
 *
 * Since: 1.1
 */
void
g_tensor_image_task_set_normalization (GTensorImageTask *self, const double *mean, gsize n_means,
                                       const double *std, gsize n_stds)
{
  g_return_if_fail (G_IS_TENSOR_IMAGE_TASK (self));

  g_object_set (
      self, "mean",
      g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, mean, mean != NULL ? n_means : 0,
                                 sizeof *mean),
      "std",
      g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, std, std != NULL ? n_stds : 0, sizeof *std),
      NULL);
}

gpointer
gt_image_task_wrap (GType type, GtImageTask *core)
{
  if (core == NULL)
    return NULL;

  gpointer self = g_object_new (type, NULL);
  private_of (self)->core = core;
  gt_image_options_clear (&private_of (self)->options);
  gt_image_options_copy (&core->options, &private_of (self)->options);
  return self;
}

/* The fraction of a call's progress that reading a file takes. */
#define READING_UNTIL 0.05

/* It has one of the three kinds of image. */
typedef struct
{
  GtImageCall call;
  GtTensor *tensor;
  GtSnapshot *snapshot;
  GFile *file;
} Request;

static void
request_free (gpointer data)
{
  Request *request = data;

  gt_unref (request->call.task);
  gt_image_options_clear (&request->call.options);
  gt_unref (request->tensor);
  gt_unref (request->snapshot);
  g_clear_object (&request->file);
  g_free (request);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Request, request_free)

static Request *
request_new (gpointer self, gpointer image, GError **error)
{
  GTensorImageTaskPrivate *priv = private_of (self);
  if (priv->core == NULL)
    return gt_fail_null (error, GT_ERROR_UNDEFINED, _ ("the model was not loaded from anywhere"));

  g_autoptr (Request) request = g_new0 (Request, 1);
  const GtImageOptions *options = &request->call.options;
  request->call.task = gt_ref (priv->core);
  gt_lock (&priv->lock);
  gt_image_options_copy (&priv->options, &request->call.options);
  gt_unlock (&priv->lock);
  for (int c = 0; c < GT_N_COLORS; c++)
    if (!isfinite (options->std[c]) || !isfinite (options->mean[c] / options->std[c]))
      return gt_fail_null (
          error, GT_ERROR_STATE,
          _ ("“mean” and “std” must each be one or three finite numbers, and “std” other than 0"));

  if (G_IS_FILE (image))
    request->file = g_object_ref (image);
  else if (!gt_image_check (request->tensor = gt_tensor_unwrap (image), error))
    return NULL;
  return g_steal_pointer (&request);
}

static GtTensor *
get_image (const Request *request, const GtProgress *progress, GError **error)
{
  if (request->file != NULL)
    return gt_image_task_read (request->call.task, request->file, progress, error);

  g_autoptr (GtTensor) image = request->snapshot != NULL
                                   ? gt_snapshot_get (request->snapshot, error)
                                   : gt_to_dense (request->tensor, error);
  return image != NULL && image->rank == 2 ? gt_unsqueeze (image, 2, error)
                                           : g_steal_pointer (&image);
}

static gpointer
run_request (gpointer data, const GtProgress *progress, GError **error)
{
  const Request *request = data;
  GtNetworkRole role = request->call.task->role;
  g_auto (GtPrecisionScope) scope = gt_precision_enter (request->call.options.precision);
  GtProgressPart reading, running;

  gt_progress_part_init (&reading, progress, 0, READING_UNTIL);
  gt_progress_part_init (&running, progress, READING_UNTIL, 1);

  g_autoptr (GtTensor) image = get_image (request, &reading.progress, error);
  if (image == NULL)
    return NULL;
  if (role == GT_IMAGE_FILTER)
    return gt_image_filter (&request->call, image, &running.progress, error);
  return (role == GT_IMAGE_CLASSIFIER ? gt_image_classify : gt_image_detect) (
      &request->call, image, &running.progress, error);
}

static const GtJobClass predicting_job = { .run = run_request,
                                           .free_data = request_free,
                                           .free_result = (GDestroyNotify) g_array_unref };
static const GtJobClass filtering_job = { .run = run_request,
                                          .free_data = request_free,
                                          .free_result = gt_unref };

static const GtJobClass *
find_job (gpointer self)
{
  const GtImageTask *core = private_of (self)->core;

  return core != NULL && core->role == GT_IMAGE_FILTER ? &filtering_job : &predicting_job;
}

gpointer
gt_image_task_call (gpointer self, gpointer image, GCancellable *cancellable, GError **error)
{
  g_autoptr (Request) request = request_new (self, image, error);

  return request != NULL ? run_request (request, &(GtProgress){ cancellable }, error) : NULL;
}

void
gt_image_task_start (gpointer self, gpointer image, const GtAsyncCall *call)
{
  GError *error = NULL;
  g_autoptr (Request) request = request_new (self, image, &error);

  if (request != NULL && request->tensor != NULL)
    {
      g_autoptr (GtTensor) tensor = g_steal_pointer (&request->tensor);

      request->snapshot = gt_snapshot_new (tensor, &error);
    }
  if (error != NULL)
    gt_job_refuse (find_job (self), self, error, call);
  else
    gt_job_start (find_job (self), self, g_steal_pointer (&request), call);
}

gpointer
gt_image_task_finish (gpointer self, GAsyncResult *result, GError **error)
{
  return gt_job_finish (find_job (self), self, result, error);
}
