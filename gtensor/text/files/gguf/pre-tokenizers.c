#include "gtensor/text/files/gguf/pre-tokenizers.h"

#define CONTRACTION "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define LEAD "[^\\r\\n\\p{L}\\p{N}]?"
#define UPPER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define LOWER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define SYMBOLS(ending) " ?[^\\s\\p{L}\\p{N}]+[\\r\\n" ending "]*"
#define SPACES "\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"

#define WORDS(digits) CONTRACTION "|" LEAD "\\p{L}+|\\p{N}" digits "|" SYMBOLS ("") "|" SPACES
/* A capital after a small letter starts a word. */
#define CASED_WORDS(ending, digits)                                                                \
  LEAD UPPER "*" LOWER "+" ending "|" LEAD UPPER "+" LOWER "*" ending "|\\p{N}" digits             \
             "|" SYMBOLS ("/") "|" SPACES

static const GtGgufPreTokenizer pre_tokenizers[] = {
  { { "gpt-2", "phi-2", "gigachat", "a.x-4.0", "mellum", "trillion" }, { { gt_match_gpt2 } } },
  { { "smollm", "starcoder", "refact", "command-r", "minerva-7b" },
    { { gt_match_digit }, { gt_match_gpt2 } } },
  { { "llama-bpe", "llama3", "llama-v3", "falcon3", "midm-2.0" },
    { { .regex = WORDS ("{1,3}") } },
    .ignores_merges = TRUE,
    .adds_bos = TRUE },
  { { "dbrx", "smaug-bpe" }, { { .regex = WORDS ("{1,3}") } } },
  { { "qwen2", "deepseek-r1-qwen" }, { { .regex = WORDS ("") } }, .composes = TRUE },
  { { "tekken" }, { { .regex = CASED_WORDS ("", "") } }, .ignores_merges = TRUE, .adds_bos = TRUE },
  { { "gpt-4o" }, { { .regex = CASED_WORDS (CONTRACTION "?", "{1,3}") } } },
  { { "default" },
    { { .regex = "[\\p{P}$+<=>^~|]+" },
      { gt_match_gpt2 },
      { .regex = "\\p{N}+" },
      { .regex = "[0-9]{3}" } } },
};

const GtGgufPreTokenizer *
gt_gguf_pre_tokenizer_find (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (pre_tokenizers); i++)
    if (g_strv_contains (pre_tokenizers[i].names, name))
      return &pre_tokenizers[i];
  return NULL;
}

void
gt_gguf_pre_tokenizer_add_steps (const GtGgufPreTokenizer *self, GtSteps *steps, GtWork *work)
{
  for (gsize i = 0; i < G_N_ELEMENTS (self->splits); i++)
    if (self->splits[i].match != NULL)
      gt_steps_add (steps, (GtStep){ .pattern.match = self->splits[i].match }, work);
    else if (self->splits[i].regex != NULL)
      gt_steps_add (steps, (GtStep){ .pattern = gt_pattern_compile (self->splits[i].regex, work) },
                    work);
  gt_steps_add (steps, (GtStep){ gt_rewrite_byte_level }, work);
}

static const char *
spell_regex (const GtStep *step)
{
  return step->pattern.regex != NULL ? g_regex_get_pattern (step->pattern.regex) : NULL;
}

/* Inverting an isolating split changes nothing. */
static gboolean
steps_equal (const GtSteps *ours, const GtSteps *theirs)
{
  gboolean is_equal = ours->length == theirs->length;

  for (int i = 0; i < ours->length && is_equal; i++)
    {
      const GtStep *a = &ours->items[i], *b = &theirs->items[i];

      is_equal = a->rewrite == b->rewrite && a->behavior == b->behavior
                 && a->pattern.match == b->pattern.match
                 && g_strcmp0 (spell_regex (a), spell_regex (b)) == 0;
    }
  return is_equal;
}

const GtGgufPreTokenizer *
gt_gguf_pre_tokenizer_identify (const GtTokenizer *tokenizer, GtWork *work)
{
  for (gsize i = 0; i < G_N_ELEMENTS (pre_tokenizers); i++)
    {
      GtSteps steps = { 0 };

      gt_gguf_pre_tokenizer_add_steps (&pre_tokenizers[i], &steps, work);

      gboolean is_equal = steps_equal (&steps, &tokenizer->pre_tokenizer);
      gt_steps_clear (&steps);
      if (is_equal && pre_tokenizers[i].ignores_merges == tokenizer->model.ignores_merges)
        return &pre_tokenizers[i];
    }
  return NULL;
}
