#include "gtensor/cli/speech/subtitles.h"
#include "gtensor/cli/tasks/task.h"
#include "gtensor/cli/text.h"

static char *format_option, *language_option, *prompt_option;
static gboolean translate_option;

static const GOptionEntry options[] = {
  { "format", 'f', 0, G_OPTION_ARG_STRING, &format_option,
    N_ ("Print text (the default), srt, vtt or json"), N_ ("FORMAT") },
  { "language", 'l', 0, G_OPTION_ARG_STRING, &language_option,
    N_ ("The code of the spoken language, such as de (default: detect it)"), N_ ("CODE") },
  { "translate", 0, 0, G_OPTION_ARG_NONE, &translate_option,
    N_ ("Write English, whatever is spoken") },
  { "prompt", 0, 0, G_OPTION_ARG_FILENAME, &prompt_option,
    N_ ("Follow the names and the spelling of this text"), N_ ("TEXT") },
  G_OPTION_ENTRY_NULL,
};

typedef struct
{
  TranscriptFormat format;
  Wait *wait;
} Output;

static gboolean
parse_format (TranscriptFormat *format, GError **error)
{
  static const char *const names[] = { "text", "srt", "vtt", "json" };
  const char *name = format_option ?: json_option ? "json" : "text";

  for (*format = 0; *format < G_N_ELEMENTS (names); ++*format)
    if (g_ascii_strcasecmp (name, names[*format]) == 0)
      return TRUE;
  return fail_usage (error, _ ("%s: “%s” is none of %s"), "--format", name, "text, srt, vtt, json");
}

static void
print_segment (GTensorTranscriber *transcriber, GTensorSegment *segment, GListModel *transcript,
               const Output *output)
{
  guint number = g_list_model_get_n_items (transcript);
  g_autofree char *text = format_segment (output->format, segment, number);

  wait_hide (output->wait);
  print_prose (number == 1 ? get_heading (output->format) : "");
  print_prose (text);
}

static void
report (GTensorTranscript *transcript)
{
  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_new ());
  const char *language = g_tensor_transcript_get_language (transcript);

  add_text (json, "text", g_tensor_transcript_get_text (transcript));
  if (language != NULL)
    add_text (json, "language", language);
  else
    json_builder_add_null_value (json_builder_set_member_name (json, "language"));
  add_real (json, "duration", g_tensor_transcript_get_duration (transcript));
  json_builder_begin_array (json_builder_set_member_name (json, "segments"));
  for (guint i = 0; i < g_list_model_get_n_items (G_LIST_MODEL (transcript)); i++)
    {
      g_autoptr (GTensorSegment) segment = g_list_model_get_item (G_LIST_MODEL (transcript), i);

      add_real (json_builder_begin_object (json), "start", g_tensor_segment_get_start (segment));
      add_real (json, "end", g_tensor_segment_get_end (segment));
      add_text (json, "text", g_tensor_segment_get_text (segment));
      json_builder_end_object (json);
    }
  print_json (json_builder_end_object (json_builder_end_array (json)));
}

static GTensorTranscriber *
load (const char *path, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_auto (Wait) wait = { _ ("Loading") };

  g_tensor_transcriber_new_from_gfile_async (file, precision_option, WAITING (&wait));

  g_autoptr (GTensorTranscriber) transcriber =
      g_tensor_transcriber_new_from_gfile_finish (wait_for (&wait), error);
  if (transcriber == NULL)
    return NULL;
  g_object_set (transcriber, "language", language_option, "translate", translate_option, "prompt",
                prompt_option, NULL);
  return set_properties (transcriber, error) ? g_steal_pointer (&transcriber) : NULL;
}

static gboolean
run (const char *path, char **sounds, GError **error)
{
  g_auto (Wait) wait = { _ ("Transcribing") };
  Output output = { .wait = &wait };

  if (sounds[1] != NULL)
    return fail_usage (error, _ ("the usage is: %s %s"), g_get_prgname (),
                       _ (transcribe_command.parameters));
  if (!parse_format (&output.format, error))
    return FALSE;

  g_autoptr (GTensorTranscriber) transcriber = load (path, error);
  g_autoptr (GFile) file = g_file_new_for_path (sounds[0]);
  if (transcriber == NULL)
    return FALSE;
  if (output.format != FORMAT_JSON)
    g_signal_connect (transcriber, "segment-added", G_CALLBACK (print_segment), &output);
  g_tensor_transcriber_transcribe_gfile_async (transcriber, file, WAITING (&wait));

  g_autoptr (GTensorTranscript) transcript =
      g_tensor_transcriber_transcribe_gfile_finish (transcriber, wait_for (&wait), error);
  if (transcript == NULL)
    return FALSE;
  if (output.format == FORMAT_JSON)
    report (transcript);
  else if (g_list_model_get_n_items (G_LIST_MODEL (transcript)) == 0)
    print_prose (get_heading (output.format));
  return TRUE;
}

const Command transcribe_command = {
  .name = "transcribe",
  .parameters = N_ ("MODEL FILE"),
  .summary = N_ ("Writes down what is said in an audio or video file."),
  .options = options,
  .kind = COMMAND_RUNS_TASK,
  .needs_input = TRUE,
  .run = run,
};
