/* Characters of valid UTF-8, in which a NUL is one like any other. */
#pragma once

#include <glib.h>

/* Moves *@at past the character. */
static inline gunichar
gt_utf8_read (const char **at)
{
  const char *start = *at;

  if ((guchar) *start < 0x80)
    return (guchar) * (*at)++;
  *at = g_utf8_next_char (start);
  return g_utf8_get_char (start);
}

static inline gunichar
gt_utf8_peek (const char *at)
{
  return gt_utf8_read (&at);
}

static inline gboolean
gt_utf8_is_continuation (char byte)
{
  return ((guchar) byte & 0xc0) == 0x80;
}

/* The offset of the character that holds the byte at @offset. */
static inline gsize
gt_utf8_align (const char *text, gsize offset)
{
  while (gt_utf8_is_continuation (text[offset]))
    offset--;
  return offset;
}

static inline gsize
gt_utf8_count (const char *text, gsize length)
{
  gsize count = 0;

  for (gsize i = 0; i < length; i++)
    count += !gt_utf8_is_continuation (text[i]);
  return count;
}

/* How many of the first bytes are valid. */
static inline gsize
gt_utf8_measure_valid (const char *text, gsize length)
{
  const char *at = text;

  while (!g_utf8_validate_len (at, text + length - at, &at) && *at == '\0')
    at++;
  return at - text;
}

/* Unicode's White_Space, which has two more than g_unichar_isspace(). */
static inline gboolean
gt_unichar_is_space (gunichar c)
{
  return c < 0x80 ? c == ' ' || (c >= '\t' && c <= '\r') : c == 0x85 || g_unichar_isspace (c);
}

/* \w, as Unicode defines it: with the joiners, and the circled and squared letters. */
static inline gboolean
gt_unichar_is_word (gunichar c)
{
  GUnicodeType type = g_unichar_type (c);

  return g_unichar_isalpha (c) || g_unichar_ismark (c) || type == G_UNICODE_DECIMAL_NUMBER
         || type == G_UNICODE_LETTER_NUMBER || type == G_UNICODE_CONNECT_PUNCTUATION || c == 0x200c
         || c == 0x200d || (c >= 0x24b6 && c <= 0x24e9)
         || (c >= 0x1f130 && c <= 0x1f189 && (c - 0x1f130) % 32 < 26);
}

static inline const char *
gt_utf8_skip_spaces (const char *start, const char *end)
{
  while (start < end && gt_unichar_is_space (gt_utf8_peek (start)))
    start = g_utf8_next_char (start);
  return start;
}

static inline const char *
gt_utf8_skip_spaces_back (const char *start, const char *end)
{
  while (end > start && gt_unichar_is_space (gt_utf8_peek (g_utf8_prev_char (end))))
    end = g_utf8_prev_char (end);
  return end;
}

/* For g_free(). Alone, g_utf8_strdown() would take the dot off the i of a Turkish user. */
static inline char *
gt_utf8_to_lower (const char *text, gssize length)
{
  g_autofree char *partly = g_ascii_strdown (text, length);

  return g_utf8_strdown (partly, -1);
}

/* A byte-level vocabulary spells each byte as a visible character: its own in Latin-1, or else the
 * next one from U+0100 on. */
static inline gunichar
gt_byte_to_unichar (guint8 byte)
{
  if (byte <= ' ')
    return 0x100 + byte;
  if (byte >= 0x7f && byte <= 0xa0)
    return 0x121 + byte - 0x7f;
  return byte == 0xad ? 0x143 : byte;
}

/* The reverse, or -1. */
static inline int
gt_unichar_to_byte (gunichar c)
{
  guint8 byte = c == 0x143 ? 0xad : c >= 0x121 ? c - 0x121 + 0x7f : c;

  return gt_byte_to_unichar (byte) == c ? byte : -1;
}
