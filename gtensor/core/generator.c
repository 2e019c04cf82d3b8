#include "gtensor/core/generator.h"

static const GtObjectClass generator_class = { .dispose = NULL };

GtGenerator *
gt_generator_new (guint64 seed)
{
  GtGenerator *generator = gt_object_new (&generator_class, sizeof *generator);

  atomic_init (&generator->seed, seed);
  atomic_init (&generator->position, 0);
  return generator;
}

GtGenerator *
gt_generator_copy (const GtGenerator *generator)
{
  GtGenerator *copy = gt_generator_new (generator->seed);

  copy->position = generator->position;
  return copy;
}
