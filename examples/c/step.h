#pragma once

#include <gtensor/gtensor.h>

/* Drops the tensor in @x for the result of the next step, so that steps can be chained with &&. */
static inline gboolean
step (GTensor **x, GTensor *next)
{
  g_clear_object (x);
  *x = next;
  return next != NULL;
}
