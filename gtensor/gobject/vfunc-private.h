/* Calls of virtual functions that an application may have written, in any language. */
#pragma once

#include "gtensor/base/error.h"

#include <glib-object.h>

static inline gboolean
gt_vfunc_check_implemented (gpointer self, gboolean is_implemented, const char *function,
                            GError **error)
{
  return is_implemented
         /* Translators: a class, and a method. */
         || gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("%s does not implement %s"),
                     G_OBJECT_TYPE_NAME (self), function);
}

/* Takes @failure. A function in another language that raises a plain exception sets none. */
static inline gboolean
gt_vfunc_check_outcome (gpointer self, gboolean has_result, GError *failure, const char *function,
                        GError **error)
{
  if (failure != NULL)
    {
      g_propagate_error (error, failure);
      return FALSE;
    }
  return has_result
         /* Translators: a method, and its class. */
         || gt_fail (error, GT_ERROR_STATE, _ ("%s of %s failed without giving an error"), function,
                     G_OBJECT_TYPE_NAME (self));
}
