#include "gtensor/tasks/transcription/transcriber.h"

#include "gtensor/io/archives/formats.h"
#include "gtensor/io/files/bytes.h"
#include "gtensor/tasks/folder.h"

/* The fraction of a load's progress that the tokenizer takes. */
#define TOKENIZER_UNTIL 0.2
#define MAX_SUPPRESSED 4096
/* The English models have one token fewer than this. */
#define MULTILINGUAL_VOCABULARY 51865
/* A minute. */
#define MAX_FRAMES 6000
#define MIN_FRAMES 100
#define MIN_POSITIONS 16

static void
dispose (GtObject *object)
{
  GtTranscriber *self = (GtTranscriber *) object;

  g_free (self->name);
  gt_unref (self->model);
  gt_unref (self->tokenizer);
  g_clear_pointer (&self->languages, g_ptr_array_unref);
  g_clear_pointer (&self->suppressed, g_array_unref);
  g_clear_pointer (&self->suppressed_first, g_array_unref);
}

static gboolean
find_tokens (GtTranscriber *self, GError **error)
{
  GtSpeechTokens *tokens = &self->tokens;
  /* In the order of their ids. */
  const struct
  {
    gint32 *id;
    const char *spelling, *older;
  } all[] = {
    { &tokens->end, "<|endoftext|>" },
    { &tokens->start, "<|startoftranscript|>" },
    { &tokens->translate, "<|translate|>" },
    { &tokens->transcribe, "<|transcribe|>" },
    { &tokens->previous, "<|startofprev|>" },
    { &tokens->no_speech, "<|nospeech|>", "<|nocaptions|>" },
    { &tokens->no_times, "<|notimestamps|>" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (all); i++)
    {
      gint32 id = gt_tokenizer_token_to_id (self->tokenizer, all[i].spelling);

      if (id < 0 && all[i].older != NULL)
        id = gt_tokenizer_token_to_id (self->tokenizer, all[i].older);
      if (id <= (i > 0 ? *all[i - 1].id : 0) || id + 1 >= self->info->vocabulary_size)
        return gt_fail (error, GT_ERROR_INVALID_FILE,
                        _ ("%s: its tokenizer does not have “%s” where Whisper’s does"), self->name,
                        all[i].spelling);
      *all[i].id = id;
    }
  tokens->first_time = tokens->no_times + 1;
  return TRUE;
}

static void
list_languages (GtTranscriber *self)
{
  self->languages = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  for (gint32 id = self->tokens.start + 1; self->is_multilingual && id < self->tokens.translate;
       id++)
    {
      g_autofree char *code =
          g_utf8_make_valid (gt_tokenizer_id_to_token (self->tokenizer, id) ?: "", -1);

      g_ptr_array_add (self->languages, g_strdup (g_strstrip (g_strdelimit (code, "<|>", ' '))));
    }
  self->is_multilingual = self->languages->len > 0;
  if (!self->is_multilingual)
    g_ptr_array_add (self->languages, g_strdup ("en"));
}

/* From the first of the two files that has @key. */
static GArray *
read_ids (GtConfig *first, GtConfig *second, const char *key)
{
  GtConfig *config = gt_config_get (first, key) != NULL ? first : second;
  JsonNode *list = gt_config_get (config, key);
  GArray *ids = g_array_new (FALSE, FALSE, sizeof (gint64));

  if (list == NULL
      || (JSON_NODE_HOLDS_ARRAY (list) && json_array_get_length (json_node_get_array (list)) == 0))
    return ids;
  g_array_set_size (ids, MAX_SUPPRESSED);
  return g_array_set_size (ids,
                           gt_config_get_sizes (config, key, (gint64 *) ids->data, MAX_SUPPRESSED));
}

static gboolean
read_settings (GtTranscriber *self, GtFolder *folder, GCancellable *cancellable, GError **error)
{
  g_auto (GtConfig) generation = { NULL };

  if (!gt_config_read (&generation, folder->root, "generation_config.json", FALSE, cancellable,
                       error))
    return FALSE;
  self->suppressed = read_ids (&generation, &folder->config, "suppress_tokens");
  self->suppressed_first = read_ids (&generation, &folder->config, "begin_suppress_tokens");
  self->max_first_time = gt_config_get_size (&generation, "max_initial_timestamp_index", 50);
  self->is_multilingual = gt_config_get_bool (
      &generation, "is_multilingual", self->info->vocabulary_size >= MULTILINGUAL_VOCABULARY);
  list_languages (self);
  if (self->info->n_frames < MIN_FRAMES || self->info->n_frames > MAX_FRAMES)
    gt_config_refuse (&folder->config, "max_source_positions");
  if (self->info->max_positions < MIN_POSITIONS)
    gt_config_refuse (&folder->config, "max_target_positions");
  return gt_config_check (&generation, error) && gt_config_check (&folder->config, error);
}

GtTranscriber *
gt_transcriber_load (GFile *file, GtPrecision precision, const GtProgress *progress, GError **error)
{
  static const GtObjectClass klass = { .dispose = dispose };
  g_autoptr (GtTranscriber) self = gt_object_new0 (&klass, sizeof (GtTranscriber));
  GCancellable *cancellable = gt_progress_get_cancellable (progress);
  g_auto (GtFolder) folder = { NULL };
  g_autoptr (GtArchive) archive = NULL;
  GtProgressPart opening, loading;

  gt_progress_part_init (&opening, progress, 0, TOKENIZER_UNTIL);
  gt_progress_part_init (&loading, progress, TOKENIZER_UNTIL, 1);
  if (!gt_folder_open_speech_model (&folder, file, cancellable, error)
      || (self->tokenizer = gt_tokenizer_new_from_file (folder.root, &opening.progress, error))
             == NULL
      || (archive =
              gt_archive_open (folder.weights, GT_OPEN_LAZY, &(GtProgress){ cancellable }, error))
             == NULL)
    return NULL;

  self->name = gt_file_get_display_name (folder.weights);
  self->precision = precision;
  self->model = gt_speech_model_load (
      &folder.config, &(GtLanguageWeights){ archive, .quantizes = precision == GT_PRECISION_INT8 },
      &loading.progress, error);
  if (self->model == NULL)
    return NULL;
  self->info = gt_language_model_get_info (self->model);
  return find_tokens (self, error) && read_settings (self, &folder, cancellable, error)
             ? g_steal_pointer (&self)
             : NULL;
}

int
gt_transcriber_find_language (const GtTranscriber *self, const char *name, GError **error)
{
  g_autofree char *code = g_ascii_strdown (name, (gssize) strcspn (name, "_-.@"));
  guint index;

  if (g_ptr_array_find_with_equal_func (self->languages, code, g_str_equal, &index))
    return (int) index;

  g_autofree char *all = g_strjoinv (", ", (char **) self->languages->pdata);
  g_set_error (error, gt_error_quark (), GT_ERROR_ARGUMENT, _ ("%s: “%s” is none of %s"),
               "language", name, all);
  return -1;
}
