/* Normalizers and pre-tokenizers. */
#include "gtensor/text/files/parts.h"

#define IS(name) g_str_equal (type, name)
#define ADD(...) gt_steps_add (steps, (GtStep){ __VA_ARGS__ }, work)

/* Of what a step looks for or inserts. */
#define MAX_TEXT_BYTES 1024

static char *
copy_text (JsonObject *part, const char *name, GtWork *work)
{
  const char *text = gt_field_need_string (part, name, work);

  if (strlen (text) <= MAX_TEXT_BYTES)
    return g_strdup (text);
  gt_work_fail_invalid (work, _ ("“%s” is longer than %d bytes"), name, MAX_TEXT_BYTES);
  return g_strdup ("");
}

static GtPattern
read_pattern (JsonObject *part, GtWork *work)
{
  JsonObject *pattern = gt_field_get_object (part, "pattern", work);
  const char *regex = gt_field_get_string (pattern, "Regex", NULL, work);

  return regex != NULL ? gt_pattern_compile (regex, work)
                       : (GtPattern){ .literal = copy_text (pattern, "String", work) };
}

static void
read_bert_normalizer (GtSteps *steps, JsonObject *part, GtWork *work)
{
  gboolean lowers = gt_field_get_bool (part, "lowercase", TRUE, work);

  if (gt_field_get_bool (part, "clean_text", TRUE, work))
    ADD (gt_rewrite_clean);
  if (gt_field_get_bool (part, "handle_chinese_chars", TRUE, work))
    ADD (gt_rewrite_space_chinese);
  if (gt_field_get_bool (part, "strip_accents", lowers, work))
    {
      ADD (gt_rewrite_unicode_form);
      ADD (gt_rewrite_drop_nonspacing_marks);
    }
  if (lowers)
    ADD (gt_rewrite_lowercase);
}

static void
read_charsmap (GtSteps *steps, JsonObject *part, GtWork *work)
{
  const char *text = gt_field_get_string (part, "precompiled_charsmap", "", work);
  gsize length = strlen (text);
  guchar *data = length > 0 ? gt_alloc (length / 4 * 3 + 3, gt_work_error (work)) : NULL;
  if (data == NULL)
    return;

  length = g_base64_decode_step (text, length, data, &(int){ 0 }, &(guint){ 0 });
  GBytes *charsmap = g_bytes_new_with_free_func (data, length, gt_free, data);
  if (!gt_charsmap_is_valid (charsmap))
    gt_work_fail_invalid (work, _ ("“%s” is damaged"), "precompiled_charsmap");
  ADD (gt_rewrite_charsmap, .charsmap = charsmap);
}

gboolean
gt_read_normalizer (GtTokenizer *self, const char *type, JsonObject *part, GtWork *work)
{
  GtSteps *steps = &self->normalizer;

  if (IS ("BertNormalizer"))
    read_bert_normalizer (steps, part, work);
  else if (IS ("Precompiled"))
    read_charsmap (steps, part, work);
  else if (IS ("NFC") || IS ("NFD") || IS ("NFKC") || IS ("NFKD"))
    ADD (gt_rewrite_unicode_form, .is_compatible = type[2] == 'K',
         .composes = g_str_has_suffix (type, "C"));
  else if (IS ("Lowercase"))
    ADD (gt_rewrite_lowercase);
  else if (IS ("StripAccents"))
    ADD (gt_rewrite_drop_marks);
  else if (IS ("Strip"))
    ADD (gt_rewrite_strip, .strips_left = gt_field_get_bool (part, "strip_left", FALSE, work),
         .strips_right = gt_field_get_bool (part, "strip_right", FALSE, work));
  else if (IS ("Prepend"))
    ADD (gt_rewrite_prepend, .content = copy_text (part, "prepend", work));
  else if (IS ("Replace"))
    ADD (gt_rewrite_replace, read_pattern (part, work),
         .content = copy_text (part, "content", work));
  else
    return FALSE;
  return TRUE;
}

static GtSplitBehavior
read_behavior (JsonObject *part, GtWork *work)
{
  static const char *const names[] = {
    [GT_SPLIT_ISOLATED] = "Isolated",
    [GT_SPLIT_REMOVED] = "Removed",
    [GT_SPLIT_MERGED_WITH_PREVIOUS] = "MergedWithPrevious",
    [GT_SPLIT_MERGED_WITH_NEXT] = "MergedWithNext",
    [GT_SPLIT_CONTIGUOUS] = "Contiguous",
  };
  const char *name = gt_field_get_string (part, "behavior", "Isolated", work);

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_str_equal (name, names[i]))
      return i;
  gt_field_refuse ("behavior", name, work);
  return GT_SPLIT_ISOLATED;
}

GtMetaspace
gt_read_metaspace (JsonObject *part, GtWork *work)
{
  gboolean adds_space = gt_field_get_bool (part, "add_prefix_space", TRUE, work);
  const char *scheme =
      adds_space ? gt_field_get_string (part, "prepend_scheme", "always", work) : "never";
  GtMetaspace metaspace = { .prepends = !g_str_equal (scheme, "never"),
                            .prepends_first_only = g_str_equal (scheme, "first") };

  g_unichar_to_utf8 (gt_field_need_unichar (part, "replacement", work), metaspace.replacement);
  if (metaspace.prepends && !metaspace.prepends_first_only && !g_str_equal (scheme, "always"))
    gt_field_refuse ("prepend_scheme", scheme, work);
  return metaspace;
}

static void
read_metaspace_steps (GtSteps *steps, JsonObject *part, GtWork *work)
{
  GtMetaspace metaspace = gt_read_metaspace (part, work);
  const char *mark = metaspace.replacement;

  ADD (gt_rewrite_replace, { .literal = g_strdup (" ") }, .content = g_strdup (mark));
  if (metaspace.prepends)
    ADD (gt_rewrite_prepend, .content = g_strdup (mark), .prepends_once = TRUE,
         .prepends_first_only = metaspace.prepends_first_only);
  if (gt_field_get_bool (part, "split", TRUE, work))
    ADD (.pattern.literal = g_strdup (mark), .behavior = GT_SPLIT_MERGED_WITH_NEXT);
}

static void
read_byte_level (GtSteps *steps, JsonObject *part, GtWork *work)
{
  if (gt_field_get_bool (part, "add_prefix_space", TRUE, work))
    ADD (gt_rewrite_prepend, .content = g_strdup (" "), .prepends_once = TRUE);
  if (gt_field_get_bool (part, "use_regex", TRUE, work))
    ADD (.pattern.match = gt_match_gpt2);
  ADD (gt_rewrite_byte_level);
}

gboolean
gt_read_pre_tokenizer (GtTokenizer *self, const char *type, JsonObject *part, GtWork *work)
{
  GtSteps *steps = &self->pre_tokenizer;

  if (IS ("BertPreTokenizer"))
    {
      ADD (.pattern.match = gt_match_space, .behavior = GT_SPLIT_REMOVED);
      ADD (.pattern.match = gt_match_punctuation);
    }
  else if (IS ("ByteLevel"))
    read_byte_level (steps, part, work);
  else if (IS ("Metaspace"))
    read_metaspace_steps (steps, part, work);
  else if (IS ("WhitespaceSplit"))
    ADD (.pattern.match = gt_match_space, .behavior = GT_SPLIT_REMOVED);
  else if (IS ("Whitespace"))
    ADD (.pattern.match = gt_match_word_or_symbols, .behavior = GT_SPLIT_REMOVED,
         .is_inverted = TRUE);
  else if (IS ("Punctuation"))
    ADD (.pattern.match = gt_match_punctuation, .behavior = read_behavior (part, work));
  else if (IS ("Digits"))
    ADD (.pattern.match = gt_match_digit,
         .behavior = gt_field_get_bool (part, "individual_digits", FALSE, work)
                         ? GT_SPLIT_ISOLATED
                         : GT_SPLIT_CONTIGUOUS);
  else if (IS ("Split"))
    ADD (.pattern = read_pattern (part, work), .behavior = read_behavior (part, work),
         .is_inverted = gt_field_get_bool (part, "invert", FALSE, work));
  else
    return FALSE;
  return TRUE;
}
