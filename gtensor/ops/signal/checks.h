#pragma once

#include "gtensor/base/error.h"

static inline gboolean
gt_check_positive (const char *name, gint64 value, GError **error)
{
  return value > 0
         || gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” must be positive, not %" PRId64), name,
                     value);
}
