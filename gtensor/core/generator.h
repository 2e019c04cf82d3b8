/* The state of a counter-based random stream: a key, and how much of the stream has been used. */
#pragma once

#include "gtensor/base/object.h"

typedef struct
{
  GtObject object;
  _Atomic guint64 seed;
  _Atomic guint64 position;
} GtGenerator;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtGenerator, gt_unref)

GtGenerator *gt_generator_new (guint64 seed);

/* A generator that will give the same values as @generator from now on. */
GtGenerator *gt_generator_copy (const GtGenerator *generator);
