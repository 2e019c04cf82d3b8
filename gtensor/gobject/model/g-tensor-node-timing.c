#include "gtensor/gobject/model/g-tensor-node-timing.h"

#include "gtensor/gobject/model/model-private.h"

/**
 * SECTION:g-tensor-node-timing
 * @title: GTensorNodeTiming
 * @short_description: A line of a model's profile
 *
 * g_tensor_model_profile() gives one for each node of the compiled graph that ran. Such a node may
 * stand for several of the file's, and its operator need not be one of ONNX's.
 */

struct _GTensorNodeTiming
{
  char *name;
  char *op;
  gint64 nanoseconds;
  GtShape shape;
};

G_DEFINE_BOXED_TYPE (GTensorNodeTiming, g_tensor_node_timing, g_tensor_node_timing_ref,
                     g_tensor_node_timing_unref)

static void
clear (gpointer data)
{
  GTensorNodeTiming *self = data;

  g_free (self->name);
  g_free (self->op);
}

GPtrArray *
gt_node_timing_wrap_all (const GArray *profile)
{
  GPtrArray *wrappers =
      g_ptr_array_new_full (profile->len, (GDestroyNotify) g_tensor_node_timing_unref);

  for (guint i = 0; i < profile->len; i++)
    {
      const GtProfileEntry *entry = &g_array_index (profile, GtProfileEntry, i);
      GTensorNodeTiming timing = { g_strdup (entry->name), g_strdup (entry->op), entry->nanoseconds,
                                   entry->shape };
      g_ptr_array_add (wrappers, g_atomic_rc_box_dup (sizeof timing, &timing));
    }
  return wrappers;
}

/**
 * g_tensor_node_timing_ref: (skip)
 * @self: a timing
 *
 * Adds a reference.
 *
 * Returns: (transfer full): @self
 */
GTensorNodeTiming *
g_tensor_node_timing_ref (GTensorNodeTiming *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return g_atomic_rc_box_acquire (self);
}

/**
 * g_tensor_node_timing_unref: (skip)
 * @self: (transfer full): a timing
 *
 * Drops a reference.
 */
void
g_tensor_node_timing_unref (GTensorNodeTiming *self)
{
  g_return_if_fail (self != NULL);

  g_atomic_rc_box_release_full (self, clear);
}

/**
 * g_tensor_node_timing_get_name:
 * @self: a timing
 *
 * Gets the node's name.
 *
 * Returns: the name, which may be empty
 */
const char *
g_tensor_node_timing_get_name (GTensorNodeTiming *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->name;
}

/**
 * g_tensor_node_timing_get_operator:
 * @self: a timing
 *
 * Gets the name of the node's operator.
 *
 * Returns: the name
 */
const char *
g_tensor_node_timing_get_operator (GTensorNodeTiming *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->op;
}

/**
 * g_tensor_node_timing_get_seconds:
 * @self: a timing
 *
 * Gets how long the node took, over all the times that a loop ran it. The nodes in its subgraphs
 * have timings of their own, which are left out of this.
 *
 * Returns: the time on the clock
 */
double
g_tensor_node_timing_get_seconds (GTensorNodeTiming *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return (double) self->nanoseconds * 1e-9;
}

/**
 * g_tensor_node_timing_get_sizes:
 * @self: a timing
 * @length: (out): the length of the result
 *
 * Gets the sizes of the node's first output.
 *
 * Returns: (array length=length) (transfer none): the sizes; none unless that is a tensor
 */
const gint64 *
g_tensor_node_timing_get_sizes (GTensorNodeTiming *self, gsize *length)
{
  g_return_val_if_fail (self != NULL && length != NULL, NULL);

  *length = MAX (self->shape.rank, 0);
  return self->shape.sizes;
}
