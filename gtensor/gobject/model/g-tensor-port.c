#include "gtensor/gobject/model/g-tensor-port.h"

#include "gtensor/gobject/model/model-private.h"

/**
 * SECTION:g-tensor-port
 * @title: GTensorPort
 * @short_description: An input or an output of a model
 *
 * A port tells what the model's file declares. Where it is a sequence, its dtype and sizes are
 * those of each tensor in the sequence.
 */

struct _GTensorPort
{
  GtModel *model;
  const GtPort *core;
};

G_DEFINE_BOXED_TYPE (GTensorPort, g_tensor_port, g_tensor_port_ref, g_tensor_port_unref)

static void
clear (gpointer self)
{
  gt_unref (((GTensorPort *) self)->model);
}

GPtrArray *
gt_port_wrap_all (GtModel *model, const GArray *ports)
{
  GPtrArray *wrappers = g_ptr_array_new_full (ports->len, (GDestroyNotify) g_tensor_port_unref);

  for (guint i = 0; i < ports->len; i++)
    {
      GTensorPort port = { gt_ref (model), gt_port_at (ports, i) };
      g_ptr_array_add (wrappers, g_atomic_rc_box_dup (sizeof port, &port));
    }
  return wrappers;
}

/**
 * g_tensor_port_ref: (skip)
 * @self: a port
 *
 * Adds a reference.
 *
 * Returns: (transfer full): @self
 */
GTensorPort *
g_tensor_port_ref (GTensorPort *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return g_atomic_rc_box_acquire (self);
}

/**
 * g_tensor_port_unref: (skip)
 * @self: (transfer full): a port
 *
 * Drops a reference.
 */
void
g_tensor_port_unref (GTensorPort *self)
{
  g_return_if_fail (self != NULL);

  g_atomic_rc_box_release_full (self, clear);
}

/**
 * g_tensor_port_get_name:
 * @self: a port
 *
 * Gets the name, by which a run takes an input.
 *
 * Returns: the name
 */
const char *
g_tensor_port_get_name (GTensorPort *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->core->name;
}

/**
 * g_tensor_port_get_tag:
 * @self: a port
 *
 * Tells a tensor from a sequence of them.
 *
 * Returns: %G_TENSOR_TAG_TENSOR, %G_TENSOR_TAG_LIST, or %G_TENSOR_TAG_ANY if it is not declared
 */
GTensorTag
g_tensor_port_get_tag (GTensorPort *self)
{
  g_return_val_if_fail (self != NULL, G_TENSOR_TAG_ANY);

  return (GTensorTag) self->core->tag;
}

/**
 * g_tensor_port_is_optional:
 * @self: a port
 *
 * Checks whether the value may be None. Such an input may also be left out.
 *
 * Returns: whether it may
 */
gboolean
g_tensor_port_is_optional (GTensorPort *self)
{
  g_return_val_if_fail (self != NULL, FALSE);

  return self->core->is_optional;
}

/**
 * g_tensor_port_get_dtype:
 * @self: a port
 *
 * Gets the element type.
 *
 * Returns: the dtype, or %G_TENSOR_DTYPE_DEFAULT if it is not declared
 */
GTensorDType
g_tensor_port_get_dtype (GTensorPort *self)
{
  g_return_val_if_fail (self != NULL, G_TENSOR_DTYPE_DEFAULT);

  return (GTensorDType) self->core->dtype;
}

/**
 * g_tensor_port_get_rank:
 * @self: a port
 *
 * Gets the number of dimensions.
 *
 * Returns: the rank, or -1 if it is not declared
 */
int
g_tensor_port_get_rank (GTensorPort *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return self->core->rank;
}

/**
 * g_tensor_port_get_sizes:
 * @self: a port
 * @length: (out): the length of the result
 *
 * Gets the size of every dimension, with -1 for one that may change from run to run.
 *
 * Returns: (array length=length) (transfer none): the sizes; none if the rank is not declared
 */
const gint64 *
g_tensor_port_get_sizes (GTensorPort *self, gsize *length)
{
  g_return_val_if_fail (self != NULL && length != NULL, NULL);

  *length = MAX (self->core->rank, 0);
  return self->core->sizes;
}

/**
 * g_tensor_port_get_symbols:
 * @self: a port
 *
 * Gets the name of every dimension's size, such as “batch”. A size that is fixed or has no name
 * gives an empty string.
 *
 * Returns: (transfer full): one name for each of g_tensor_port_get_sizes()
 */
char **
g_tensor_port_get_symbols (GTensorPort *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  char **symbols = g_new0 (char *, MAX (self->core->rank, 0) + 1);
  for (int d = 0; d < self->core->rank; d++)
    symbols[d] = g_strdup (self->core->symbols[d] != NULL ? self->core->symbols[d] : "");
  return symbols;
}

/**
 * g_tensor_port_to_string:
 * @self: a port
 *
 * Describes the port's type, as in “float32 [batch, 3, 224, ?]”.
 *
 * Returns: (transfer full): the text
 */
char *
g_tensor_port_to_string (GTensorPort *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return gt_port_describe (self->core);
}
