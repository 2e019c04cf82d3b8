#include "gtensor/cli/tasks/replies.h"

static gboolean
run (const char *path, char **arguments, GError **error)
{
  if (g_strv_length (arguments) > 1)
    return fail_usage (error, _ ("the usage is: %s %s"), g_get_prgname (),
                       _ (generate_command.parameters));

  g_autoptr (GTensorTextGenerator) generator = load_generator (path, error);
  if (generator == NULL)
    return FALSE;

  g_autofree char *prompt = arguments[0] != NULL ? g_strdup (arguments[0]) : read_input (error);
  return prompt != NULL && print_reply (generator, prompt, error);
}

const Command generate_command = {
  .name = "generate",
  .parameters = N_ ("MODEL [PROMPT]"),
  .summary = N_ ("Continues a text with a language model. Without a prompt, it reads one."),
  .kind = COMMAND_GENERATES,
  .run = run,
};
