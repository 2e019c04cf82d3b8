#include "gtensor/core/generator.h"

#include "gtensor/base/threads.h"

static const GtObjectClass generator_class = { .dispose = NULL };

/* A seed and its position change together. The lock is held too briefly to need one each. */
static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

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
  GtRandomState state = gt_generator_get_state (generator);
  GtGenerator *copy = gt_generator_new (state.seed);

  copy->position = state.position;
  return copy;
}

GtGenerator *
gt_generator_get_default (void)
{
  static GtGenerator *generator;

  if (g_once_init_enter (&generator))
    {
      /* Not GLib's shared source, which the application may have seeded. */
      g_autoptr (GRand) entropy = g_rand_new ();
      guint64 high = g_rand_int (entropy);

      /* 53 bits, so that a JavaScript number holds the seed exactly. */
      g_once_init_leave (&generator, gt_generator_new (high << 21 | g_rand_int (entropy) >> 11));
    }
  return generator;
}

GtRandomState
gt_generator_get_state (const GtGenerator *generator)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  return (GtRandomState){ generator->seed, generator->position };
}

void
gt_generator_set_state (GtGenerator *generator, GtRandomState state)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  generator->seed = state.seed;
  generator->position = state.position;
}

GtRandomState
gt_generator_advance (GtGenerator *generator, guint64 n_blocks)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  return (GtRandomState){ generator->seed, atomic_fetch_add (&generator->position, n_blocks) };
}
