/* NFC, NFD, NFKC and NFKD. g_utf8_normalize() would lose the origins, and stop at a NUL. */
#include "gtensor/text/steps/step.h"

#include <stdlib.h>

/* Nothing before this has a combining class, or composes with what it follows. */
#define FIRST_COMBINING 0x300

typedef struct
{
  gunichar c;
  int combining_class;
  /* Makes the sort stable. */
  guint32 position;
  /* How many characters of the text it stands for: 0 for the later parts of a decomposed one. */
  guint32 n_sources;
} Part;

typedef struct
{
  const GtStep *step;
  GtSlice text;
  /* Origins are handed out in the text's order, even to marks that have changed places. */
  gsize next_source;
  /* A starter and its marks. */
  GT_ARRAY (Part) pending;
  GtAlignedText *out;
  GtWork *work;
} Normalizing;

static int
compare_parts (const void *first, const void *second)
{
  const Part *a = first, *b = second;

  return a->combining_class != b->combining_class
             ? a->combining_class - b->combining_class
             : (a->position > b->position) - (a->position < b->position);
}

static gboolean
compose (Part *starter, Part part)
{
  gunichar composed;

  if (starter->combining_class != 0 || part.c < FIRST_COMBINING
      || !g_unichar_compose (starter->c, part.c, &composed))
    return FALSE;
  starter->c = composed;
  starter->n_sources += part.n_sources;
  return TRUE;
}

/* Orders the marks, and composes those that no mark of the same class blocks. */
static void
settle (Normalizing *self)
{
  Part *parts = self->pending.items;
  gsize n_kept = 1;

  if (self->pending.length < 2)
    return;
  qsort (parts, self->pending.length, sizeof (Part), compare_parts);
  if (!self->step->composes)
    return;
  for (gsize i = 1; i < self->pending.length; i++)
    if (parts[n_kept - 1].combining_class == parts[i].combining_class || !compose (parts, parts[i]))
      parts[n_kept++] = parts[i];
  self->pending.length = n_kept;
}

static inline void
flush (Normalizing *self)
{
  for (gsize i = 0; i < self->pending.length; i++)
    {
      Part part = self->pending.items[i];
      gsize source = part.n_sources > 0 ? self->next_source : MAX (self->next_source, 1) - 1;

      gt_aligned_text_append_unichar (self->out, part.c, self->text.origins[source], self->work);
      for (guint32 j = 0; j < part.n_sources; j++)
        self->next_source += g_utf8_skip[(guchar) self->text.bytes[self->next_source]];
    }
  self->pending.length = 0;
}

static inline void
take (Normalizing *self, gunichar c, gboolean is_first)
{
  Part part = { c, c < FIRST_COMBINING ? 0 : g_unichar_combining_class (c), .n_sources = is_first };

  if (part.combining_class == 0)
    {
      settle (self);
      if (self->step->composes && self->pending.length == 1 && compose (self->pending.items, part))
        return;
      flush (self);
    }
  part.position = self->pending.length;
  gt_array_append (&self->pending, part, self->work);
}

void
gt_rewrite_unicode_form (const GtStep *step, GtSlice text, GtAlignedText *out, GtWork *work)
{
  Normalizing self = { .step = step, .text = text, .out = out, .work = work };

  for (const char *at = text.bytes; at < text.bytes + text.length && gt_work_continues (work);)
    {
      gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];
      gunichar c = gt_utf8_read (&at);

      if (c < 0x80)
        take (&self, c, TRUE);
      else
        for (gsize i = 0, count = g_unichar_fully_decompose (c, step->is_compatible, parts,
                                                             G_N_ELEMENTS (parts));
             i < count; i++)
          take (&self, parts[i], i == 0);
    }
  settle (&self);
  flush (&self);
  gt_free (self.pending.items);
}
