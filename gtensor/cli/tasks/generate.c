#include "gtensor/cli/tasks/replies.h"

#include <unistd.h>

static char *
read_input (GError **error)
{
  g_autoptr (GIOChannel) input = g_io_channel_unix_new (STDIN_FILENO);
  g_autofree char *text = NULL;
  gsize length;

  g_io_channel_set_encoding (input, NULL, NULL);
  return g_io_channel_read_to_end (input, &text, &length, error) == G_IO_STATUS_NORMAL
                 && check_input (text, length, error)
             ? g_steal_pointer (&text)
             : NULL;
}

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
