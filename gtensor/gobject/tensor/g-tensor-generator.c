#include "gtensor/gobject/tensor/generator-private.h"
#include "gtensor/gobject/wrapper-private.h"

/**
 * SECTION:g-tensor-generator
 * @title: GTensorGenerator
 * @short_description: A seeded stream of random numbers
 *
 * g_tensor_rand() and the other random operators draw from a generator. Its stream is
 * Philox4x32-10 with the seed as the key and the position as the counter, so the values depend
 * neither on the number of threads nor on the instruction set. They are not fit for secrets.
 *
 * Any number of threads may share a generator: each call gets a part of the stream that no other
 * does. A call that fails takes none.
 */

/**
 * GTensorGenerator:
 *
 * A stream of random numbers. One that was constructed bare has the seed 0.
 */
struct _GTensorGenerator
{
  GObject parent_instance;
  GtGenerator *core;
};

G_DEFINE_FINAL_TYPE (GTensorGenerator, g_tensor_generator, G_TYPE_OBJECT)

static void
g_tensor_generator_finalize (GObject *object)
{
  gt_unref (G_TENSOR_GENERATOR (object)->core);
  G_OBJECT_CLASS (g_tensor_generator_parent_class)->finalize (object);
}

static void
g_tensor_generator_class_init (GTensorGeneratorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = g_tensor_generator_finalize;
}

static void
g_tensor_generator_init (GTensorGenerator *self)
{
  self->core = gt_generator_new (0);
}

static GObject *
new_wrapper (gpointer core)
{
  GTensorGenerator *self = g_object_new (G_TYPE_TENSOR_GENERATOR, NULL);

  gt_unref (self->core);
  self->core = gt_ref (core);
  return G_OBJECT (self);
}

GTensorGenerator *
gt_generator_wrap (GtGenerator *core)
{
  g_autoptr (GtGenerator) taken = core;

  return gt_wrapper_obtain (taken, new_wrapper);
}

GtGenerator *
gt_generator_peek (GTensorGenerator *self)
{
  return self->core;
}

/**
 * g_tensor_generator_new:
 * @seed: any number
 *
 * Makes a generator. The same seed and the same calls give the same values.
 *
 * Returns: (transfer full): the generator
 */
GTensorGenerator *
g_tensor_generator_new (guint64 seed)
{
  return gt_generator_wrap (gt_generator_new (seed));
}

/**
 * g_tensor_generator_get_default:
 *
 * Gets the generator that operators use when they are given %NULL. Its seed differs from one run
 * of the program to the next, and in each forked child, until g_tensor_generator_reseed() sets it.
 *
 * Returns: (transfer none): the default generator
 */
GTensorGenerator *
g_tensor_generator_get_default (void)
{
  static GTensorGenerator *wrapper;

  if (g_once_init_enter (&wrapper))
    g_once_init_leave (&wrapper, gt_generator_wrap (gt_ref (gt_generator_get_default ())));
  return wrapper;
}

/**
 * g_tensor_generator_reseed:
 * @self: a generator
 * @seed: any number
 *
 * Starts again, with the values that a new generator of this seed would give.
 */
void
g_tensor_generator_reseed (GTensorGenerator *self, guint64 seed)
{
  g_tensor_generator_set_state (self, seed, 0);
}

/**
 * g_tensor_generator_get_state:
 * @self: a generator
 * @seed: (out) (optional): the seed
 * @position: (out) (optional): how much of the stream has been used, in blocks of 128 bits
 *
 * Reads the whole state, for g_tensor_generator_set_state() to restore.
 */
void
g_tensor_generator_get_state (GTensorGenerator *self, guint64 *seed, guint64 *position)
{
  g_return_if_fail (G_IS_TENSOR_GENERATOR (self));

  GtRandomState state = gt_generator_get_state (self->core);
  if (seed != NULL)
    *seed = state.seed;
  if (position != NULL)
    *position = state.position;
}

/**
 * g_tensor_generator_set_state:
 * @self: a generator
 * @seed: any number
 * @position: how much of the stream to skip, in blocks of 128 bits
 *
 * Goes to any place in any stream, in constant time.
 */
void
g_tensor_generator_set_state (GTensorGenerator *self, guint64 seed, guint64 position)
{
  g_return_if_fail (G_IS_TENSOR_GENERATOR (self));

  gt_generator_set_state (self->core, (GtRandomState){ seed, position });
}
