#include "gtensor/text/steps/aligned-text.h"

/* NFKC can make a character 11 times as long, and a byte-level alphabet twice that again. */
#define MAX_GROWTH 64
#define MIN_ALLOWANCE 4096

GtAlignedText
gt_aligned_text_for (gsize length)
{
  return (GtAlignedText){ .allowance =
                              MIN ((guint64) length * MAX_GROWTH + MIN_ALLOWANCE, G_MAXINT32) };
}

void
gt_aligned_text_clear (GtAlignedText *self)
{
  gt_free (self->bytes.items);
  gt_free (self->origins.items);
}

gboolean
gt_aligned_text_reserve (GtAlignedText *self, gsize count, GtWork *work)
{
  if (count > self->allowance)
    {
      gt_work_fail (work, GT_ERROR_NO_MEMORY, _ ("the tokenizer’s rules make the text too long"));
      return FALSE;
    }
  return gt_array_reserve (&self->bytes, self->bytes.length + count, work)
         && gt_array_reserve (&self->origins, self->bytes.length + count, work);
}

/* Returns the origins of the new bytes, for the caller to fill, or NULL. */
static inline guint32 *
append_bytes (GtAlignedText *self, const char *bytes, gsize length, GtWork *work)
{
  gsize start = self->bytes.length;

  if (length == 0 || !gt_aligned_text_reserve (self, length, work))
    return NULL;
  memcpy (self->bytes.items + start, bytes, length);
  self->bytes.length += length;
  self->allowance -= length;
  return self->origins.items + start;
}

void
gt_aligned_text_set (GtAlignedText *self, const char *text, gsize length, GtWork *work)
{
  self->bytes.length = 0;

  guint32 *origins = append_bytes (self, text, length, work);
  for (gsize i = 0, origin = 0; origins != NULL && i < length; i++)
    origins[i] = origin = gt_utf8_is_continuation (text[i]) ? origin : i;
}

void
gt_aligned_text_append_slice (GtAlignedText *self, GtSlice slice, GtWork *work)
{
  guint32 *origins = append_bytes (self, slice.bytes, slice.length, work);

  if (origins != NULL)
    memcpy (origins, slice.origins, slice.length * sizeof *origins);
}

void
gt_aligned_text_append (GtAlignedText *self, const char *bytes, gsize length, guint32 origin,
                        GtWork *work)
{
  guint32 *origins = append_bytes (self, bytes, length, work);

  for (gsize i = 0; origins != NULL && i < length; i++)
    origins[i] = origin;
}
