#include "gtensor/text/templates/chat-template.h"

void
gt_prompt_clear (GtPrompt *prompt)
{
  if (prompt->text != NULL)
    g_string_free (prompt->text, TRUE);
  if (prompt->quoted != NULL)
    g_array_unref (prompt->quoted);
  *prompt = (GtPrompt){ 0 };
}

gboolean
gt_prompt_encode (const GtPrompt *prompt, const GtTokenizer *tokenizer, GtEncoding *out,
                  const GtProgress *progress, GError **error)
{
  GtEncodeOptions options = { .omits_special_tokens = TRUE,
                              .parses_special_tokens = TRUE,
                              .quoted = prompt->quoted };

  return gt_tokenizer_encode (tokenizer, prompt->text->str, prompt->text->len, NULL, 0, &options,
                              out, progress, error);
}
