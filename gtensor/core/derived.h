/* What was worked out from a tensor's elements, such as packed weights, kept with their storage
 * until that is written or freed. */
#pragma once

#include "gtensor/core/tensor.h"

/* A kind of derived object. @recipe holds whatever else it depends on. */
typedef struct
{
  gboolean (*matches) (gconstpointer derived, gconstpointer recipe);
  /* A GtObject, which must not hold a reference to the source's storage. */
  gpointer (*make) (gconstpointer recipe, GError **error);
} GtDerivation;

/* A reference to the object kept for the strided @source, or else to a new one. That is kept in
 * turn, unless the storage could be written unseen. */
gpointer gt_derive (const GtDerivation *derivation, const GtTensor *source, gconstpointer recipe,
                    GError **error);
