#include "gtensor/tasks/text/text-task.h"

#include "gtensor/base/error.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/tasks/labels.h"
#include "gtensor/tasks/text/sentence-modules.h"

/* The fraction of a load's progress that the tokenizer takes. */
#define TOKENIZER_UNTIL 0.2

void
gt_text_options_copy (const GtTextOptions *options, GtTextOptions *copy)
{
  *copy = *options;
  if (copy->tokenizer != NULL)
    gt_ref (copy->tokenizer);
  g_ptr_array_ref (copy->labels);
}

void
gt_text_options_clear (GtTextOptions *options)
{
  g_clear_pointer (&options->tokenizer, gt_unref);
  g_clear_pointer (&options->labels, g_ptr_array_unref);
}

static void
task_dispose (GtObject *object)
{
  GtTextTask *task = (GtTextTask *) object;

  gt_task_network_clear (&task->network);
  g_free (task->prompt);
  g_clear_pointer (&task->dense_layers, g_array_unref);
  gt_text_options_clear (&task->options);
}

static gboolean
load_tokenizer (GtTextTask *task, GtFolder *folder, const GtProgress *progress, GError **error)
{
  const char *name = gt_folder_has (folder, "tokenizer.json") ? "tokenizer.json"
                     : gt_folder_has (folder, "vocab.txt")    ? "vocab.txt"
                                                              : NULL;
  gint64 n_rows = gt_config_get_size (&folder->config, "vocab_size", G_MAXINT64);

  if (name == NULL && folder->is_bare)
    return TRUE;
  task->options.tokenizer = gt_tokenizer_new_from_file (folder->root, progress, error);
  if (task->options.tokenizer == NULL)
    return FALSE;

  gint64 n_tokens = gt_tokenizer_get_vocabulary_size (task->options.tokenizer);
  if (n_tokens <= n_rows)
    return TRUE;
  g_set_error (error, gt_error_quark (), GT_ERROR_INVALID_FILE,
               _ ("%s has ids up to %" PRId64 ", but “vocab_size” in config.json is %" PRId64),
               name, n_tokens - 1, n_rows);
  gt_error_name_file (error, folder->root);
  return FALSE;
}

static gboolean
find_inputs (GtTextTask *task, GError **error)
{
  static const char *const names[GT_N_TEXT_INPUTS][2] = {
    [GT_INPUT_IDS] = { "input_ids", "ids" },
    [GT_INPUT_MASK] = { "attention_mask", "input_mask" },
    [GT_INPUT_TYPES] = { "token_type_ids", "segment_ids" },
    [GT_INPUT_POSITIONS] = { "position_ids", "positions" },
  };
  const GArray *ports = task->network.model->inputs;

  for (int i = 0; i < GT_N_TEXT_INPUTS; i++)
    task->inputs[i] = MAX (gt_ports_find (ports, names[i][0]), gt_ports_find (ports, names[i][1]));
  if (ports->len == 1 && gt_dtype_category (gt_port_at (ports, 0)->dtype) == GT_CATEGORY_INTEGER)
    {
      memset (task->inputs, -1, sizeof task->inputs);
      task->inputs[GT_INPUT_IDS] = 0;
    }
  return gt_task_network_check_inputs (&task->network, task->inputs, GT_N_TEXT_INPUTS, error)
         && (task->inputs[GT_INPUT_IDS] >= 0
             || gt_fail (error, GT_ERROR_TYPE, _ ("%s: the network takes no “input_ids”"),
                         task->network.name));
}

static void
find_limits (GtTextTask *task, GtConfig *config)
{
  const GtPort *ids = gt_port_at (task->network.model->inputs, task->inputs[GT_INPUT_IDS]);
  gint64 length = task->options.max_length;

  task->max_tokens = ids->rank == 2 && ids->sizes[1] > 0 ? MIN (ids->sizes[1], GT_CONFIG_MAX_SIZE)
                                                         : gt_network_get_max_tokens (config);
  if (length == 0 && task->options.tokenizer != NULL)
    length = MIN (gt_tokenizer_get_max_length (task->options.tokenizer), GT_CONFIG_MAX_SIZE);
  if (task->max_tokens > 0 && (length == 0 || length > task->max_tokens))
    length = task->max_tokens;
  task->options.max_length = length > 0 ? (int) length : GT_DEFAULT_MAX_LENGTH;
}

static gboolean
find_embeddings (GtTextTask *task, GError **error)
{
  static const char *const names[] = { "sentence_embedding", "text_embeds", "last_hidden_state",
                                       "token_embeddings" };
  GtTaskNetwork *network = &task->network;

  for (gsize i = G_N_ELEMENTS (names); i-- > 0;)
    if (gt_ports_find (network->model->outputs, names[i]) >= 0)
      network->outputs[0] = gt_ports_find (network->model->outputs, names[i]);

  const GtPort *port = gt_task_network_output (network, 0);
  task->options.labels = g_ptr_array_new ();
  return (!g_str_equal (port->name, "logits") && port->rank <= 3)
         || gt_task_network_refuse_output (network, 0, (GtInts){ port->sizes, MAX (port->rank, 0) },
                                           error);
}

static gboolean
find_classes (GtTextTask *task, GtFolder *folder, GCancellable *cancellable, GError **error)
{
  const GtPort *port = gt_task_network_output (&task->network, 0);
  gint64 n_classes = port->rank == 2 ? port->sizes[1] : -1;

  if (port->rank > 2)
    return gt_task_network_refuse_output (&task->network, 0, (GtInts){ port->sizes, port->rank },
                                          error);
  task->options.score_function = gt_score_function_read (&folder->config, n_classes);
  task->options.labels =
      gt_labels_read (folder, task->network.model, n_classes, cancellable, error);
  return task->options.labels != NULL;
}

GtTextTask *
gt_text_task_load (GFile *file, GtNetworkRole role, const GtProgress *progress, GError **error)
{
  static const GtObjectClass klass = { .dispose = task_dispose };
  g_autoptr (GtTextTask) task = gt_object_new0 (&klass, sizeof (GtTextTask));
  GCancellable *cancellable = gt_progress_get_cancellable (progress);
  g_auto (GtFolder) folder = { NULL };
  GtProgressPart tokenizer, network;

  gt_progress_part_init (&tokenizer, progress, 0, TOKENIZER_UNTIL);
  gt_progress_part_init (&network, progress, TOKENIZER_UNTIL, 1);
  if (!gt_folder_open (&folder, file, cancellable, error)
      || (!folder.is_onnx && !gt_network_check_role (&folder.config, role, error))
      || !load_tokenizer (task, &folder, &tokenizer.progress, error)
      || !gt_task_network_load (&task->network, &folder, role, &network.progress, error)
      || !find_inputs (task, error)
      || !(role == GT_TEXT_CLASSIFIER
               ? find_classes (task, &folder, cancellable, error)
               : find_embeddings (task, error)
                     && gt_sentence_modules_read (task, &folder, cancellable, error)))
    return NULL;
  find_limits (task, &folder.config);
  return gt_config_check (&folder.config, error) ? g_steal_pointer (&task) : NULL;
}
