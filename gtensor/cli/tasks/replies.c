#include "gtensor/cli/tasks/replies.h"

#include "gtensor/cli/text.h"

#include <glib-unix.h>
#include <stdio.h>

/* The values of the options that are named as their properties. */
static GHashTable *property_options;
static char **stop_option;
static char *schema_option;

static gboolean
note_property (const char *option, const char *text, gpointer data, GError **error)
{
  if (property_options == NULL)
    property_options = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_hash_table_insert (property_options, g_strdup (option + strlen ("--")), g_strdup (text));
  return TRUE;
}

#define PROPERTY_OPTION(name, value, help)                                                         \
  {                                                                                                \
    name, 0, 0, G_OPTION_ARG_CALLBACK, note_property, help, value                                  \
  }

/* Texts are taken as file names, which keeps their UTF-8 in any locale. */
const GOptionEntry generation_options[] = {
  PROPERTY_OPTION ("temperature", "T",
                   N_ ("Sample at this temperature; 0 takes the likeliest token")),
  PROPERTY_OPTION ("top-k", "N", N_ ("Sample from the N likeliest tokens; 0 is all")),
  PROPERTY_OPTION ("top-p", "P", N_ ("Sample from the likeliest tokens that add up to P")),
  PROPERTY_OPTION ("min-p", "P",
                   N_ ("Sample from tokens with at least P times the best probability")),
  PROPERTY_OPTION ("repetition-penalty", "R", N_ ("Above 1, make repeating a token less likely")),
  PROPERTY_OPTION ("seed", "N", N_ ("Sample the same way each time")),
  PROPERTY_OPTION ("max-tokens", "N", N_ ("End a reply after N tokens")),
  PROPERTY_OPTION ("context-length", "N", N_ ("Keep a prompt and its reply within N tokens")),
  { "stop", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &stop_option,
    N_ ("End a reply before this text; may be repeated"), N_ ("TEXT") },
  { "schema", 0, 0, G_OPTION_ARG_FILENAME, &schema_option,
    N_ ("Reply in JSON that this schema accepts, given as text or as a file"), N_ ("SCHEMA") },
  G_OPTION_ENTRY_NULL,
};

char *
read_text_file (const char *path, GError **error)
{
  g_autofree char *text = NULL;
  gsize length;

  if (!g_file_get_contents (path, &text, &length, error))
    return NULL;
  if (g_utf8_validate_len (text, length, NULL))
    return g_steal_pointer (&text);

  g_autofree char *name = g_filename_display_name (path);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _ ("%s is not text in UTF-8"), name);
  return NULL;
}

GTensorTextGenerator *
load_generator (const char *path, GError **error)
{
  g_autofree char *schema = NULL;

  if (schema_option != NULL)
    {
      schema = g_strchug (schema_option)[0] == '{' ? g_strdup (schema_option)
                                                   : read_text_file (schema_option, error);
      if (schema == NULL)
        return NULL;
    }

  g_autoptr (GTensorTextGenerator) generator =
      load_task (G_TYPE_TENSOR_TEXT_GENERATOR, path, error);
  g_autoptr (GList) names = property_options ? g_hash_table_get_keys (property_options) : NULL;
  if (generator == NULL)
    return NULL;
  for (GList *name = names; name != NULL; name = name->next)
    if (!set_property (generator, name->data, g_hash_table_lookup (property_options, name->data),
                       error))
      return NULL;
  if (stop_option != NULL)
    g_object_set (generator, "stop-strings", stop_option, NULL);
  if (schema != NULL)
    g_object_set (generator, "json-schema", schema, NULL);
  return g_steal_pointer (&generator);
}

typedef struct
{
  GCancellable *cancellable;
  gboolean has_printed;
} Printing;

static void
on_text_added (GObject *task, const char *text, GTensorMessage *reply, gpointer data)
{
  Printing *printing = data;

  if (json_option)
    return;
  print_prose (text);
  printing->has_printed = TRUE;
  if (fflush (stdout) != 0)
    g_cancellable_cancel (printing->cancellable);
}

static gboolean
on_interrupt (gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
  return G_SOURCE_CONTINUE;
}

static GTensorMessage *
wait_for_reply (gpointer task, const char *text, GCancellable *cancellable, GError **error)
{
  g_auto (Wait) wait = { NULL };

  if (G_IS_TENSOR_TEXT_GENERATOR (task))
    {
      g_tensor_text_generator_complete_full_async (task, text, cancellable, NULL, NULL, NULL,
                                                   wait_on_end, &wait);
      return g_tensor_text_generator_complete_full_finish (task, wait_for (&wait), error);
    }
  g_tensor_chat_send_async (task, text, cancellable, NULL, NULL, NULL, wait_on_end, &wait);

  g_autofree char *reply = g_tensor_chat_send_finish (task, wait_for (&wait), error);
  return reply != NULL ? g_list_model_get_item (task, g_list_model_get_n_items (task) - 1) : NULL;
}

static void
report (GTensorMessage *reply)
{
  static const char *const counts[] = { "prompt_tokens", "cached_tokens", "reply_tokens" };
  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_new ());
  g_autoptr (GEnumClass) reasons = g_type_class_ref (G_TYPE_TENSOR_STOP_REASON);
  g_autofree char *text = g_tensor_message_dup_text (reply);

  add_text (json, "text", text);
  add_text (json, "stop_reason",
            g_enum_get_value (reasons, (int) g_tensor_message_get_stop_reason (reply))->value_nick);
  for (gsize i = 0; i < G_N_ELEMENTS (counts); i++)
    {
      int count;

      g_object_get (reply, counts[i], &count, NULL);
      add_int (json, counts[i], count);
    }
  print_json (json_builder_end_object (json));
}

gboolean
print_reply (gpointer task, const char *text, GError **error)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  Printing printing = { cancellable };
  gulong handler = g_signal_connect (task, "text-added", G_CALLBACK (on_text_added), &printing);
  guint interrupt = g_unix_signal_add (SIGINT, on_interrupt, cancellable);
  g_autoptr (GTensorMessage) reply = wait_for_reply (task, text, cancellable, error);

  g_source_remove (interrupt);
  g_signal_handler_disconnect (task, handler);
  if (json_option && reply != NULL)
    report (reply);
  else if (printing.has_printed || reply != NULL)
    putchar ('\n');
  fflush (stdout);
  if (reply == NULL || json_option)
    return reply != NULL;

  if (g_tensor_message_get_stop_reason (reply) == G_TENSOR_STOP_REASON_CONTEXT_FULL)
    print_error (_ ("the reply was cut short, since the context is full"));
  return TRUE;
}
