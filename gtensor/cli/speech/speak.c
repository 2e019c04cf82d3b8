#include "gtensor/cli/inputs.h"
#include "gtensor/cli/tasks/task.h"

static char *output_option, *speed_option, *speaker_option;

static const GOptionEntry options[] = {
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output_option,
    N_ ("Save the sound in this .wav, .flac, .ogg or .opus file"), N_ ("FILE") },
  { "speed", 0, 0, G_OPTION_ARG_STRING, &speed_option, N_ ("Speak X times as fast as usual"), "X" },
  { "speaker", 0, 0, G_OPTION_ARG_FILENAME, &speaker_option,
    N_ ("Choose among the voice's speakers, by name or number"), N_ ("NAME") },
  G_OPTION_ENTRY_NULL,
};

static void
report (GTensor *sound, int sample_rate)
{
  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_new ());

  add_text (json, "path", output_option);
  add_int (json, "sample_rate", sample_rate);
  add_real (json, "duration", (double) g_tensor_get_size (sound, 0, NULL) / sample_rate);
  print_json (json_builder_end_object (json));
}

static gboolean
run (const char *path, char **arguments, GError **error)
{
  /* The work may take minutes, so a name that cannot be saved is refused before it. */
  if (output_option == NULL || !has_ending (output_option, "wav|flac|ogg|oga|opus"))
    return fail_usage (error, _ ("--output must name a .wav, .flac, .ogg or .opus file"));
  if (g_strv_length (arguments) > 1)
    return fail_usage (error, _ ("the usage is: %s %s"), g_get_prgname (),
                       _ (speak_command.parameters));

  g_autoptr (GTensorSynthesizer) voice = load_task (G_TYPE_TENSOR_SYNTHESIZER, path, error);
  if (voice == NULL || (speed_option != NULL && !set_property (voice, "speed", speed_option, error))
      || (speaker_option != NULL && !set_property (voice, "speaker", speaker_option, error)))
    return FALSE;

  g_autofree char *text = arguments[0] != NULL ? g_strdup (arguments[0]) : read_input (error);
  g_auto (Wait) wait = { _ ("Working") };
  if (text == NULL)
    return FALSE;
  g_tensor_synthesizer_speak_async (voice, text, WAITING (&wait));

  g_autoptr (GTensor) sound = g_tensor_synthesizer_speak_finish (voice, wait_for (&wait), error);
  int sample_rate;
  g_object_get (voice, "sample-rate", &sample_rate, NULL);
  if (sound == NULL
      || !g_tensor_save_audio_to_file (sound, output_option, sample_rate,
                                       G_TENSOR_AUDIO_FORMAT_AUTO, error))
    return FALSE;
  if (json_option)
    report (sound, sample_rate);
  return TRUE;
}

const Command speak_command = {
  .name = "speak",
  .parameters = N_ ("VOICE [TEXT] --output FILE"),
  .summary = N_ ("Speaks a text into a sound file. Without a text, it reads one."),
  .options = options,
  .kind = COMMAND_RUNS_TASK,
  .run = run,
};
