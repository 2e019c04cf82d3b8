#include "gtensor/cli/inputs.h"
#include "gtensor/cli/tasks/waiting.h"

static char *output_option;
static char *type_option;

static const GOptionEntry options[] = {
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output_option, N_ ("Write this .gguf file"),
    N_ ("FILE") },
  { "type", 0, 0, G_OPTION_ARG_STRING, &type_option,
    N_ ("Store the matrices as q8_0, q4_0 or f16 (default: q8_0)"), N_ ("NAME") },
  G_OPTION_ENTRY_NULL,
};

static gboolean
run (const char *path, char **unused, GError **error)
{
  static const char *const types[] = {
    [G_TENSOR_WEIGHT_TYPE_Q8_0] = "q8_0",
    [G_TENSOR_WEIGHT_TYPE_Q4_0] = "q4_0",
    [G_TENSOR_WEIGHT_TYPE_F16] = "f16",
  };
  gsize type = 0;

  while (type_option != NULL && type < G_N_ELEMENTS (types)
         && g_ascii_strcasecmp (type_option, types[type]) != 0)
    type++;
  if (type == G_N_ELEMENTS (types))
    return fail_usage (error, _ ("--type must be q8_0, q4_0 or f16"));
  if (output_option == NULL || !has_ending (output_option, "gguf"))
    return fail_usage (error, _ ("--output must name a .gguf file"));

  g_autoptr (GFile) folder = g_file_new_for_path (path);
  g_autoptr (GFile) output = g_file_new_for_path (output_option);
  g_auto (Wait) wait = { _ ("Working") };
  gtensor_quantize_model_async (folder, output, (GTensorWeightType) type, WAITING (&wait));
  return gtensor_quantize_model_finish (wait_for (&wait), error);
}

const Command quantize_command = {
  .name = "quantize",
  .parameters = N_ ("MODEL --output FILE"),
  .summary = N_ ("Turns a language model's folder into a smaller GGUF file."),
  .options = options,
  .kind = COMMAND_DESCRIBES,
  .run = run,
};
