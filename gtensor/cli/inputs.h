/* From the files on the command line to a model's inputs. */
#pragma once

#include "gtensor/cli/command.h"

#define ARCHIVE_ENDINGS "npy|npz|safetensors|gguf|json"

extern const GOptionEntry image_options[];
extern const char inputs_help[];

/* Whether @path ends in a dot and a match of the regular expression @endings, ignoring case. */
gboolean has_ending (const char *path, const char *endings);

/* Leaves @archive NULL for a readable file of another kind, unless its name promises tensors. */
gboolean try_archive (const char *path, GTensorArchive **archive, GError **error);

/* A table that owns its names and tensors. Inputs that no argument gives are not in it. */
GHashTable *read_inputs (GTensorModel *model, char **arguments, GError **error);

/* Undoes --std and --mean in channels-last @pixels, if an input image had as many channels. */
gboolean undo_normalization (GTensor **pixels, GError **error);

gboolean is_channel_count (gint64 size);

/* Guesses the layout from the last three @sizes of an image. */
gboolean has_channels_last (const gint64 *sizes);

/* As in "float32 [2, 3]". */
char *describe_tensor (GTensor *tensor);

/* Drops the tensor in @x for the result of the next step, so that steps can be chained with &&. */
static inline gboolean
step (GTensor **x, GTensor *next)
{
  g_clear_object (x);
  *x = next;
  return next != NULL;
}
