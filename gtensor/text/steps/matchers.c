#include "gtensor/text/steps/matchers.h"

#include "gtensor/text/characters.h"

#include <string.h>

/* Llama 3 and Qwen differ only in how many digits they keep together. */
#define LLAMA3_REGEX(digits)                                                                       \
  "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}" digits                       \
  "| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
#define LONG_S 0x17f

typedef enum
{
  LETTER,
  NUMBER,
  SPACE,
  OTHER,
  END,
} Class;

static inline Class
classify (const char *at, const char *end)
{
  if (at == end)
    return END;

  gunichar c = gt_utf8_peek (at);
  if (c < 0x80 ? g_ascii_isalpha (c) : g_unichar_isalpha (c))
    return LETTER;
  if (c < 0x80 ? g_ascii_isdigit (c) : g_unichar_isalnum (c))
    return NUMBER;
  return gt_unichar_is_space (c) ? SPACE : OTHER;
}

static const char *
skip_class (const char *at, const char *end, Class class)
{
  while (classify (at, end) == class)
    at = g_utf8_next_char (at);
  return at;
}

const char *
gt_match_space (const char *at, const char *end)
{
  const char *next = at;

  return gt_unichar_is_space (gt_utf8_read (&next)) ? next : at;
}

const char *
gt_match_punctuation (const char *at, const char *end)
{
  const char *next = at;
  gunichar c = gt_utf8_read (&next);
  if (c < 0x80)
    return g_ascii_ispunct (c) ? next : at;

  GUnicodeType type = g_unichar_type (c);
  return type >= G_UNICODE_CONNECT_PUNCTUATION && type <= G_UNICODE_OPEN_PUNCTUATION ? next : at;
}

const char *
gt_match_digit (const char *at, const char *end)
{
  return classify (at, end) == NUMBER ? g_utf8_next_char (at) : at;
}

const char *
gt_match_word_or_symbols (const char *at, const char *end)
{
  gboolean is_word = gt_unichar_is_word (gt_utf8_peek (at));

  while (at < end && gt_match_space (at, end) == at
         && gt_unichar_is_word (gt_utf8_peek (at)) == is_word)
    at = g_utf8_next_char (at);
  return at;
}

/* 's|'t|'re|'ve|'m|'ll|'d */
static const char *
match_contraction (const char *at, const char *end, gboolean ignores_case)
{
  static const char *const endings[] = { "s", "t", "re", "ve", "m", "ll", "d" };

  if (*at != '\'' || at + 1 == end)
    return at;
  if (ignores_case && gt_utf8_peek (at + 1) == LONG_S)
    return g_utf8_next_char (at + 1);
  for (gsize i = 0; i < G_N_ELEMENTS (endings); i++)
    {
      gsize length = strlen (endings[i]);

      if (length < (gsize) (end - at)
          && (ignores_case ? g_ascii_strncasecmp : strncmp) (at + 1, endings[i], length) == 0)
        return at + 1 + length;
    }
  return at;
}

/* \s+(?!\S)|\s+, which leaves the last space to the word after it. */
static const char *
match_spaces (const char *at, const char *end)
{
  const char *after = skip_class (at, end, SPACE);
  const char *last = g_utf8_prev_char (after);

  return after < end && last > at ? last : after;
}

/* A contraction, then  ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+, then spaces. */
const char *
gt_match_gpt2 (const char *at, const char *end)
{
  const char *after = match_contraction (at, end, FALSE);
  if (after > at)
    return after;

  const char *word = at + (*at == ' ');
  Class class = classify (word, end);
  return class == SPACE || class == END ? match_spaces (at, end) : skip_class (word, end, class);
}

static inline gboolean
is_line_break (char byte)
{
  return byte == '\r' || byte == '\n';
}

static const char *
match_with_digits (const char *at, const char *end, int max_digits)
{
  const char *after = match_contraction (at, end, TRUE);
  if (after > at)
    return after;

  Class class = classify (at, end);
  if (class == NUMBER)
    {
      for (int i = 0; i < max_digits && classify (after, end) == NUMBER; i++)
        after = g_utf8_next_char (after);
      return after;
    }

  const char *second = g_utf8_next_char (at);
  if (class == LETTER || (!is_line_break (*at) && classify (second, end) == LETTER))
    return skip_class (second, end, LETTER);

  if (class == OTHER || (*at == ' ' && classify (second, end) == OTHER))
    {
      for (after = skip_class (second, end, OTHER); after < end && is_line_break (*after);)
        after++;
      return after;
    }

  for (after = skip_class (at, end, SPACE); after > at; after--)
    if (is_line_break (after[-1]))
      return after;
  return match_spaces (at, end);
}

static const char *
match_llama3 (const char *at, const char *end)
{
  return match_with_digits (at, end, 3);
}

static const char *
match_qwen (const char *at, const char *end)
{
  return match_with_digits (at, end, 1);
}

GtMatchFunc *
gt_matcher_for_regex (const char *regex)
{
  if (g_str_equal (regex, LLAMA3_REGEX ("{1,3}")))
    return match_llama3;
  return g_str_equal (regex, LLAMA3_REGEX ("")) ? match_qwen : NULL;
}
