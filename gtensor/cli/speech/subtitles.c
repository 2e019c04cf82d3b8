#include "gtensor/cli/speech/subtitles.h"

const char *
get_heading (TranscriptFormat format)
{
  return format == FORMAT_VTT ? "WEBVTT\n\n" : "";
}

static void
append_time (GString *out, TranscriptFormat format, double seconds)
{
  gint64 ms = (gint64) (seconds * 1000 + 0.5);

  g_string_append_printf (out, "%02d:%02d:%02d%c%03d", (int) (ms / 3600000),
                          (int) (ms / 60000 % 60), (int) (ms / 1000 % 60),
                          format == FORMAT_SRT ? ',' : '.', (int) (ms % 1000));
}

/* On one line. */
static void
append_text (GString *out, TranscriptFormat format, const char *text)
{
  /* From an ASCII character to its full-width twin. */
  const gunichar to_full_width = 0xfee0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    {
      gunichar c = g_utf8_get_char (text);
      GUnicodeType type = g_unichar_type (c);

      if (type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR
          || type == G_UNICODE_PARAGRAPH_SEPARATOR)
        g_string_append_c (out, ' ');
      else if (format == FORMAT_VTT && strchr ("&<>", *text) != NULL)
        g_string_append (out, c == '&' ? "&amp;" : c == '<' ? "&lt;" : "&gt;");
      /* SRT has no escapes, and players take these for tags. */
      else if (format == FORMAT_SRT && strchr ("<>{}\\", *text) != NULL)
        g_string_append_unichar (out, c + to_full_width);
      else
        g_string_append_unichar (out, c);
    }
  g_string_append_c (out, '\n');
}

char *
format_segment (TranscriptFormat format, GTensorSegment *segment, guint number)
{
  GString *out = g_string_new (NULL);

  if (format == FORMAT_SRT)
    g_string_append_printf (out, "%u\n", number);
  if (format != FORMAT_TEXT)
    {
      append_time (out, format, g_tensor_segment_get_start (segment));
      append_time (g_string_append (out, " --> "), format, g_tensor_segment_get_end (segment));
      g_string_append_c (out, '\n');
    }
  append_text (out, format, g_tensor_segment_get_text (segment));
  return g_string_free (g_string_append (out, format != FORMAT_TEXT ? "\n" : ""), FALSE);
}
