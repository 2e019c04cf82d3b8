/* Renders chat templates for test_templates.py.
 *
 * Each line of input is an object with a template, trusted and data. Each line of output has an
 * error, or else the text, its quoted ranges, and its ids if the argument names a tokenizer. */
#include "gtensor/text/templates/chat-template.h"

#include <stdio.h>

static gboolean
render (JsonObject *request, const GtTokenizer *tokenizer, JsonObject *reply, GError **error)
{
  g_autoptr (GtChatTemplate) template =
      gt_chat_template_new (json_object_get_string_member (request, "template"), error);
  g_auto (GtPrompt) prompt = { 0 };
  g_auto (GtEncoding) encoding = { 0 };

  if (template == NULL
      || !gt_chat_template_render (template, json_object_get_object_member (request, "trusted"),
                                   json_object_get_object_member (request, "data"), &prompt, NULL,
                                   error)
      || (tokenizer != NULL && !gt_prompt_encode (&prompt, tokenizer, &encoding, NULL, error)))
    return FALSE;

  /* json-glib does not escape every control character. */
  g_autofree char *text = g_base64_encode ((guchar *) prompt.text->str, prompt.text->len);
  JsonArray *quoted = json_array_new (), *ids = json_array_new ();
  for (guint i = 0; i < prompt.quoted->len; i++)
    {
      json_array_add_int_element (quoted, g_array_index (prompt.quoted, GtOffsets, i).start);
      json_array_add_int_element (quoted, g_array_index (prompt.quoted, GtOffsets, i).end);
    }
  for (gsize i = 0; i < encoding.length; i++)
    json_array_add_int_element (ids, encoding.ids[i]);
  json_object_set_string_member (reply, "base64", text);
  json_object_set_array_member (reply, "quoted", quoted);
  json_object_set_array_member (reply, "ids", ids);
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GFile) folder = argc > 1 ? g_file_new_for_path (argv[1]) : NULL;
  g_autoptr (GtTokenizer) tokenizer =
      folder != NULL ? gt_tokenizer_new_from_file (folder, NULL, &error) : NULL;
  g_autofree char *line = NULL;
  size_t capacity = 0;

  g_assert_no_error (error);
  while (getline (&line, &capacity, stdin) > 0)
    {
      g_autoptr (JsonNode) request = json_from_string (line, &error);
      g_autoptr (JsonObject) reply = json_object_new ();
      g_autoptr (JsonNode) root = json_node_init_object (json_node_alloc (), reply);

      g_assert_no_error (error);
      if (!render (json_node_get_object (request), tokenizer, reply, &error))
        json_object_set_string_member (reply, "error", error->message);
      g_clear_error (&error);

      g_autofree char *json = json_to_string (root, FALSE);
      puts (json);
    }
  return 0;
}
