/* Replies to each line that you type: chat-c MODEL
 *
 * MODEL is a language model's folder, or its GGUF file. */
#include <gtensor/gtensor.h>
#include <locale.h>
#include <stdio.h>

static void
on_text_added (GTensorChat *chat, const char *text, GTensorMessage *reply, gpointer data)
{
  g_print ("%s", text);
}

static gboolean
talk (GTensorTextGenerator *generator, GError **error)
{
  g_autoptr (GTensorChat) chat = g_tensor_chat_new (generator);
  g_autofree char *line = NULL;
  size_t capacity = 0;

  g_signal_connect (chat, "text-added", G_CALLBACK (on_text_added), NULL);
  while (getline (&line, &capacity, stdin) > 0)
    {
      g_autofree char *reply = g_tensor_chat_send (chat, g_strstrip (line), NULL, error);

      if (reply == NULL)
        return FALSE;
      g_print ("\n");
    }
  return TRUE;
}

int
main (int argc, char **argv)
{
  setlocale (LC_ALL, "");
  if (argc != 2)
    {
      g_printerr ("Usage: %s MODEL\n", argv[0]);
      return EXIT_FAILURE;
    }

  g_autoptr (GError) error = NULL;
  g_autoptr (GTensorTextGenerator) generator =
      g_tensor_text_generator_new_from_file (argv[1], &error);
  if (generator != NULL && talk (generator, &error))
    return EXIT_SUCCESS;
  g_printerr ("%s\n", error->message);
  return EXIT_FAILURE;
}
