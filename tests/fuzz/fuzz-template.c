/* A chat template. Only the data has MARK, so it must be quoted wherever it comes out. */
#include "gtensor/text/characters.h"
#include "gtensor/text/templates/chat-template.h"
#include "tests/fuzz/fuzz.h"

#define MARK "🙂"

static const char trusted_json[] = "{\"bos_token\": \"<s>\", \"add_generation_prompt\": true}";
static const char data_json[] =
    "{\"messages\": [{\"role\": \"system\", \"content\": \" Be\\n" MARK " brief. \"},"
    " {\"role\": \"user\", \"content\": [{\"type\": \"text\", \"text\": \"Σß'" MARK "\"}]}],"
    " \"tools\": [{\"name\": \"f\", \"" MARK "\": [1, -2.5, null, true, {}]}], \"s\": \"a" MARK
    "\"}";

static void
check_prompt (const GtPrompt *prompt, gboolean may_spell_mark)
{
  const char *text = prompt->text->str;
  gsize length = prompt->text->len, done = 0;

  g_assert_cmpuint (gt_utf8_measure_valid (text, length), ==, length);
  for (guint i = 0; i <= prompt->quoted->len; i++)
    {
      GtOffsets range = i < prompt->quoted->len ? g_array_index (prompt->quoted, GtOffsets, i)
                                                : (GtOffsets){ length, length };

      g_assert_true (done <= range.start && range.start <= range.end && range.end <= length);
      g_assert_true (may_spell_mark
                     || memmem (text + done, range.start - done, MARK, strlen (MARK)) == NULL);
      done = range.end;
    }
}

int
LLVMFuzzerTestOneInput (const uint8_t *bytes, size_t size)
{
  g_autofree char *source = g_strndup (size > 0 ? (const char *) bytes : "", size);
  g_autoptr (GError) error = NULL;
  g_autoptr (GtChatTemplate) template = gt_chat_template_new (source, &error);

  if (template == NULL)
    {
      fuzz_check_error (error);
      return 0;
    }

  g_autoptr (JsonNode) trusted = json_from_string (trusted_json, NULL);
  g_autoptr (JsonNode) data = json_from_string (data_json, NULL);
  g_auto (GtPrompt) prompt = { 0 };
  if (gt_chat_template_render (template, json_node_get_object (trusted),
                               json_node_get_object (data), &prompt, NULL, &error))
    check_prompt (&prompt, strstr (source, MARK) != NULL || strstr (source, "\\U") != NULL);
  else
    fuzz_check_error (error);
  return 0;
}
