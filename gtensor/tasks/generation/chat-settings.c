#include "gtensor/tasks/generation/chat-settings.h"

#include "gtensor/base/allocator.h"
#include "gtensor/io/files/bytes.h"

/* NULL unless @node is an object, and that member a string. */
static const char *
get_string (JsonNode *node, const char *name)
{
  JsonNode *member = gt_json_holds (node, JSON_TYPE_OBJECT)
                         ? gt_json_get (json_node_get_object (node), name)
                         : NULL;

  return gt_json_holds (member, G_TYPE_STRING) ? json_node_get_string (member) : NULL;
}

/* A token is a string, or an object with its content. */
static void
read_special_tokens (GtChatSettings *self, const GtConfig *config)
{
  static const char *const names[] = { "bos_token", "eos_token", "unk_token", "sep_token",
                                       "pad_token", "cls_token", "mask_token" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      JsonNode *node = gt_config_get (config, names[i]);
      const char *spelling = gt_json_holds (node, G_TYPE_STRING) ? json_node_get_string (node)
                                                                 : get_string (node, "content");

      if (spelling != NULL && !g_hash_table_contains (self->special_tokens, names[i]))
        g_hash_table_insert (self->special_tokens, (char *) names[i], g_strdup (spelling));
    }
}

/* The setting is one template, or a list of named ones. */
static const char *
choose_template (JsonNode *node)
{
  JsonArray *list = gt_json_holds (node, JSON_TYPE_ARRAY) ? json_node_get_array (node) : NULL;

  for (guint i = 0; list != NULL && i < json_array_get_length (list); i++)
    if (g_strcmp0 (get_string (json_array_get_element (list, i), "name"), "default") == 0)
      return get_string (json_array_get_element (list, i), "template");
  return gt_json_holds (node, G_TYPE_STRING) ? json_node_get_string (node) : NULL;
}

/* These two return whether the file settles the matter, with a template or an error. */
static gboolean
read_setting (GtChatSettings *self, const GtConfig *config)
{
  JsonNode *node = gt_config_get (config, "chat_template");

  if (node == NULL)
    return FALSE;
  self->file_name = gt_file_get_display_name (config->file);
  self->source = g_strdup (choose_template (node));
  if (self->source == NULL)
    g_set_error (&self->error, gt_error_quark (), GT_ERROR_INVALID_FILE,
                 _ ("%s: “chat_template” is no string, and no list with one named “default”"),
                 self->file_name);
  return TRUE;
}

static gboolean
read_jinja_file (GtChatSettings *self, GFile *folder, GCancellable *cancellable)
{
  g_autoptr (GFile) file = g_file_get_child (folder, "chat_template.jinja");
  if (!gt_file_is_listed (file))
    return FALSE;

  g_autoptr (GBytes) bytes = gt_json_read_bytes (file, &(GtProgress){ cancellable }, &self->error);
  gsize length = 0;
  const char *text = bytes != NULL ? g_bytes_get_data (bytes, &length) : NULL, *end = text;

  self->file_name = gt_file_get_display_name (file);
  if (length > 0 && !g_utf8_validate_len (text, length, &end))
    g_set_error (&self->error, gt_error_quark (), GT_ERROR_INVALID_FILE,
                 _ ("the text is not valid UTF-8 at byte %zu"), (gsize) (end - text));
  else if (bytes != NULL && gt_check_headroom (length, 1, &self->error))
    self->source = g_strndup (length > 0 ? text : "", length);
  if (self->error != NULL)
    gt_error_name_file (&self->error, file);
  return TRUE;
}

void
gt_chat_settings_read (GtChatSettings *self, const GtConfig *tokenizer_config, GFile *folder,
                       GCancellable *cancellable)
{
  g_auto (GtConfig) older_tokens = { NULL };
  g_auto (GtConfig) older_template = { NULL };

  self->special_tokens = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  read_special_tokens (self, tokenizer_config);
  if (folder != NULL
      && gt_config_read (&older_tokens, folder, "special_tokens_map.json", FALSE, cancellable,
                         NULL))
    read_special_tokens (self, &older_tokens);

  if ((folder != NULL && read_jinja_file (self, folder, cancellable))
      || read_setting (self, tokenizer_config))
    return;
  if (folder != NULL
      && (!gt_config_read (&older_template, folder, "chat_template.json", FALSE, cancellable,
                           &self->error)
          || read_setting (self, &older_template)))
    return;
  g_set_error_literal (&self->error, gt_error_quark (), GT_ERROR_NOT_SUPPORTED,
                       _ ("the model has no chat template, so it can only complete text"));
}

void
gt_chat_settings_clear (GtChatSettings *self)
{
  g_free (self->source);
  g_free (self->file_name);
  g_clear_error (&self->error);
  g_clear_pointer (&self->special_tokens, g_hash_table_unref);
}
