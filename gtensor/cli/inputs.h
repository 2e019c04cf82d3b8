/* From the files on the command line to a model's inputs. */
#pragma once

#include "gtensor/cli/command.h"

extern const GOptionEntry image_options[];
extern const char inputs_help[];

/* Leaves @archive NULL for a file of another kind, unless its name promises tensors. */
gboolean try_archive (const char *path, GTensorArchive **archive, GError **error);

/* A table that owns its names and tensors. Inputs that no argument gives are not in it. */
GHashTable *read_inputs (GTensorModel *model, char **arguments, GError **error);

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
