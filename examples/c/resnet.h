#pragma once

#include <gtensor/gtensor.h>

/* Runs a ResNet of basic blocks. The names in @weights say how many it has. */
GTensor *resnet_run (GTensorArchive *weights, GTensor *images, GError **error);

/* Drops the tensor in @x for the result of the next step, so that steps can be chained with &&. */
static inline gboolean
step (GTensor **x, GTensor *next)
{
  g_clear_object (x);
  *x = next;
  return next != NULL;
}
