/* As llama-bench does, this times a prompt and a reply apart, each right after the context. A chat
 * keeps that context in its cache, since every message starts with it. */
#include "gtensor/cli/bench-language.h"

#include "gtensor/cli/text.h"

#include <inttypes.h>

#define PLAIN_TEMPLATE "{{ messages[0]['content'] }}"

typedef struct
{
  int n_cached, n_tokens;
  double seconds;
} Sample;

int
compare_doubles (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

/* @start and then @word, repeated until there are @n_tokens. */
static char *
make_text (GTensorTokenizer *tokenizer, const char *start, const char *word, gint64 n_tokens,
           GError **error)
{
  g_autoptr (GString) text = g_string_new (start);

  if (n_tokens == 0)
    return g_strdup ("");
  for (gint64 i = 0; i < n_tokens; i++)
    g_string_append (text, word);

  g_autoptr (GTensorEncoding) encoding = g_tensor_tokenizer_encode_full (
      tokenizer, text->str, NULL, n_tokens, G_TENSOR_TOKENIZER_FLAGS_OMIT_SPECIAL, error);
  g_autoptr (GTensor) spans = encoding ? g_tensor_encoding_get_offsets (encoding, error) : NULL;
  gsize count = 0;
  g_autofree gint64 *offsets = spans != NULL ? g_tensor_to_ints (spans, &count, error) : NULL;
  return offsets != NULL ? g_strndup (text->str, count > 0 ? offsets[count - 1] : 0) : NULL;
}

/* Times @text if @n_reply is 0, and otherwise so many tokens after it. */
static gboolean
measure (GTensorChat *chat, const char *text, int n_reply, Sample *sample, GError **error)
{
  /* The first token comes from the prompt's logits, and takes no step of its own. */
  g_object_set (chat, "min-tokens", n_reply + 1, "max-tokens", n_reply + 1, NULL);

  g_autofree char *written =
      g_tensor_chat_clear (chat, error) ? g_tensor_chat_send (chat, text, NULL, error) : NULL;
  if (written == NULL)
    return FALSE;

  g_autoptr (GTensorMessage) reply = g_list_model_get_item (G_LIST_MODEL (chat), 1);
  g_object_get (reply, n_reply > 0 ? "reply-tokens" : "prompt-tokens", &sample->n_tokens,
                n_reply > 0 ? "reply-seconds" : "prompt-seconds", &sample->seconds, "cached-tokens",
                &sample->n_cached, NULL);
  sample->n_tokens -= n_reply > 0 ? 1 : sample->n_cached;
  return TRUE;
}

static double
median (GArray *values)
{
  g_array_sort (values, compare_doubles);
  return g_array_index (values, double, values->len / 2);
}

static gboolean
print_rates (GTensorTextGenerator *generator, char *const texts[2], const LanguageBench *settings,
             GError **error)
{
  g_autoptr (GTensorChat) chat = g_tensor_chat_new (generator);
  g_autoptr (GArray) prompt_rates = g_array_new (FALSE, FALSE, sizeof (double));
  g_autoptr (GArray) reply_rates = g_array_new (FALSE, FALSE, sizeof (double));
  gint64 weight_bytes, cache_bytes;
  Sample prompt = { 0 }, reply = { 0 };

  g_object_set (chat, "chat-template", PLAIN_TEMPLATE, "temperature", 0.0, "repetition-penalty",
                1.0, NULL);
  /* The first run fills the cache, and does not count. */
  for (gint64 run = 0; run <= settings->n_runs; run++)
    {
      if (!measure (chat, texts[0], 0, &prompt, error)
          || !measure (chat, texts[1], (int) settings->reply_tokens, &reply, error))
        return FALSE;
      if (run == 0)
        continue;
      g_array_append_vals (prompt_rates, &(double){ prompt.n_tokens / prompt.seconds }, 1);
      g_array_append_vals (reply_rates, &(double){ reply.n_tokens / reply.seconds }, 1);
    }

  g_object_get (generator, "weight-bytes", &weight_bytes, "cache-bytes-per-token", &cache_bytes,
                NULL);
  double n_bytes =
      (double) weight_bytes + (double) cache_bytes * (reply.n_cached + 1 + reply.n_tokens / 2.0);
  print_line (_ ("Runs: %u"), prompt_rates->len);
  print_line (_ ("Context: %d tokens"), prompt.n_cached);
  print_line (_ ("Prompt: %.1f tokens/s (%d tokens)"), median (prompt_rates), prompt.n_tokens);
  print_line (_ ("Reply: %.1f tokens/s (%d tokens)"), median (reply_rates), reply.n_tokens);
  print_line (_ ("Read while replying: %.2f GB/s"), median (reply_rates) * n_bytes / 1e9);
  return TRUE;
}

gboolean
bench_language_model (const char *path, const LanguageBench *settings, GError **error)
{
  gint64 start = g_get_monotonic_time ();
  g_autoptr (GTensorTextGenerator) generator = g_tensor_text_generator_new_from_file (path, error);
  double milliseconds = (double) (g_get_monotonic_time () - start) / G_TIME_SPAN_MILLISECOND;
  g_autoptr (GTensorTokenizer) tokenizer = NULL;
  gint64 n_before = settings->context_tokens;
  int limit;

  if (generator == NULL)
    return FALSE;
  g_object_set (generator, "precision", precision_option, NULL);
  g_object_get (generator, "tokenizer", &tokenizer, "context-length", &limit, NULL);
  if (n_before + MAX (settings->prompt_tokens + 1, settings->reply_tokens + 2) > limit)
    return fail_usage (error, _ ("the text is too long for the context of %" PRId64 " tokens"),
                       (gint64) limit);

  /* No tokenizer joins these three, so the two texts part where the context ends. */
  g_autofree char *context = make_text (tokenizer, "", " the", n_before, error);
  g_autofree char *prompt =
      context ? make_text (tokenizer, context, ", and", n_before + settings->prompt_tokens, error)
              : NULL;
  g_autofree char *cue = prompt ? make_text (tokenizer, context, "1", n_before + 1, error) : NULL;
  if (cue == NULL)
    return FALSE;

  print_line (_ ("Threads: %d"), gtensor_get_num_threads ());
  print_line (_ ("Load: %.3f ms"), milliseconds);
  return print_rates (generator, (char *[]){ prompt, cue }, settings, error);
}
