#include "gtensor/tasks/folder.h"

#include "gtensor/base/error.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/networks/language/language-model.h"
#include "gtensor/tasks/needs.h"

void
gt_folder_clear (GtFolder *folder)
{
  g_clear_object (&folder->root);
  g_clear_object (&folder->weights);
  gt_config_clear (&folder->config);
}

gboolean
gt_folder_has (const GtFolder *folder, const char *name)
{
  g_autoptr (GFile) file = g_file_resolve_relative_path (folder->root, name);

  return gt_file_is_listed (file);
}

static void
list_names (GFile *root, const char *prefix, GPtrArray *names, GCancellable *cancellable)
{
  g_autoptr (GFile) folder = g_file_resolve_relative_path (root, prefix);
  g_autoptr (GFileEnumerator) entries = g_file_enumerate_children (
      folder, G_FILE_ATTRIBUTE_STANDARD_NAME, G_FILE_QUERY_INFO_NONE, cancellable, NULL);
  GFileInfo *info = NULL;

  /* A hidden file may be macOS's “._model.onnx”, which holds only attributes. */
  while (entries != NULL && g_file_enumerator_iterate (entries, &info, NULL, cancellable, NULL)
         && info != NULL)
    if (g_file_info_get_name (info)[0] != '.')
      g_ptr_array_add (names, g_strconcat (prefix, g_file_info_get_name (info), NULL));
}

static gboolean
refuse_architecture (const GtFolder *folder, GError **error)
{
  const char *name = gt_network_get_name (folder->config.object);

  if (name == NULL)
    return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("config.json has no “model_type”"));
  return gt_fail (
      error, GT_ERROR_NOT_SUPPORTED,
      _ ("config.json names the architecture “%s”, which runs only from an ONNX file, such as onnx/model.onnx"),
      name);
}

/* @otherwise is the message if there is no better one. */
static gboolean
refuse_missing (const GtFolder *folder, gboolean has_safetensors, const char *otherwise,
                GError **error)
{
  g_set_error_literal (
      error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
      has_safetensors                               ? _ ("config.json is missing")
      : gt_folder_has (folder, "pytorch_model.bin") ? _ (
            "model.safetensors is missing, and pytorch_model.bin is refused because loading it can run any code")
                                                    : otherwise);
  return FALSE;
}

static gboolean
refuse_without_weights (const GtFolder *folder, gboolean has_safetensors, GError **error)
{
  if (folder->config.object != NULL && !gt_network_is_known (folder->config.object))
    return refuse_architecture (folder, error);
  return refuse_missing (folder, has_safetensors,
                         _ ("model.safetensors is missing, and there is no ONNX file"), error);
}

/* The name of the weights, or of their index. NULL if there is neither. */
static const char *
find_safetensors (const GtFolder *folder)
{
  return gt_folder_has (folder, "model.safetensors") ? "model.safetensors"
         : gt_folder_has (folder, GT_SHARD_INDEX)    ? GT_SHARD_INDEX
                                                     : NULL;
}

/* The name is one of @names, which this fills. */
static const char *
find_onnx (const GtFolder *folder, GPtrArray *names, GCancellable *cancellable, GError **error)
{
  g_ptr_array_set_size (names, 0);
  list_names (folder->root, "", names, cancellable);
  list_names (folder->root, "onnx/", names, cancellable);
  return g_cancellable_set_error_if_cancelled (cancellable, error)
             ? NULL
             : gt_choose_onnx_file ((const char *const *) names->pdata, error);
}

static gboolean
find_weights (GtFolder *folder, GCancellable *cancellable, GError **error)
{
  const char *name = find_safetensors (folder);
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  folder->is_onnx =
      name == NULL || folder->config.object == NULL || !gt_network_is_known (folder->config.object);
  if (folder->is_onnx)
    {
      gboolean has_safetensors = name != NULL;
      g_autoptr (GError) cause = NULL;

      name = find_onnx (folder, names, cancellable, &cause);
      if (g_error_matches (cause, gt_error_quark (), GT_ERROR_NOT_FOUND))
        return refuse_without_weights (folder, has_safetensors, error);
      if (name == NULL)
        {
          g_propagate_error (error, g_steal_pointer (&cause));
          return FALSE;
        }
    }
  folder->weights = g_file_resolve_relative_path (folder->root, name);
  return TRUE;
}

static void
find_root (GtFolder *folder, GFile *file)
{
  folder->root = g_file_get_parent (file) ?: g_object_ref (file);

  g_autofree char *name = g_file_get_basename (folder->root);
  if (g_strcmp0 (name, "onnx") == 0 && !gt_folder_has (folder, "config.json")
      && gt_folder_has (folder, "../config.json"))
    {
      g_autoptr (GFile) inner = folder->root;

      folder->root = g_file_get_parent (inner) ?: g_object_ref (inner);
    }
}

/* Sets the root, and the weights if @file names them. */
static gboolean
locate (GtFolder *folder, GFile *file, GCancellable *cancellable, GError **error)
{
  g_autoptr (GFileInfo) info = g_file_query_info (file, G_FILE_ATTRIBUTE_STANDARD_TYPE,
                                                  G_FILE_QUERY_INFO_NONE, cancellable, error);

  *folder = (GtFolder){ NULL };
  if (info == NULL)
    return FALSE;

  if (g_file_info_get_file_type (info) == G_FILE_TYPE_DIRECTORY)
    folder->root = g_object_ref (file);
  else
    find_root (folder, file);
  /* A file chooser makes it easier to pick config.json than its folder. */
  if (!g_file_equal (folder->root, file) && !gt_file_has_suffix (file, ".json"))
    folder->weights = g_object_ref (file);
  return TRUE;
}

gboolean
gt_folder_open (GtFolder *folder, GFile *file, GCancellable *cancellable, GError **error)
{
  if (!locate (folder, file, cancellable, error))
    return FALSE;
  folder->is_onnx = folder->weights != NULL && !gt_file_has_suffix (file, ".safetensors");

  gboolean needs_config = folder->weights != NULL && !folder->is_onnx;
  if (!gt_config_read (&folder->config, folder->root, "config.json", needs_config, cancellable,
                       error))
    return FALSE;
  folder->is_bare = folder->is_onnx && folder->config.object == NULL;

  gboolean ok = folder->weights == NULL
                    ? find_weights (folder, cancellable, error)
                    : folder->is_onnx || gt_network_is_known (folder->config.object)
                          || refuse_architecture (folder, error);
  if (!ok)
    gt_error_name_file (error, folder->root);
  return ok;
}

/* The order of choice is safetensors of an architecture that we have, GGUF, and ONNX. */
static gboolean
find_language_weights (GtFolder *folder, GCancellable *cancellable, GError **error)
{
  const char *name = find_safetensors (folder);
  gboolean has_safetensors = name != NULL, has_config = folder->config.object != NULL;
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_autoptr (GError) cause = NULL;

  if (!has_safetensors || !has_config || !gt_language_model_check (&folder->config, NULL))
    {
      list_names (folder->root, "", names, cancellable);
      name = gt_choose_gguf_file ((const char *const *) names->pdata, &cause);
      folder->is_gguf = name != NULL;
      if (name == NULL && cause == NULL)
        folder->is_onnx = (name = find_onnx (folder, names, cancellable, &cause)) != NULL;
    }
  if (name != NULL)
    {
      folder->weights = g_file_resolve_relative_path (folder->root, name);
      return TRUE;
    }
  if (!g_error_matches (cause, gt_error_quark (), GT_ERROR_NOT_FOUND))
    g_propagate_error (error, g_steal_pointer (&cause));
  else if (has_safetensors && has_config)
    return gt_language_model_check (&folder->config, error);
  else
    refuse_missing (folder, has_safetensors,
                    _ ("model.safetensors is missing, and there is no GGUF or ONNX file"), error);
  gt_error_name_file (error, folder->root);
  return FALSE;
}

/* ONNX Runtime's GenAI builder writes no config.json, but has those settings in a file of its own.
 */
static gboolean
read_genai_config (GtFolder *folder, GCancellable *cancellable, GError **error)
{
  GtConfig *config = &folder->config;

  gt_config_clear (config);
  if (!gt_config_read (config, folder->root, "genai_config.json", FALSE, cancellable, error))
    return FALSE;

  g_autoptr (JsonObject) whole = config->object;
  JsonObject *model = gt_config_get_section (config, "model").object;
  config->object = model != NULL ? json_object_ref (model) : NULL;
  return TRUE;
}

gboolean
gt_folder_open_language_model (GtFolder *folder, GFile *file, GCancellable *cancellable,
                               GError **error)
{
  if (!locate (folder, file, cancellable, error))
    return FALSE;

  gboolean is_named = folder->weights != NULL,
           is_safetensors = is_named && gt_file_has_suffix (file, ".safetensors");
  folder->is_onnx = is_named && gt_file_has_suffix (file, ".onnx");
  folder->is_gguf = is_named && !folder->is_onnx && !is_safetensors;
  if (folder->is_gguf)
    return TRUE;
  if (!gt_config_read (&folder->config, folder->root, "config.json", is_safetensors, cancellable,
                       error)
      || !(is_named || find_language_weights (folder, cancellable, error)))
    return FALSE;
  if (folder->is_onnx && folder->config.object == NULL)
    return read_genai_config (folder, cancellable, error);
  return !is_safetensors || gt_language_model_check (&folder->config, error);
}

gboolean
gt_folder_open_speech_model (GtFolder *folder, GFile *file, GCancellable *cancellable,
                             GError **error)
{
  if (!locate (folder, file, cancellable, error))
    return FALSE;
  if (folder->weights != NULL && !gt_file_has_suffix (file, ".safetensors"))
    {
      g_set_error_literal (error, gt_error_quark (), GT_ERROR_NOT_SUPPORTED,
                           _ ("Whisper runs only from a folder with config.json and safetensors"));
      gt_error_name_file (error, file);
      return FALSE;
    }
  if (!gt_config_read (&folder->config, folder->root, "config.json", TRUE, cancellable, error)
      || !gt_speech_model_check (&folder->config, error))
    return FALSE;

  const char *name = find_safetensors (folder);
  if (folder->weights == NULL && name == NULL)
    {
      refuse_missing (folder, FALSE, _ ("model.safetensors is missing"), error);
      gt_error_name_file (error, folder->root);
      return FALSE;
    }
  if (folder->weights == NULL)
    folder->weights = g_file_resolve_relative_path (folder->root, name);
  return TRUE;
}

gboolean
gt_folder_open_voice (GtFolder *folder, GFile *file, GCancellable *cancellable, GError **error)
{
  if (!locate (folder, file, cancellable, error))
    return FALSE;
  folder->is_onnx = TRUE;
  if (folder->weights != NULL)
    return TRUE;

  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_autofree char *base = g_file_get_basename (file);
  if (gt_file_has_suffix (file, ".onnx.json"))
    g_ptr_array_add (names, g_strndup (base, strlen (base) - strlen (".json")));
  else
    list_names (folder->root, "", names, cancellable);

  const char *name = g_cancellable_set_error_if_cancelled (cancellable, error)
                         ? NULL
                         : gt_choose_onnx_file ((const char *const *) names->pdata, error);
  if (name == NULL)
    {
      gt_error_name_file (error, folder->root);
      return FALSE;
    }
  folder->weights = g_file_resolve_relative_path (folder->root, name);
  return TRUE;
}
