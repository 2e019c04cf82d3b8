#include "gtensor/tasks/synthesis/clauses.h"

#include <string.h>

typedef struct
{
  const char *characters;
  char mark;
  /* In scripts that have no spaces. */
  gboolean needs_no_space;
} Punctuation;

static const Punctuation punctuation[] = {
  { ",،—–", ',' },     { ";؛", ';' },       { ":", ':' },          { ".…।۔։።", '.' },
  { "?؟", '?' },       { "!", '!' },        { "，、", ',', TRUE }, { "；", ';', TRUE },
  { "：", ':', TRUE }, { "。", '.', TRUE }, { "？", '?', TRUE },   { "！", '!', TRUE },
};

static const Punctuation *
find_punctuation (gunichar c)
{
  for (gsize i = 0; g_unichar_ispunct (c) && i < G_N_ELEMENTS (punctuation); i++)
    if (g_utf8_strchr (punctuation[i].characters, -1, c) != NULL)
      return &punctuation[i];
  return NULL;
}

static const char *
skip_spaces (const char *text)
{
  while (g_unichar_isspace (g_utf8_get_char (text)))
    text = g_utf8_next_char (text);
  return text;
}

/* Past further marks, quotes and brackets. */
static const char *
skip_closers (const char *text, const char *limit)
{
  for (gunichar c; text < limit && (c = g_utf8_get_char (text)) != 0;
       text = g_utf8_next_char (text))
    if (find_punctuation (c) == NULL && g_utf8_strchr ("\"'”“’»«)]」』）", -1, c) == NULL)
      break;
  return text;
}

/* Whether the full stop at @dot belongs to the @word before it: an initial, a title or an ordinal.
 * The word @is_whole unless it is the end of one such as 10:30.
 */
static gboolean
is_abbreviation (const char *word, const char *dot, gboolean is_whole, gboolean has_dotted_ordinals)
{
  static const char *const titles[] = { "Mr",  "Mrs", "Ms", "Dr", "Prof", "St", "Sr",
                                        "Sra", "Mme", "Hr", "Nr", "vs",   NULL };
  g_autofree char *letters = g_strndup (word, dot - word);
  gunichar next = g_utf8_get_char (skip_spaces (dot + 1));
  glong length = g_utf8_strlen (letters, -1);

  if (g_ascii_isdigit (*word) && is_whole && has_dotted_ordinals && length <= 2)
    return TRUE;
  return g_unichar_islower (next) || g_strv_contains (titles, letters)
         || (length == 1 && *word != 'I' && g_unichar_isupper (g_utf8_get_char (word)));
}

/* A blank line ends a heading or a paragraph. */
static gboolean
starts_paragraph (const char *text)
{
  text += strspn (text, " \t\r");
  return *text == '\n' && text[1 + strspn (text + 1, " \t\r")] == '\n';
}

gboolean
gt_find_clause (const char *text, gboolean has_dotted_ordinals, GtClause *clause)
{
  const char *start = skip_spaces (text), *limit = start + strnlen (start, GT_MAX_CLAUSE_BYTES);
  const char *word = start, *last_space = NULL, *at = start;

  for (; at < limit; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);
      const Punctuation *found = find_punctuation (c);
      const char *end = found != NULL ? skip_closers (at, limit) : at;
      gboolean is_at_space = *end == '\0' || g_unichar_isspace (g_utf8_get_char (end));

      if (found == NULL && is_at_space && starts_paragraph (at))
        break;
      if (found != NULL && (is_at_space || found->needs_no_space)
          && !(
              c == '.' && end == at + 1 && !starts_paragraph (end)
              && is_abbreviation (word, at, word == start || word[-1] == ' ', has_dotted_ordinals)))
        {
          *clause = (GtClause){ start, end, found->mark,
                                strchr (".?!", found->mark) != NULL || starts_paragraph (end) };
          return TRUE;
        }
      if (g_unichar_isspace (c))
        last_space = at;
      if (!g_unichar_isalnum (c))
        word = g_utf8_next_char (at);
    }

  gboolean is_cut = at >= limit && *at != '\0';
  *clause = (GtClause){ start, is_cut && last_space != NULL ? last_space : at, 0, !is_cut };
  while (clause->end > start && g_ascii_isspace (clause->end[-1]))
    clause->end--;
  return clause->end > start;
}
