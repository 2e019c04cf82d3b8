#include "gtensor/text/schema/characters.h"

#include "gtensor/io/json.h"

/* These two try an ending that suits every valid start, and return the whole length or 0. */
static gsize
measure_escape (const GtCharacterPrefix *self, gunichar *c)
{
  char text[] = "\\ud7ff\\udc00";

  if (self->length == 1)
    return 2;
  memcpy (text, self->bytes, self->length);

  gsize length = gt_json_read_escape (text, sizeof text - 1, c);
  return *c != 0 ? length : 0;
}

static gsize
measure_utf8 (const GtCharacterPrefix *self, gunichar *c)
{
  guchar lead = self->bytes[0];
  /* After these two leads, a low second byte would be an overlong form. */
  guchar text[] = { 0, lead == 0xe0 || lead == 0xf0 ? 0xbf : 0x80, 0x80, 0x80 };

  memcpy (text, self->bytes, self->length);
  *c = g_utf8_get_char_validated ((const char *) text, sizeof text);
  return *c <= 0x10ffff ? g_utf8_skip[lead] : 0;
}

gboolean
gt_character_prefix_push (GtCharacterPrefix *self, char byte, gunichar *c)
{
  if (self->n_missing == 0 && (guchar) byte < 0x80 && byte != '\\')
    {
      *c = (guchar) byte;
      return gt_is_plain_in_string (byte);
    }
  if (self->n_missing == 0)
    self->length = 0;
  self->bytes[self->length++] = byte;

  gsize length = self->bytes[0] == '\\' ? measure_escape (self, c) : measure_utf8 (self, c);
  self->n_missing = length - self->length;
  return length > 0;
}
