/* Text in which each byte remembers the character of the caller's text that it came from. */
#pragma once

#include "gtensor/text/characters.h"
#include "gtensor/text/work.h"

/* A view of valid UTF-8. An origin is the offset of a character's first byte. */
typedef struct
{
  const char *bytes;
  const guint32 *origins;
  gsize length;
} GtSlice;

static inline GtSlice
gt_slice_cut (GtSlice slice, gsize start, gsize end)
{
  return (GtSlice){ slice.bytes + start, slice.origins + start, end - start };
}

typedef struct
{
  GT_ARRAY (char) bytes;
  GT_ARRAY (guint32) origins;
  /* How many more bytes it may be given, over all its uses. A file's steps could otherwise
   * multiply a text without end. */
  gsize allowance;
} GtAlignedText;

/* For what becomes of a text of @length bytes. */
GtAlignedText gt_aligned_text_for (gsize length);

void gt_aligned_text_clear (GtAlignedText *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtAlignedText, gt_aligned_text_clear)

/* Makes room for @count more bytes. */
gboolean gt_aligned_text_reserve (GtAlignedText *self, gsize count, GtWork *work);

/* Replaces the contents with a caller's text, in which each character is its own origin. */
void gt_aligned_text_set (GtAlignedText *self, const char *text, gsize length, GtWork *work);

void gt_aligned_text_append_slice (GtAlignedText *self, GtSlice slice, GtWork *work);
void gt_aligned_text_append (GtAlignedText *self, const char *bytes, gsize length, guint32 origin,
                             GtWork *work);

static inline void
gt_aligned_text_append_unichar (GtAlignedText *self, gunichar c, guint32 origin, GtWork *work)
{
  char bytes[6];

  if (c < 0x80 && self->allowance > 0 && self->bytes.length < self->origins.capacity)
    {
      self->allowance--;
      self->origins.items[self->bytes.length] = origin;
      self->bytes.items[self->bytes.length++] = c;
    }
  else
    gt_aligned_text_append (self, bytes, g_unichar_to_utf8 (c, bytes), origin, work);
}

static inline GtSlice
gt_aligned_text_view (const GtAlignedText *self)
{
  return (GtSlice){ self->bytes.items, self->origins.items, self->bytes.length };
}
