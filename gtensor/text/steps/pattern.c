#include "gtensor/text/steps/pattern.h"

#include "gtensor/text/characters.h"

#define MAX_REGEX_BYTES 8192
/* These turn runaway backtracking into an error. The heap is in KiB. */
#define REGEX_LIMITS "(*LIMIT_MATCH=1000000)(*LIMIT_HEAP=65536)"
#define FIRST_WINDOW 64

GtPattern
gt_pattern_compile (const char *regex, GtWork *work)
{
  GtPattern pattern = { .match = gt_matcher_for_regex (regex) };

  /* \C matches a part of a character, \K moves the start of a match, and (* changes options. */
  if (pattern.match == NULL && strlen (regex) <= MAX_REGEX_BYTES && strstr (regex, "\\C") == NULL
      && strstr (regex, "\\K") == NULL && strstr (regex, "(*") == NULL)
    {
      g_autofree char *limited = g_strconcat (REGEX_LIMITS, regex, NULL);

      pattern.regex = g_regex_new (limited, G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0, NULL);
    }
  if (pattern.match == NULL && pattern.regex == NULL)
    gt_work_fail (work, GT_ERROR_NOT_SUPPORTED, _ ("the regular expression “%s” is not supported"),
                  regex);
  return pattern;
}

void
gt_pattern_clear (GtPattern *self)
{
  g_free (self->literal);
  g_clear_pointer (&self->regex, g_regex_unref);
}

/* GRegex validates the whole rest of the text for each match, which takes quadratic time. So it
 * sees a window, which grows whenever the answer might depend on what follows. */
static gboolean
find_regex (GRegex *regex, const char *text, gsize length, gsize from, GtMatch *match, GtWork *work)
{
  /* A match can be slow, so each one polls. */
  for (gsize window = FIRST_WINDOW; gt_work_poll (work); window *= 2)
    {
      gsize end = length - from > window ? gt_utf8_align (text, from + window) : length;
      g_autoptr (GMatchInfo) info = NULL;
      g_autoptr (GError) cause = NULL;
      int start_found, end_found;

      if (g_regex_match_full (regex, text, end, from, end < length ? G_REGEX_MATCH_PARTIAL_HARD : 0,
                              &info, &cause)
          && g_match_info_fetch_pos (info, 0, &start_found, &end_found))
        {
          *match = (GtMatch){ start_found, end_found, TRUE };
          return TRUE;
        }
      if (cause != NULL)
        gt_work_fail (work, GT_ERROR_NOT_SUPPORTED,
                      _ ("the regular expression “%s” is too slow on this text"),
                      g_regex_get_pattern (regex) + strlen (REGEX_LIMITS));
      if (end == length)
        break;
      if (!g_match_info_is_partial_match (info))
        from = end;
    }
  return FALSE;
}

static gboolean
find_next_regex (GRegex *regex, const char *text, gsize length, GtMatch *match, GtWork *work)
{
  GtMatch last = *match;

  if (!find_regex (regex, text, length, last.end, match, work))
    return FALSE;
  if (!last.is_found || match->end > last.end)
    return TRUE;

  /* An empty match does not count where the last one ended. */
  return last.end < length
         && find_regex (regex, text, length, g_utf8_next_char (text + last.end) - text, match,
                        work);
}

gboolean
gt_pattern_find_next (const GtPattern *self, const char *text, gsize length, GtMatch *match,
                      GtWork *work)
{
  const char *at = text + match->end, *end = text + length;

  if (self->regex != NULL)
    return find_next_regex (self->regex, text, length, match, work);

  if (self->literal != NULL)
    {
      gsize n_bytes = strlen (self->literal);

      if (n_bytes == 0 || !gt_work_continues (work)
          || (at = memmem (at, end - at, self->literal, n_bytes)) == NULL)
        return FALSE;
      *match = (GtMatch){ at - text, at - text + n_bytes, TRUE };
      return TRUE;
    }

  for (; at < end && gt_work_continues (work); at = g_utf8_next_char (at))
    {
      const char *after = self->match (at, end);

      if (after > at)
        {
          *match = (GtMatch){ at - text, after - text, TRUE };
          return TRUE;
        }
    }
  return FALSE;
}
