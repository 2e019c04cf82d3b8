#include "gtensor/tasks/text/sentence-modules.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/io/archives/formats.h"
#include "gtensor/io/files/bytes.h"

#define MAX_MODULES 16

typedef struct
{
  GtTextTask *task;
  GFile *root;
  GCancellable *cancellable;
  /* Of the embeddings so far, or -1 if the network does not declare it. */
  gint64 width;
} Reader;

static gboolean
read_text_settings (const Reader *reader, GError **error)
{
  g_auto (GtConfig) encoder = { NULL };
  g_auto (GtConfig) whole = { NULL };
  GtTextTask *task = reader->task;

  if (!gt_config_read (&encoder, reader->root, "sentence_bert_config.json", FALSE,
                       reader->cancellable, error)
      || !gt_config_read (&whole, reader->root, "config_sentence_transformers.json", FALSE,
                          reader->cancellable, error))
    return FALSE;

  GtConfig prompts = gt_config_get_section (&whole, "prompts");
  const char *prompt_name = gt_config_get_string (&whole, "default_prompt_name", NULL);
  if (prompt_name != NULL)
    task->prompt = g_strdup (gt_config_get_string (&prompts, prompt_name, NULL));
  task->options.max_length = (int) gt_config_get_size (&encoder, "max_seq_length", 0);
  task->lowercases = gt_config_get_bool (&encoder, "do_lower_case", FALSE);
  return gt_config_check (&encoder, error) && gt_config_check (&whole, error);
}

/* Older files have a flag for each mode, and several that are set would be joined. */
static void
read_pooling (const Reader *reader, GtConfig *config)
{
  static const char *const modes[] = { "mean", "cls", "max", "lasttoken", NULL };
  static const char *const flags[] = {
    [GT_POOLING_MEAN] = "pooling_mode_mean_tokens",
    [GT_POOLING_FIRST] = "pooling_mode_cls_token",
    [GT_POOLING_MAX] = "pooling_mode_max_tokens",
    [GT_POOLING_LAST] = "pooling_mode_lasttoken",
    "pooling_mode_mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens",
  };
  GtPooling *pooling = &reader->task->options.pooling;
  int n_set = 0;

  *pooling = gt_config_get_choice (config, "pooling_mode", modes);
  for (gsize i = 0; i < G_N_ELEMENTS (flags); i++)
    if (gt_config_get_bool (config, flags[i], FALSE))
      {
        if (n_set++ > 0 || i > GT_POOLING_LAST)
          gt_config_refuse (config, flags[i]);
        *pooling = i;
      }
  if (reader->task->prompt != NULL && !gt_config_get_bool (config, "include_prompt", TRUE))
    gt_config_refuse (config, "include_prompt");
  for (const char *const *key =
           (const char *[]){ "word_embedding_dimension", "embedding_dimension", NULL };
       *key != NULL && reader->width >= 0; key++)
    if (gt_config_get_size (config, *key, reader->width) != reader->width)
      gt_config_refuse (config, *key);
}

static GtTensor *
read_weight (GtArchive *archive, const char *name, GtInts sizes, GError **error)
{
  g_autoptr (GtTensor) weight = gt_archive_get_tensor (archive, name, error);

  if (weight != NULL && !gt_ints_equal (gt_tensor_sizes (weight), sizes))
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("%s: “%s” has sizes %s, but config.json calls for %s"),
                         archive->display_name, name, GT_SIZES_TEXT (weight), GT_TEXT (sizes));
  return weight != NULL ? gt_cpu_contiguous (weight, GT_FLOAT32, error) : NULL;
}

static gboolean
read_dense (Reader *reader, GtConfig *config, GFile *folder, GError **error)
{
  static const char *const activations[] = { "torch.nn.modules.activation.Tanh",
                                             "torch.nn.modules.linear.Identity", NULL };
  gint64 n_inputs = gt_config_get_size (config, "in_features", reader->width);
  gboolean has_bias = gt_config_get_bool (config, "bias", TRUE);
  GArray *layers = reader->task->dense_layers;

  if (reader->width >= 0 && n_inputs != reader->width)
    gt_config_refuse (config, "in_features");
  reader->width = gt_config_get_size (config, "out_features", 0);
  g_array_set_size (layers, layers->len + 1);

  GtDenseLayer *layer = &g_array_index (layers, GtDenseLayer, layers->len - 1);
  g_autoptr (GFile) file = g_file_get_child (folder, "model.safetensors");
  g_autoptr (GtArchive) archive =
      gt_archive_open (file, GT_OPEN_LAZY, &(GtProgress){ reader->cancellable }, error);
  layer->has_tanh = gt_config_get_choice (config, "activation_function", activations) == 0;
  return archive != NULL && gt_config_check (config, error)
         && gt_replace (&layer->weight, read_weight (archive, "linear.weight",
                                                     GT_INTS (reader->width, n_inputs), error))
         && (!has_bias
             || gt_replace (&layer->bias,
                            read_weight (archive, "linear.bias", GT_INTS (reader->width), error)));
}

static gboolean
read_module (Reader *reader, GtConfig *module, gboolean is_last, GError **error)
{
  const char *type = gt_config_get_string (module, "type", "");
  const char *path = gt_config_get_string (module, "path", "");
  const char *kind = g_str_has_prefix (type, "sentence_transformers.") ? strrchr (type, '.') : "";
  g_autoptr (GFile) folder = g_file_resolve_relative_path (reader->root, path);
  g_auto (GtConfig) config = { NULL };

  /* Every embedding gets unit length in the end. */
  if ((g_str_equal (kind, ".Normalize") && is_last)
      || (g_str_equal (kind, ".Transformer") && g_file_equal (folder, reader->root)))
    return gt_config_check (module, error);
  if (!g_str_equal (kind, ".Pooling") && !g_str_equal (kind, ".Dense"))
    gt_config_refuse (module, g_str_equal (kind, ".Transformer") ? "path" : "type");
  if (!g_file_has_prefix (folder, reader->root))
    gt_config_refuse (module, "path");
  if (!gt_config_check (module, error)
      || !gt_config_read (&config, folder, "config.json", TRUE, reader->cancellable, error))
    return FALSE;
  if (g_str_equal (kind, ".Dense"))
    return read_dense (reader, &config, folder, error);
  read_pooling (reader, &config);
  return gt_config_check (&config, error);
}

static gboolean
read_modules (Reader *reader, GError **error)
{
  g_autoptr (GFile) file = g_file_get_child (reader->root, "modules.json");
  g_autoptr (JsonNode) root = gt_json_read_value (file, error);
  if (root == NULL)
    return FALSE;

  JsonArray *modules = JSON_NODE_HOLDS_ARRAY (root) ? json_node_get_array (root) : NULL;
  guint n_modules = modules != NULL ? json_array_get_length (modules) : 0;
  if (n_modules == 0 || n_modules > MAX_MODULES)
    {
      g_set_error (error, gt_error_quark (), GT_ERROR_INVALID_FILE,
                   _ ("it is not a list of 1 to %d modules"), MAX_MODULES);
      gt_error_name_file (error, file);
      return FALSE;
    }
  for (guint i = 0; i < n_modules; i++)
    {
      JsonNode *node = json_array_get_element (modules, i);
      g_auto (GtConfig) module = {
        g_object_ref (file),
        JSON_NODE_HOLDS_OBJECT (node) ? json_node_dup_object (node) : NULL,
      };

      if (!read_module (reader, &module, i == n_modules - 1, error))
        return FALSE;
    }
  return TRUE;
}

static void
dense_layer_clear (gpointer layer)
{
  gt_unref (((GtDenseLayer *) layer)->weight);
  gt_unref (((GtDenseLayer *) layer)->bias);
}

gboolean
gt_sentence_modules_read (GtTextTask *task, const GtFolder *folder, GCancellable *cancellable,
                          GError **error)
{
  const GtPort *output = gt_task_network_output (&task->network, 0);
  Reader reader = { task, folder->root, cancellable, output->rank == 3 ? output->sizes[2] : -1 };

  task->dense_layers = g_array_new (FALSE, TRUE, sizeof (GtDenseLayer));
  g_array_set_clear_func (task->dense_layers, dense_layer_clear);
  /* An export that gives one row for a text has the modules inside it. */
  return read_text_settings (&reader, error)
         && (output->rank == 2 || !gt_folder_has (folder, "modules.json")
             || read_modules (&reader, error));
}
