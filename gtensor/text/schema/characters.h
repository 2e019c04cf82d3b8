/* The characters of a JSON string, read one byte at a time. */
#pragma once

#include <glib.h>

/* Starts zeroed. */
typedef struct
{
  /* The longest is a pair of escaped surrogates. */
  char bytes[12];
  guint8 length;
  /* The fewest bytes that finish it. 0 between characters. */
  guint8 n_missing;
} GtCharacterPrefix;

/* FALSE if no character of a string starts so. Sets @c once it is whole. */
gboolean gt_character_prefix_push (GtCharacterPrefix *self, char byte, gunichar *c);

/* Whether a byte of valid UTF-8 stands for itself in a string. */
static inline gboolean
gt_is_plain_in_string (char byte)
{
  return (guchar) byte >= ' ' && byte != '"' && byte != '\\';
}
