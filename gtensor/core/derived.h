/* A cache of data derived from a tensor's elements, such as packed weights. It lives with their
 * storage until that is written or freed. */
#pragma once

#include "gtensor/core/tensor.h"

/* A kind of derived object. @recipe holds whatever else it depends on. */
typedef struct
{
  gboolean (*matches) (gconstpointer derived, gconstpointer recipe);
  /* A GtObject, which must not hold a reference to the source's storage. */
  gpointer (*make) (gconstpointer recipe, GError **error);
} GtDerivation;

/* A new reference to the object cached for the strided @source. On a miss it is made and cached,
 * unless the storage can be written without a change of version. */
gpointer gt_derive (const GtDerivation *derivation, const GtTensor *source, gconstpointer recipe,
                    GError **error);
