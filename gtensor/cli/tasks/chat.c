#include "gtensor/cli/tasks/replies.h"
#include "gtensor/cli/text.h"

#include <unistd.h>

static char *system_option, *template_option, *variables_option;

static const GOptionEntry options[] = {
  { "system", 0, 0, G_OPTION_ARG_FILENAME, &system_option, N_ ("Give the model these instructions"),
    N_ ("TEXT") },
  { "template", 0, 0, G_OPTION_ARG_FILENAME, &template_option,
    N_ ("Use the chat template in this file"), N_ ("FILE") },
  { "variables", 0, 0, G_OPTION_ARG_FILENAME, &variables_option,
    N_ ("Give the template the members of this JSON object"), "JSON" },
  G_OPTION_ENTRY_NULL,
};

static void
on_dropped (GObject *chat, GParamSpec *spec, gpointer has_dropped)
{
  *(gboolean *) has_dropped = TRUE;
}

static gboolean
take_turn (GTensorChat *chat, const char *text, GError **error)
{
  gboolean has_dropped = FALSE;
  gulong handler =
      g_signal_connect (chat, "notify::dropped-messages", G_CALLBACK (on_dropped), &has_dropped);
  gboolean ok = print_reply (chat, text, error);

  g_signal_handler_disconnect (chat, handler);
  if (has_dropped)
    print_error (_ ("the context is full, so the model no longer sees the oldest messages"));
  return ok;
}

/* At a terminal, a reply that fails or is cancelled does not end the chat. */
static gboolean
converse (GTensorChat *chat, GError **error)
{
  gboolean is_interactive = isatty (STDIN_FILENO);

  for (;;)
    {
      g_autofree char *line = NULL;
      g_autoptr (GError) cause = NULL;

      if (is_interactive)
        g_printerr ("> ");
      if (!read_line (&line, error))
        return FALSE;
      if (line == NULL)
        break;
      if (line[0] == '\0' || take_turn (chat, line, is_interactive ? &cause : error))
        continue;
      if (!is_interactive)
        return FALSE;
      if (!g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        print_error (cause->message);
    }
  if (is_interactive)
    g_printerr ("\n");
  return TRUE;
}

static gboolean
run (const char *path, char **messages, GError **error)
{
  g_autofree char *template = NULL;
  if (template_option != NULL && (template = read_text_file (template_option, error)) == NULL)
    return FALSE;

  g_autoptr (GTensorTextGenerator) generator = load_generator (path, error);
  if (generator == NULL)
    return FALSE;

  g_autoptr (GTensorChat) chat =
      g_object_new (G_TYPE_TENSOR_CHAT, "generator", generator, "system-prompt", system_option,
                    "chat-template", template, "template-variables", variables_option, NULL);
  if (messages[0] == NULL)
    return converse (chat, error);
  for (char **text = messages; *text != NULL; text++)
    if (!take_turn (chat, *text, error))
      return FALSE;
  return TRUE;
}

const Command chat_command = {
  .name = "chat",
  .parameters = N_ ("MODEL [MESSAGE...]"),
  .summary = N_ ("Talks with a language model. Without messages, it reads lines."),
  .options = options,
  .kind = COMMAND_GENERATES,
  .run = run,
};
