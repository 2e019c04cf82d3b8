#include "gtensor/tasks/synthesis/voice.h"

#include "gtensor/base/error.h"
#include "gtensor/io/audio/module.h"
#include "gtensor/io/files/bytes.h"

#define MAX_PHONEME_IDS 8
#define MAX_SPEAKERS 65536
#define MAX_SCALE 10
#define MAX_CLUSTER 8

/* Each phoneme is followed by the padding, and so is the start. */
#define START "^"
#define PADDING "_"
#define END "$"

static void
dispose (GtObject *object)
{
  GtVoice *self = (GtVoice *) object;

  gt_task_network_clear (&self->network);
  g_free (self->espeak_voice);
  g_hash_table_unref (self->ids);
  g_ptr_array_unref (self->speakers);
}

/* Borrowed names. */
static GList *
list_keys (const GtConfig *section)
{
  return section->object != NULL ? json_object_get_members (section->object) : NULL;
}

static void
read_phonemes (GtVoice *self, GtConfig *config)
{
  GtConfig map = gt_config_get_section (config, "phoneme_id_map");
  g_autoptr (GList) spellings = list_keys (&map);
  JsonNode *clusters = gt_config_get (config, "vowel_clusters");

  for (GList *each = spellings; each != NULL; each = each->next)
    {
      gint64 ids[MAX_PHONEME_IDS];
      guint count = gt_config_get_sizes (&map, each->data, ids, MAX_PHONEME_IDS);

      g_hash_table_insert (
          self->ids, g_strdup (each->data),
          g_array_append_vals (g_array_new (FALSE, FALSE, sizeof *ids), ids, count));
    }
  if (!g_hash_table_contains (self->ids, START) || !g_hash_table_contains (self->ids, PADDING)
      || !g_hash_table_contains (self->ids, END))
    gt_config_refuse (config, "phoneme_id_map");
  self->longest_phoneme = clusters != NULL ? MAX_CLUSTER : 1;

  if (gt_config_get_choice (config, "phoneme_type", (const char *[]){ "espeak", "text", NULL })
      != 0)
    return;

  GtConfig espeak = gt_config_get_section (config, "espeak");
  self->espeak_voice = g_strdup (gt_config_get_string (&espeak, "voice", ""));
  /* The program would take a path too. */
  if (!g_regex_match_simple ("^\\w[\\w+-]*(/[\\w+-]+)?\\z", self->espeak_voice, 0, 0))
    gt_config_refuse (&espeak, "voice");
}

static void
read_speakers (GtVoice *self, GtConfig *config)
{
  GtConfig map = gt_config_get_section (config, "speaker_id_map");
  g_autoptr (GList) names = list_keys (&map);
  gint64 count = MAX (gt_config_get_size (config, "num_speakers", 1), 1);

  if (count > MAX_SPEAKERS)
    gt_config_refuse (config, "num_speakers");
  for (guint i = 0; i < MIN (count, MAX_SPEAKERS); i++)
    g_ptr_array_add (self->speakers, g_strdup_printf ("%u", i));
  for (GList *each = names; each != NULL; each = each->next)
    {
      gint64 number = gt_config_get_size (&map, each->data, 0);

      if (number >= self->speakers->len)
        gt_config_refuse (config, "speaker_id_map");
      else
        {
          g_free (self->speakers->pdata[number]);
          self->speakers->pdata[number] = g_strdup (each->data);
        }
    }
  self->default_speaker = (guint) gt_config_get_size (config, "default_speaker_id", 0);
  if (self->default_speaker >= self->speakers->len)
    gt_config_refuse (config, "default_speaker_id");
}

static gboolean
read_settings (GtVoice *self, GtFolder *folder, GCancellable *cancellable, GError **error)
{
  g_autoptr (GFile) parent = g_file_get_parent (folder->weights);
  g_autofree char *base = g_file_get_basename (folder->weights);
  g_autofree char *name = g_strconcat (base, ".json", NULL);
  g_auto (GtConfig) config = { NULL };

  if (!gt_config_read (&config, parent ?: folder->root, name, TRUE, cancellable, error))
    return FALSE;

  GtConfig audio = gt_config_get_section (&config, "audio");
  GtConfig inference = gt_config_get_section (&config, "inference");
  self->sample_rate = (int) gt_config_get_size (&audio, "sample_rate", 0);
  if (self->sample_rate < GT_MIN_SAMPLE_RATE || self->sample_rate > GT_MAX_SAMPLE_RATE)
    gt_config_refuse (&audio, "sample_rate");
  self->noise_scale = gt_config_get_real_within (&inference, "noise_scale", 0.667, 0, MAX_SCALE);
  self->length_scale = gt_config_get_real_within (&inference, "length_scale", 1, 0, MAX_SCALE);
  self->duration_noise = gt_config_get_real_within (&inference, "noise_w", 0.8, 0, MAX_SCALE);
  read_phonemes (self, &config);
  read_speakers (self, &config);
  return gt_config_check (&config, error);
}

static gboolean
find_inputs (GtVoice *self, GError **error)
{
  static const char *const names[] = { "input", "input_lengths", "scales", "sid" };

  for (int i = 0; i < GT_N_VOICE_INPUTS; i++)
    {
      self->inputs[i] = gt_ports_find (self->network.model->inputs, names[i]);
      if (self->inputs[i] < 0 && (i != GT_VOICE_SPEAKER || self->speakers->len > 1))
        return gt_fail (error, GT_ERROR_TYPE,
                        _ ("%s: the network has no input “%s”, so it is not a Piper voice"),
                        self->network.name, names[i]);
    }
  return gt_task_network_check_inputs (&self->network, self->inputs, GT_N_VOICE_INPUTS, error);
}

GtVoice *
gt_voice_load (GFile *file, const GtProgress *progress, GError **error)
{
  static const GtObjectClass klass = { .dispose = dispose };
  g_autoptr (GtVoice) self = gt_object_new0 (&klass, sizeof (GtVoice));
  GCancellable *cancellable = gt_progress_get_cancellable (progress);
  g_auto (GtFolder) folder = { NULL };

  self->ids =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  self->speakers = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  return gt_folder_open_voice (&folder, file, cancellable, error)
                 && read_settings (self, &folder, cancellable, error)
                 && gt_task_network_load (&self->network, &folder, GT_VOICE, progress, error)
                 && find_inputs (self, error)
             ? g_steal_pointer (&self)
             : NULL;
}

static void
append_ids (const GtVoice *self, GArray *ids, const char *spelling)
{
  const GArray *own = g_hash_table_lookup (self->ids, spelling);

  g_array_append_vals (ids, own->data, own->len);
}

/* The longest that the voice has at the start of @text, or NULL. */
static char *
match_phoneme (const GtVoice *self, const char *text)
{
  const char *end = text;

  for (glong i = 0; i < self->longest_phoneme && *end != '\0'; i++)
    end = g_utf8_next_char (end);
  for (; end > text; end = g_utf8_prev_char (end))
    {
      g_autofree char *spelling = g_strndup (text, end - text);

      if (g_hash_table_contains (self->ids, spelling) && strchr (START PADDING END, *text) == NULL)
        return g_steal_pointer (&spelling);
    }
  return NULL;
}

GArray *
gt_voice_encode (const GtVoice *self, const char *phonemes)
{
  /* An accent is a phoneme of its own. */
  g_autofree char *decomposed = g_utf8_normalize (phonemes, -1, G_NORMALIZE_NFD);
  GArray *ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  gboolean has_sound = FALSE;

  append_ids (self, ids, START);
  append_ids (self, ids, PADDING);
  for (const char *at = decomposed; *at != '\0';)
    {
      g_autofree char *phoneme = match_phoneme (self, at);

      if (phoneme != NULL)
        {
          has_sound |= g_unichar_isalnum (g_utf8_get_char (at));
          append_ids (self, ids, phoneme);
          append_ids (self, ids, PADDING);
        }
      at = phoneme != NULL ? at + strlen (phoneme) : g_utf8_next_char (at);
    }
  append_ids (self, ids, END);
  return has_sound ? ids : g_array_set_size (ids, 0);
}
