/* Which files make a tokenizer, and in which order they count. */
#include "gtensor/io/archives/formats.h"
#include "gtensor/io/archives/gguf/gguf.h"
#include "gtensor/io/config-file.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/text/files/gguf/gguf-tokenizer.h"
#include "gtensor/text/files/vocab-txt.h"

#define MAIN_NAME "tokenizer.json"

/* Ends a stage, whose error is the fault of @file. That may be NULL. */
static gboolean
finish (GtWork *work, GFile *file, double fraction, GError **error)
{
  work->fraction = MAX (work->fraction, fraction);
  gt_work_poll (work);
  if (gt_work_finish (work, error))
    return TRUE;
  if (file != NULL)
    gt_error_name_file (error, file);
  return FALSE;
}

/* The file's own, or else one of the names that transformers' classes default to. */
static gint32
guess_pad_id (const GtTokenizer *self, JsonObject *root, GtWork *work)
{
  const char *names[] = { gt_field_get_string (gt_field_get_object (root, "padding", work),
                                               "pad_token", "", work),
                          "<pad>", "[PAD]" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      gint32 id = gt_tokenizer_token_to_id (self, names[i]);

      if (id >= 0 && (i == 0 || self->model.vocabulary.entries.items[id].is_special))
        return id;
    }
  return -1;
}

typedef struct
{
  GFile *file;
  gboolean is_vocab_txt;
  GtDescription description;
  GtConfig settings, special_tokens, added_tokens;
} Files;

static void
files_clear (Files *files)
{
  g_clear_object (&files->file);
  gt_description_clear (&files->description);
  gt_config_clear (&files->settings);
  gt_config_clear (&files->special_tokens);
  gt_config_clear (&files->added_tokens);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Files, files_clear)

/* added_tokens.json has an id for each spelling. */
static void
add_tokens (GtTokenizer *self, JsonObject *ids, GtWork *work)
{
  g_autoptr (GList) names = ids != NULL ? json_object_get_members (ids) : NULL;

  for (GList *name = names; name != NULL && gt_work_continues (work); name = name->next)
    if (gt_tokenizer_token_to_id (self, name->data) < 0)
      gt_tokenizer_add_token (self,
                              &(GtAddedToken){ name->data,
                                               gt_field_get_int (ids, name->data, -1, work),
                                               .is_normalized = TRUE },
                              work);
}

static GtTokenizer *
build (const Files *files, GtWork *work, GError **error)
{
  g_autoptr (GtTokenizer) self = gt_tokenizer_new ();

  if (!finish (work, files->file, 0.4, error))
    return NULL;
  gt_settings_overrule (files->settings.object, files->description.root, work);
  if (!finish (work, files->settings.file, 0, error))
    return NULL;
  gt_read_parts (self, &files->description, work);
  self->pad_id = guess_pad_id (self, files->description.root, work);
  if (!finish (work, files->file, 0.8, error))
    return NULL;
  add_tokens (self, files->added_tokens.object, work);
  if (!finish (work, files->added_tokens.file, 0, error))
    return NULL;
  gt_settings_apply (files->settings.object, self, work);
  if (!finish (work, files->settings.file, 0, error))
    return NULL;
  gt_settings_apply (files->special_tokens.object, self, work);
  if (!finish (work, files->special_tokens.file, 0, error))
    return NULL;
  gt_read_merges (&self->model, &files->description, work);
  return finish (work, files->file, 1, error) ? g_steal_pointer (&self) : NULL;
}

static gboolean
read_folder (Files *files, GFile *folder, GtWork *work, GError **error)
{
  GCancellable *cancellable = gt_progress_get_cancellable (work->progress);

  files->file = g_file_get_child (folder, MAIN_NAME);
  if (!gt_config_read (&files->settings, folder, "tokenizer_config.json", FALSE, cancellable,
                       error))
    return FALSE;

  /* Settings that list the added tokens are new enough to have the rest too. */
  gboolean is_older = gt_json_get (files->settings.object, "added_tokens_decoder") == NULL;
  if (is_older
      && !gt_config_read (&files->special_tokens, folder, "special_tokens_map.json", FALSE,
                          cancellable, error))
    return FALSE;

  g_autoptr (GFile) lines = g_file_get_child (folder, "vocab.txt");
  if (gt_file_is_listed (files->file) || !gt_file_is_listed (lines)
      || !gt_vocab_txt_is_usable (files->settings.object, work))
    return finish (work, files->settings.file, 0, error);

  g_set_object (&files->file, lines);
  files->is_vocab_txt = TRUE;
  return finish (work, files->settings.file, 0, error)
         && (!is_older
             || gt_config_read (&files->added_tokens, folder, "added_tokens.json", FALSE,
                                cancellable, error));
}

static GtTokenizer *
read_gguf (GFile *file, const GtProgress *progress, GError **error)
{
  g_autoptr (GtArchive) archive = gt_archive_open (
      file, GT_OPEN_LAZY, &(GtProgress){ gt_progress_get_cancellable (progress) }, error);
  GtTokenizer *self = archive != NULL ? gt_gguf_read_tokenizer (archive, progress, error) : NULL;

  if (archive != NULL && self == NULL)
    gt_error_name_file (error, file);
  return self;
}

GtTokenizer *
gt_tokenizer_new_from_file (GFile *file, const GtProgress *progress, GError **error)
{
  GCancellable *cancellable = gt_progress_get_cancellable (progress);
  g_auto (Files) files = { 0 };
  GtWork work = { progress };

  if (g_file_query_file_type (file, G_FILE_QUERY_INFO_NONE, cancellable) == G_FILE_TYPE_DIRECTORY)
    {
      if (!read_folder (&files, file, &work, error))
        return NULL;
    }
  else if (gt_gguf_recognize_file (file))
    return read_gguf (file, progress, error);
  else
    files.file = g_object_ref (file);

  g_autoptr (GBytes) bytes =
      gt_json_read_bytes (files.file, &(GtProgress){ cancellable }, gt_work_error (&work));
  if (bytes != NULL && files.is_vocab_txt)
    gt_vocab_txt_describe (&files.description, bytes, files.settings.object, &work);
  else if (bytes != NULL)
    gt_description_parse (&files.description, bytes, &work);
  return build (&files, &work, error);
}

GtTokenizer *
gt_tokenizer_new_from_bytes (GBytes *json, GError **error)
{
  g_auto (Files) files = { 0 };
  GtWork work = { 0 };

  if (gt_json_check_length (g_bytes_get_size (json), GT_JSON_FILE, gt_work_error (&work)))
    gt_description_parse (&files.description, json, &work);
  return build (&files, &work, error);
}
