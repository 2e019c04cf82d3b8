#include "gtensor/tasks/images/image-task.h"

#include "gtensor/base/error.h"
#include "gtensor/io/images/image.h"
#include "gtensor/tasks/images/preprocessor.h"
#include "gtensor/tasks/labels.h"

#define BOX_VALUES 4
#define OPAQUE 255

static void
use_imagenet_statistics (GtImageOptions *options)
{
  memcpy (options->mean, (double[]){ 0.485, 0.456, 0.406 }, sizeof options->mean);
  memcpy (options->std, (double[]){ 0.229, 0.224, 0.225 }, sizeof options->std);
}

void
gt_image_options_init (GtImageOptions *options, GtNetworkRole role)
{
  *options = (GtImageOptions){
    .fit = GT_FIT_STRETCH,
    .crop_fraction = 1,
    .rounds_crop = TRUE,
    .std = { 1, 1, 1 },
    .labels = g_ptr_array_new (),
    .top_k = 5,
    .threshold = 0.5,
    .iou_threshold = 0.7,
    .tile_overlap = -1,
  };
  if (role == GT_IMAGE_CLASSIFIER)
    {
      options->width = options->height = 224;
      options->fit = GT_FIT_CROP;
      options->interpolation = GT_INTERPOLATION_CUBIC;
    }
  else if (role == GT_OBJECT_DETECTOR)
    {
      options->width = options->height = 640;
      options->fit = GT_FIT_PAD;
    }
}

void
gt_image_options_copy (const GtImageOptions *options, GtImageOptions *copy)
{
  *copy = *options;
  g_ptr_array_ref (copy->labels);
}

void
gt_image_options_clear (GtImageOptions *options)
{
  g_clear_pointer (&options->labels, g_ptr_array_unref);
}

static void
task_dispose (GtObject *object)
{
  gt_task_network_clear (&((GtImageTask *) object)->network);
  gt_image_options_clear (&((GtImageTask *) object)->options);
}

static gboolean
is_channel_count (gint64 size)
{
  return size == 1 || size == GT_N_COLORS;
}

/* A port that declares nothing is taken as (batch, channels, height, width). */
static gboolean
read_port (GtImageTask *task, const GtPort *port, GtConfig *config)
{
  const gint64 *sizes = port->rank == 4 ? port->sizes : (const gint64[]){ -1, -1, -1, -1 };
  gboolean is_last = is_channel_count (sizes[3]) && !is_channel_count (sizes[1]);
  gint64 n_channels = sizes[is_last ? 3 : 1];

  task->is_channels_last = is_last;
  task->n_channels =
      n_channels >= 0 ? n_channels : gt_config_get_size (config, "num_channels", GT_N_COLORS);
  task->fixed_batch = MAX (sizes[0], 0);
  for (int d = GT_Y; d <= GT_X; d++)
    task->fixed[d] = MAX (sizes[(is_last ? 1 : 2) + d], 0);
  return port->tag != GT_TAG_LIST && (port->rank == 4 || port->rank < 0)
         && port->default_value == NULL && is_channel_count (task->n_channels)
         && MAX (task->fixed[GT_Y], task->fixed[GT_X]) <= GT_MAX_INPUT_SIDE;
}

static gboolean
find_inputs (GtImageTask *task, GtConfig *config, GError **error)
{
  const GArray *ports = task->network.model->inputs;

  task->inputs[0] = -1;
  task->inputs[1] = gt_ports_find (ports, "pixel_mask");
  for (int i = 0; task->inputs[0] < 0 && i < (int) ports->len; i++)
    if (i != task->inputs[1] && read_port (task, gt_port_at (ports, i), config))
      task->inputs[0] = i;
  if (task->inputs[0] < 0)
    return gt_fail (error, GT_ERROR_TYPE,
                    _ ("%s: the network takes no batch of grey or colour images"),
                    task->network.name);
  return gt_task_network_check_inputs (&task->network, task->inputs, 2, error);
}

/* DETR gives logits and boxes apart, and YOLO gives one tensor. */
static void
find_boxes (GtImageTask *task)
{
  GtTaskNetwork *network = &task->network;
  const GArray *ports = network->model->outputs;
  int boxes = gt_ports_find (ports, "pred_boxes");

  for (int i = 0; boxes < 0 && ports->len == 2 && i < 2; i++)
    if (gt_port_at (ports, 1 - i)->rank == 3 && gt_port_at (ports, 1 - i)->sizes[2] == BOX_VALUES)
      boxes = 1 - i;
  if (boxes < 0 || ports->len < 2)
    return;

  if (network->outputs[0] == boxes)
    network->outputs[0] = boxes == 0;
  network->outputs[network->n_outputs++] = boxes;
  task->options.width = 1333;
  task->options.height = 800;
  task->options.fit = GT_FIT_SCALE;
  use_imagenet_statistics (&task->options);
}

static gboolean
find_classes (GtImageTask *task, GtFolder *folder, GCancellable *cancellable, GError **error)
{
  GtNetworkRole role = task->role;
  const GtPort *port = gt_task_network_output (&task->network, 0);
  gint64 n_classes = role == GT_IMAGE_CLASSIFIER && port->rank == 2 ? port->sizes[1] : -1;

  if (role == GT_IMAGE_CLASSIFIER)
    task->options.score_function = gt_score_function_read (&folder->config, n_classes);
  g_ptr_array_unref (task->options.labels);
  task->options.labels =
      gt_labels_read (folder, task->network.model, n_classes, cancellable, error);
  return task->options.labels != NULL;
}

GtImageTask *
gt_image_task_load (GFile *file, GtNetworkRole role, const GtProgress *progress, GError **error)
{
  static const GtObjectClass klass = { .dispose = task_dispose };
  g_autoptr (GtImageTask) task = gt_object_new0 (&klass, sizeof (GtImageTask));
  GCancellable *cancellable = gt_progress_get_cancellable (progress);
  GtImageOptions *options = &task->options;
  g_auto (GtFolder) folder = { NULL };

  task->role = role;
  gt_image_options_init (options, role);
  if (!gt_folder_open (&folder, file, cancellable, error)
      || !gt_task_network_load (&task->network, &folder, role, progress, error)
      || !find_inputs (task, &folder.config, error))
    return NULL;

  if (role == GT_IMAGE_CLASSIFIER && task->n_channels == GT_N_COLORS)
    use_imagenet_statistics (options);
  if (role == GT_OBJECT_DETECTOR)
    find_boxes (task);
  if (!gt_preprocessor_read (options, &folder, role, cancellable, error)
      || (role != GT_IMAGE_FILTER && !find_classes (task, &folder, cancellable, error))
      || !gt_config_check (&folder.config, error))
    return NULL;

  if (role != GT_IMAGE_FILTER && task->fixed[GT_Y] > 0 && task->fixed[GT_X] > 0)
    {
      options->height = (int) task->fixed[GT_Y];
      options->width = (int) task->fixed[GT_X];
      if (options->fit == GT_FIT_SCALE)
        options->fit = GT_FIT_STRETCH;
    }
  return g_steal_pointer (&task);
}

static gboolean
is_opaque (const GtTensor *image)
{
  const guint8 *samples = gt_tensor_data (image);
  guint8 all = OPAQUE;

  for (gint64 i = GT_N_COLORS; i < image->numel; i += GT_N_COLORS + 1)
    all &= samples[i];
  return all == OPAQUE;
}

GtTensor *
gt_image_task_read (const GtImageTask *task, GFile *file, const GtProgress *progress,
                    GError **error)
{
  if (task->role != GT_IMAGE_FILTER)
    return gt_image_read (file, task->n_channels == 1 ? GT_IMAGE_GRAY : GT_IMAGE_RGB, 0, progress,
                          error);

  g_autoptr (GtTensor) image = gt_image_read (file, GT_IMAGE_RGBA, 0, progress, error);
  return image != NULL && is_opaque (image) ? gt_narrow (image, 2, 0, GT_N_COLORS, error)
                                            : g_steal_pointer (&image);
}
