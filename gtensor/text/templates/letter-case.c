/* Python's changes of case, a character at a time so that each keeps its flag. */
#include "gtensor/text/templates/builtins.h"

#define CAPITAL_SIGMA 0x3a3
#define FINAL_SIGMA 0x3c2

static gboolean
has_case (gunichar c)
{
  return g_unichar_isupper (c) || g_unichar_islower (c) || g_unichar_istitle (c);
}

static gboolean
starts_word (GtJinjaCase change, gunichar previous)
{
  if (change == GT_JINJA_TITLE_METHOD)
    return !has_case (previous);
  return change == GT_JINJA_TITLE_FILTER
         && (gt_jinja_is_space (previous)
             || (previous != 0 && previous < 0x80 && strchr ("-({[<", (int) previous) != NULL));
}

static void
write_unichar (GtJinja *jinja, GtJinjaValue *text, gunichar c, gboolean is_quoted)
{
  char bytes[6];

  gt_jinja_write (jinja, text, bytes, g_unichar_to_utf8 (c, bytes), is_quoted);
}

GtJinjaValue
gt_jinja_change_case (GtJinja *jinja, GtJinjaValue string, GtJinjaCase change)
{
  GtJinjaValue text = GT_JINJA_EMPTY (STRING);
  const char *bytes = gt_jinja_bytes (string), *end = bytes + string.length;
  gunichar previous = 0;

  for (const char *at = bytes; at < end && gt_jinja_is_ok (jinja);)
    {
      const char *start = at;
      gboolean is_quoted = gt_jinja_quoted (string)[at - bytes] != 0;
      gboolean is_upper =
          change == GT_JINJA_UPPER
          || (at == bytes ? change != GT_JINJA_LOWER : starts_word (change, previous));
      gunichar c = gt_utf8_read (&at);

      /* GLib would give the I of a Turkish user a dot. */
      if (c < 0x80)
        write_unichar (jinja, &text, is_upper ? g_ascii_toupper (c) : g_ascii_tolower (c),
                       is_quoted);
      else if (is_upper && change != GT_JINJA_UPPER && change != GT_JINJA_TITLE_FILTER)
        write_unichar (jinja, &text, g_unichar_totitle (c), is_quoted);
      else if (!is_upper && c == CAPITAL_SIGMA)
        {
          gboolean is_final = has_case (previous) && (at == end || !has_case (gt_utf8_peek (at)));

          write_unichar (jinja, &text, is_final ? FINAL_SIGMA : g_unichar_tolower (c), is_quoted);
        }
      else
        {
          /* One character can become several, as ß becomes SS. */
          g_autofree char *changed = (is_upper ? g_utf8_strup : g_utf8_strdown) (start, at - start);

          gt_jinja_write (jinja, &text, changed, strlen (changed), is_quoted);
        }
      previous = c;
    }
  return text;
}
