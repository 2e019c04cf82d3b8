/* Phonemes from the espeak-ng program. It is under the GPL, so it is not linked. */
#pragma once

#include <gio/gio.h>

typedef struct
{
  GSubprocess *process;
  /* Our end of its standard input. */
  int input;
  GDataInputStream *output;
  /* What it writes for the line that follows each clause. */
  char *sentinel;
} GtEspeak;

gboolean gt_espeak_start (GtEspeak *self, const char *voice, GError **error);

/* Accepts a zeroed one. */
void gt_espeak_clear (GtEspeak *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtEspeak, gt_espeak_clear)

/* Appends the IPA of a clause to @phonemes. Nothing in it is taken as a command. */
gboolean gt_espeak_phonemize (GtEspeak *self, const char *start, const char *end, GString *phonemes,
                              GCancellable *cancellable, GError **error);
