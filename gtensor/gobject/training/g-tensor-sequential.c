#include "gtensor/gobject/training/g-tensor-sequential.h"

#include "gtensor/gobject/training/module-private.h"

/**
 * SECTION:g-tensor-sequential
 * @title: GTensorSequential
 * @short_description: Modules that run one after another
 *
 * Runs its children in the order in which they were added, each on all the results of the one
 * before. They are named `0`, `1` and so on, as in PyTorch, unless g_tensor_module_set_child()
 * names them.
 */

/**
 * GTensorSequential:
 *
 * A chain of modules.
 */
G_DEFINE_TYPE (GTensorSequential, g_tensor_sequential, G_TYPE_TENSOR_MODULE)

static GTensor **
run_children (GTensorModule *module, GTensor **inputs, gsize n_inputs, GError **error)
{
  /* A list of its own, since a child may change the module while it runs. */
  g_autoptr (GPtrArray) children = gt_module_list_children (module);
  GTensor **results = g_new0 (GTensor *, n_inputs + 1);

  for (gsize i = 0; i < n_inputs; i++)
    results[i] = g_object_ref (inputs[i]);
  for (guint i = 0; i < children->len && results != NULL; i++)
    {
      GTensor **previous = results;

      results = g_tensor_module_forward_many (children->pdata[i], previous,
                                              gt_module_count_outputs (previous), error);
      gt_module_free_outputs (previous);
    }
  return results;
}

static GTensor *
g_tensor_sequential_forward (GTensorModule *module, GTensor *input, GError **error)
{
  GTensorModuleClass *klass = G_TENSOR_MODULE_GET_CLASS (module);

  /* A subclass that overrides only one of the two must not be bypassed by the other. */
  if (klass->forward == g_tensor_sequential_forward)
    return gt_module_default_forward (module, input, error);
  return gt_module_take_only_output (module, run_children (module, &input, 1, error), error);
}

static GTensor **
g_tensor_sequential_forward_many (GTensorModule *module, GTensor **inputs, gsize n_inputs,
                                  GError **error)
{
  GTensorModuleClass *klass = G_TENSOR_MODULE_GET_CLASS (module);

  if (klass->forward != g_tensor_sequential_forward
      && klass->forward_many == g_tensor_sequential_forward_many)
    return gt_module_default_forward_many (module, inputs, n_inputs, error);
  return run_children (module, inputs, n_inputs, error);
}

static void
g_tensor_sequential_class_init (GTensorSequentialClass *klass)
{
  G_TENSOR_MODULE_CLASS (klass)->forward = g_tensor_sequential_forward;
  G_TENSOR_MODULE_CLASS (klass)->forward_many = g_tensor_sequential_forward_many;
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
