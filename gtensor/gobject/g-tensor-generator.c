#include "gtensor/gobject/generator-private.h"
#include "gtensor/gobject/wrapper-private.h"

/**
 * SECTION:g-tensor-generator
 * @title: GTensorGenerator
 * @short_description: A seeded stream of random numbers
 *
 * The random factories draw from a generator.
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
