#include "gtensor/cli/text.h"

#include "gtensor/cli/command.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

static char *
make_inert (const char *text)
{
  GString *inert = g_string_new (NULL);

  while (*text != '\0')
    {
      gunichar character = g_utf8_get_char_validated (text, -1);

      if (!g_unichar_validate (character))
        {
          g_string_append_printf (inert, "\\x%02x", (guchar) *text++);
          continue;
        }
      if (g_unichar_isprint (character))
        g_string_append_unichar (inert, character);
      else
        g_string_append_printf (inert, character < 0x80 ? "\\x%02x" : "\\u{%x}", character);
      text = g_utf8_next_char (text);
    }
  return g_string_free (inert, FALSE);
}

void
print_line (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree char *inert = make_inert (text);
  g_print ("%s\n", inert);
}

void
print_error (const char *message)
{
  g_autofree char *inert = make_inert (message);

  g_printerr ("gtensor: %s\n", inert);
}

void
print_prose (const char *text)
{
  g_autoptr (GString) inert = g_string_new (NULL);

  for (; *text != '\0'; text = g_utf8_next_char (text))
    if (g_unichar_iscntrl (g_utf8_get_char (text)) && *text != '\n' && *text != '\t')
      g_string_append_printf (inert, "\\u%04x", g_utf8_get_char (text));
    else
      g_string_append_unichar (inert, g_utf8_get_char (text));
  if (isatty (STDOUT_FILENO))
    g_print ("%s", inert->str);
  else
    fputs (inert->str, stdout);
}

char *
describe_type (const char *dtype, const gint64 *sizes, gsize rank)
{
  GString *text = g_string_new (dtype);

  g_string_append (text, dtype != NULL ? " [" : "[");
  for (gsize d = 0; d < rank; d++)
    g_string_append_printf (text, "%s%" PRId64, d > 0 ? ", " : "", sizes[d]);
  return g_string_free (g_string_append_c (text, ']'), FALSE);
}

gboolean
parse_integer (const char *option, const char *text, gint64 min, gint64 max, gint64 *value,
               GError **error)
{
  g_autoptr (GError) cause = NULL;

  return g_ascii_string_to_signed (text, 10, min, max, value, &cause)
         || fail_usage (error, "%s: %s", option, cause->message);
}

gboolean
parse_real (const char *option, const char *text, double *value, GError **error)
{
  char *end;

  *value = g_ascii_strtod (text, &end);
  return (end != text && *end == '\0' && isfinite (*value))
         || fail_usage (error, _ ("%s: “%s” is not a finite number"), option, text);
}
