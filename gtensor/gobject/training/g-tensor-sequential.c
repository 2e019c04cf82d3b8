#include "gtensor/gobject/training/g-tensor-sequential.h"

#include "gtensor/gobject/training/module-private.h"

/**
 * SECTION:g-tensor-sequential
 * @title: GTensorSequential
 * @short_description: Modules that run one after another
 *
 * Runs its children in the order in which they were added, each on the result of the one before.
 * They are named `0`, `1` and so on, as in PyTorch, unless g_tensor_module_set_child() names them.
 */

/**
 * GTensorSequential:
 *
 * A chain of modules.
 */
G_DEFINE_TYPE (GTensorSequential, g_tensor_sequential, G_TYPE_TENSOR_MODULE)

static GTensor *
g_tensor_sequential_forward (GTensorModule *module, GTensor *input, GError **error)
{
  /* A list of its own, since a child may change the module while it runs. */
  g_autoptr (GPtrArray) children = gt_module_list_children (module);
  GTensor *result = g_object_ref (input);

  for (guint i = 0; i < children->len && result != NULL; i++)
    {
      g_autoptr (GTensor) previous = result;

      result = g_tensor_module_forward (children->pdata[i], previous, error);
    }
  return result;
}

static void
g_tensor_sequential_class_init (GTensorSequentialClass *klass)
{
  G_TENSOR_MODULE_CLASS (klass)->forward = g_tensor_sequential_forward;
}

static void
g_tensor_sequential_init (GTensorSequential *self)
{
}

/**
 * g_tensor_sequential_new:
 * @children: (array length=n_children) (nullable): the modules, in order
 * @n_children: how many there are
 * @error: return location for an error
 *
 * Makes a chain of modules.
 *
 * Returns: (transfer full): the chain
 */
GTensorSequential *
g_tensor_sequential_new (GTensorModule **children, gsize n_children, GError **error)
{
  g_autoptr (GTensorSequential) self = g_object_new (G_TYPE_TENSOR_SEQUENTIAL, NULL);

  for (gsize i = 0; i < n_children; i++)
    if (!g_tensor_sequential_append (self, children[i], error))
      return NULL;
  return g_steal_pointer (&self);
}

/**
 * g_tensor_sequential_append:
 * @self: a chain
 * @child: the module to run last
 * @error: return location for an error
 *
 * Adds a child, named by its position or else by the next number that is free.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_sequential_append (GTensorSequential *self, GTensorModule *child, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_SEQUENTIAL (self), FALSE);

  GTensorModule *module = G_TENSOR_MODULE (self);
  guint number = gt_module_count_children (module);
  char name[sizeof "4294967295"];

  if (child == NULL)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "child");
  do
    g_snprintf (name, sizeof name, "%u", number++);
  while (gt_module_find (module, name) != NULL);
  return g_tensor_module_set_child (module, name, child, error);
}
