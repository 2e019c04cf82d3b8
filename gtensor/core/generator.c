#include "gtensor/core/generator.h"

#include "gtensor/base/threads.h"

static const GtObjectClass generator_class = { .dispose = NULL };

/* A seed and its position change together. The lock is held so briefly that generators share it. */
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

static GtGenerator *default_generator;
static gboolean default_is_seeded;

/* Not from GLib's shared source, which the application may have seeded. It has 53 bits, so that a
 * JavaScript number holds it exactly. */
static guint64
draw_seed (void)
{
  g_autoptr (GRand) entropy = g_rand_new ();
  guint64 high = g_rand_int (entropy);

  return high << 21 | g_rand_int (entropy) >> 11;
}

/* Otherwise forked children would all draw the same numbers. An explicit seed is kept. */
static void
reseed_in_child (void)
{
  if (!default_is_seeded)
    default_generator->seed = draw_seed ();
}

GtGenerator *
gt_generator_get_default (void)
{
  if (g_once_init_enter (&default_generator))
    {
      g_once_init_leave (&default_generator, gt_generator_new (draw_seed ()));
      pthread_atfork (NULL, NULL, reseed_in_child);
    }
  return default_generator;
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

  default_is_seeded |= generator == g_atomic_pointer_get (&default_generator);
  generator->seed = state.seed;
  generator->position = state.position;
}

GtRandomState
gt_generator_advance (GtGenerator *generator, guint64 n_blocks)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  return (GtRandomState){ generator->seed, atomic_fetch_add (&generator->position, n_blocks) };
}
