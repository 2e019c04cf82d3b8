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

/* The generator of calls that name none. It is seeded at random and lives for ever. */
GtGenerator *gt_generator_get_default (void);

/* A place in a stream. The position counts blocks of 128 bits. */
typedef struct
{
  guint64 seed;
  guint64 position;
} GtRandomState;

GtRandomState gt_generator_get_state (const GtGenerator *generator);
void gt_generator_set_state (GtGenerator *generator, GtRandomState state);

/* Takes the next @n_blocks for the caller alone, and returns where they start. */
GtRandomState gt_generator_advance (GtGenerator *generator, guint64 n_blocks);
