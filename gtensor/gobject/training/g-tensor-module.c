#include "gtensor/gobject/training/g-tensor-module.h"

#include "gtensor/autograd/history.h"
#include "gtensor/autograd/leaf.h"
#include "gtensor/gobject/training/module-private.h"

/**
 * SECTION:g-tensor-module
 * @title: GTensorModule
 * @short_description: A part of a network, with named parameters
 *
 * A module has parameters, which an optimiser trains; buffers, which are only saved with them; and
 * children. The three share one set of names: setting a name replaces whatever had it, and setting
 * it to %NULL removes that. Dots join names into paths, such as `layer1.0.conv1.weight`.
 *
 * A subclass adds its members in its constructor, and overrides `forward`, or `forward_many` to
 * take or give several tensors. A tensor or a child may be shared, but no module can contain
 * itself. Modules may be nested 256 deep, and a tree may have 1,048,576 names.
 *
 * Several threads may run a module that is not training. Anything else needs the caller’s lock.
 */

#define MAX_DEPTH 256
#define MAX_NAMES (1 << 20)

/**
 * GTensorModule:
 *
 * The base of layers and networks. A bare one only holds members.
 */
typedef struct
{
  /* Of GtMember, in the order in which they came. */
  GPtrArray *members;
  GHashTable *members_by_name;
  guint n_children;
  gboolean is_training;
} GTensorModulePrivate;

G_DEFINE_TYPE_WITH_PRIVATE (GTensorModule, g_tensor_module, G_TYPE_OBJECT)

enum
{
  PROP_TRAINING = 1,
  N_PROPS,
};

static GParamSpec *props[N_PROPS];

#define PRIVATE(self) ((GTensorModulePrivate *) g_tensor_module_get_instance_private (self))

/* Drops children one after another, or a long chain would overflow the stack. */
static void
drop_child (GTensorModule *child)
{
  static _Thread_local GSList *waiting;
  static _Thread_local gboolean is_dropping;

  waiting = g_slist_prepend (waiting, child);
  if (is_dropping)
    return;
  is_dropping = TRUE;
  while (waiting != NULL)
    {
      child = waiting->data;
      waiting = g_slist_delete_link (waiting, waiting);
      g_object_unref (child);
    }
  is_dropping = FALSE;
}

/* Takes @name. */
static GtMember *
member_new (char *name, GtMemberKind kind, gpointer object)
{
  GtMember *member = g_new0 (GtMember, 1);

  member->name = name;
  member->kind = kind;
  member->object = kind == GT_MEMBER_CHILD ? g_object_ref (object) : gt_ref (object);
  return member;
}

/* Takes @member out of @self without freeing it. Returns where it was. */
static guint
unlink_member (GTensorModule *self, GtMember *member)
{
  GTensorModulePrivate *priv = PRIVATE (self);
  guint position = 0;

  g_hash_table_remove (priv->members_by_name, member->name);
  g_ptr_array_find (priv->members, member, &position);
  g_ptr_array_steal_index (priv->members, position);
  priv->n_children -= member->kind == GT_MEMBER_CHILD;
  return position;
}

static void
on_disowned_child_gone (gpointer data, GObject *child)
{
  g_autofree GtMember *member = data;

  unlink_member (member->disowned_by, member);
  g_free (member->name);
}

static void
member_free (gpointer data)
{
  g_autofree GtMember *member = data;

  g_free (member->name);
  if (member->disowned_by != NULL)
    g_object_weak_unref (member->object, on_disowned_child_gone, member);
  else if (member->kind == GT_MEMBER_CHILD)
    drop_child (member->child);
  else
    gt_unref (member->tensor);
}

static void
g_tensor_module_finalize (GObject *object)
{
  GTensorModulePrivate *priv = PRIVATE (G_TENSOR_MODULE (object));

  /* One by one, since freeing a member may make a disowned child leave. */
  g_hash_table_remove_all (priv->members_by_name);
  while (priv->members->len > 0)
    member_free (g_ptr_array_steal_index (priv->members, priv->members->len - 1));
  g_hash_table_unref (priv->members_by_name);
  g_ptr_array_unref (priv->members);
  G_OBJECT_CLASS (g_tensor_module_parent_class)->finalize (object);
}

static void
g_tensor_module_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  if (id == PROP_TRAINING)
    g_value_set_boolean (value, g_tensor_module_get_training (G_TENSOR_MODULE (object)));
  else
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
}

static void
g_tensor_module_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  if (id == PROP_TRAINING)
    g_tensor_module_set_training (G_TENSOR_MODULE (object), g_value_get_boolean (value));
  else
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
}

static void
g_tensor_module_class_init (GTensorModuleClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->finalize = g_tensor_module_finalize;
  object_class->get_property = g_tensor_module_get_property;
  object_class->set_property = g_tensor_module_set_property;
  klass->forward = gt_module_default_forward;
  klass->forward_many = gt_module_default_forward_many;

  /**
   * GTensorModule:training:
   *
   * Whether the module is training. Setting it sets the modules below it too. Those that changed
   * then notify, when the whole tree has the new mode.
   *
   * Since: 1.1
   */
  props[PROP_TRAINING] =
      g_param_spec_boolean ("training", "Training", "Whether it is training", TRUE,
                            G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS);
  g_object_class_install_properties (object_class, N_PROPS, props);
}

static void
g_tensor_module_init (GTensorModule *self)
{
  *PRIVATE (self) =
      (GTensorModulePrivate){ g_ptr_array_new_with_free_func (member_free),
                              g_hash_table_new (g_str_hash, g_str_equal), .is_training = TRUE };
}

/* The set of @self and all the modules below it. */
static GHashTable *
find_descendants (GTensorModule *self)
{
  GHashTable *found = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) waiting = g_ptr_array_new ();

  g_hash_table_add (found, self);
  g_ptr_array_add (waiting, self);
  for (guint next = 0; next < waiting->len; next++)
    {
      GPtrArray *members = PRIVATE (waiting->pdata[next])->members;

      for (guint i = 0; i < members->len; i++)
        {
          const GtMember *member = members->pdata[i];

          if (member->kind == GT_MEMBER_CHILD && g_hash_table_add (found, member->child))
            g_ptr_array_add (waiting, member->child);
        }
    }
  return found;
}

static gboolean
admit (GTensorModule *self, GtMemberKind kind, gpointer object, GError **error)
{
  if (kind == GT_MEMBER_PARAMETER && gt_tensor_requires_grad (object)
      && !gt_history_is_leaf (object))
    return gt_fail (error, GT_ERROR_STATE,
                    _ ("the tensor is the result of recorded operators; detach it instead"));
  if (kind != GT_MEMBER_CHILD)
    return gt_tensor_check_strided (object, error)
           && (kind == GT_MEMBER_BUFFER || gt_leaf_set_requires_grad (object, TRUE, error));

  g_autoptr (GHashTable) descendants = find_descendants (object);
  if (g_hash_table_contains (descendants, self))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("a module cannot contain itself"));
  return TRUE;
}

gboolean
gt_module_put (GTensorModule *self, const char *name, GtMemberKind kind, gpointer object,
               GError **error)
{
  GTensorModulePrivate *priv = PRIVATE (self);

  if (name == NULL || *name == '\0' || !g_utf8_validate (name, -1, NULL))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("a member of a module needs a name in UTF-8"));
  if (strchr (name, '.') != NULL)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the name “%s” has a dot, which only paths may have"), name);
  if (object != NULL && !gt_checked (admit (self, kind, object, error), name, error))
    return FALSE;

  GtMember *old = g_hash_table_lookup (priv->members_by_name, name);
  guint position = old != NULL ? unlink_member (self, old) : priv->members->len;

  if (object != NULL)
    {
      GtMember *member = member_new (g_strdup (name), kind, object);

      g_hash_table_insert (priv->members_by_name, member->name, member);
      g_ptr_array_insert (priv->members, (int) position, member);
      priv->n_children += kind == GT_MEMBER_CHILD;
    }
  /* Last, since a finalizer may run any code. */
  g_clear_pointer (&old, member_free);
  return TRUE;
}

const GtMember *
gt_module_find (GTensorModule *self, const char *path)
{
  for (const char *dot; (dot = strchr (path, '.')) != NULL; path = dot + 1)
    {
      g_autofree char *name = g_strndup (path, dot - path);
      const GtMember *member = g_hash_table_lookup (PRIVATE (self)->members_by_name, name);

      if (member == NULL || member->kind != GT_MEMBER_CHILD)
        return NULL;
      self = member->child;
    }
  return g_hash_table_lookup (PRIVATE (self)->members_by_name, path);
}

GtTensor *
gt_module_get_own (GTensorModule *self, const char *name, GError **error)
{
  const GtMember *member = gt_module_find (self, name);

  if (member == NULL || member->kind == GT_MEMBER_CHILD)
    return gt_fail_null (error, GT_ERROR_STATE, _ ("this %s has no “%s”: it was not set up"),
                         G_OBJECT_TYPE_NAME (self), name);
  return gt_ref (member->tensor);
}

GPtrArray *
gt_module_list_children (GTensorModule *self)
{
  GPtrArray *members = PRIVATE (self)->members;
  GPtrArray *children = g_ptr_array_new_full (members->len, g_object_unref);

  for (guint i = 0; i < members->len; i++)
    {
      const GtMember *member = members->pdata[i];

      if (member->kind == GT_MEMBER_CHILD)
        g_ptr_array_add (children, g_object_ref (member->child));
    }
  return children;
}

guint
gt_module_count_children (GTensorModule *self)
{
  return PRIVATE (self)->n_children;
}

gboolean
gt_module_check_depth (int depth, GError **error)
{
  if (depth > MAX_DEPTH)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("modules may be nested %d deep at most"),
                    MAX_DEPTH);
  return TRUE;
}

typedef struct
{
  GtMemberKind kinds;
  /* NULL if a shared tensor comes under each of its names. */
  GHashTable *seen;
  GPtrArray *found;
  guint n_names;
} Walk;

/* A module's own tensors come before those of its children, as in PyTorch. */
static gboolean
walk_tree (Walk *walk, GTensorModule *self, const char *prefix, int depth, GError **error)
{
  GPtrArray *members = PRIVATE (self)->members;

  if (!gt_module_check_depth (depth, error))
    return FALSE;
  if ((walk->n_names += members->len) > MAX_NAMES)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("a module may have %d names at most"),
                    MAX_NAMES);
  for (guint i = 0; i < members->len; i++)
    {
      const GtMember *member = members->pdata[i];

      if ((member->kind & walk->kinds)
          && (walk->seen == NULL || g_hash_table_add (walk->seen, member->tensor)))
        g_ptr_array_add (walk->found, member_new (g_strconcat (prefix, member->name, NULL),
                                                  member->kind, member->tensor));
    }
  for (guint i = 0; i < members->len; i++)
    {
      const GtMember *member = members->pdata[i];
      if (member->kind != GT_MEMBER_CHILD)
        continue;

      g_autofree char *path = g_strconcat (prefix, member->name, ".", NULL);
      if (!walk_tree (walk, member->child, path, depth + 1, error))
        return FALSE;
    }
  return TRUE;
}

GPtrArray *
gt_module_list_tensors (GTensorModule *self, GtMemberKind kinds, gboolean is_unique, GError **error)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (member_free);
  g_autoptr (GHashTable) seen = is_unique ? g_hash_table_new (NULL, NULL) : NULL;

  return walk_tree (&(Walk){ kinds, seen, found }, self, "", 1, error) ? g_steal_pointer (&found)
                                                                       : NULL;
}

/**
 * g_tensor_module_new:
 *
 * Makes a module with no `forward`, to hold tensors for an optimiser or a file.
 *
 * Returns: (transfer full): the module
 */
GTensorModule *
g_tensor_module_new (void)
{
  return g_object_new (G_TYPE_TENSOR_MODULE, NULL);
}

static gboolean
set_tensor (GTensorModule *self, const char *name, GtMemberKind kind, GTensor *tensor,
            GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODULE (self) && (tensor == NULL || G_IS_TENSOR (tensor)),
                        FALSE);

  g_autoptr (GtTensor) core = tensor != NULL ? gt_tensor_unwrap_to_keep (tensor) : NULL;
  return gt_module_put (self, name, kind, core, error);
}

/**
 * g_tensor_module_set_parameter:
 * @self: a module
 * @name: a name without dots
 * @tensor: (nullable): a strided tensor of floats
 * @error: return location for an error
 *
 * Makes @tensor itself a parameter, which requires gradients from now on. To freeze it, undo that
 * with g_tensor_set_requires_grad().
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_module_set_parameter (GTensorModule *self, const char *name, GTensor *tensor,
                               GError **error)
{
  return set_tensor (self, name, GT_MEMBER_PARAMETER, tensor, error);
}

/**
 * g_tensor_module_set_buffer:
 * @self: a module
 * @name: a name without dots
 * @tensor: (nullable): a strided tensor
 * @error: return location for an error
 *
 * Makes @tensor itself a buffer, which is saved and loaded but not trained.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_module_set_buffer (GTensorModule *self, const char *name, GTensor *tensor, GError **error)
{
  return set_tensor (self, name, GT_MEMBER_BUFFER, tensor, error);
}

/**
 * g_tensor_module_set_child:
 * @self: a module
 * @name: a name without dots
 * @child: (nullable): a module that does not contain @self
 * @error: return location for an error
 *
 * Adds a child. It keeps its own training mode until that of @self is next set.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_module_set_child (GTensorModule *self, const char *name, GTensorModule *child,
                           GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODULE (self) && (child == NULL || G_IS_TENSOR_MODULE (child)),
                        FALSE);

  return gt_module_put (self, name, GT_MEMBER_CHILD, child, error);
}

/**
 * g_tensor_module_disown_child:
 * @self: a module
 * @name: the name of one of its own children; any other is ignored
 *
 * Drops the module’s reference to a child, which stays its child for as long as the caller keeps it
 * alive. This is for language bindings. GTensor’s own hold each child from its parent’s wrapper, so
 * that a garbage collector can free a child that refers to its parent.
 *
 * Since: 1.1
 */
void
g_tensor_module_disown_child (GTensorModule *self, const char *name)
{
  g_return_if_fail (G_IS_TENSOR_MODULE (self));

  GtMember *member = name ? g_hash_table_lookup (PRIVATE (self)->members_by_name, name) : NULL;
  if (member == NULL || member->kind != GT_MEMBER_CHILD || member->disowned_by != NULL)
    return;

  member->disowned_by = self;
  g_object_weak_ref (member->object, on_disowned_child_gone, member);
  drop_child (member->child);
}

static gpointer
get_member (GTensorModule *self, const char *path, GtMemberKind kind)
{
  g_return_val_if_fail (G_IS_TENSOR_MODULE (self), NULL);

  const GtMember *member = path != NULL ? gt_module_find (self, path) : NULL;
  if (member == NULL || member->kind != kind)
    return NULL;
  return kind == GT_MEMBER_CHILD ? (gpointer) g_object_ref (member->child)
                                 : gt_tensor_wrap (gt_ref (member->tensor));
}

/**
 * g_tensor_module_get_parameter:
 * @self: a module
 * @name: a name or a path
 *
 * Looks up a parameter.
 *
 * Returns: (transfer full) (nullable): the parameter, if there is one
 */
GTensor *
g_tensor_module_get_parameter (GTensorModule *self, const char *name)
{
  return get_member (self, name, GT_MEMBER_PARAMETER);
}

/**
 * g_tensor_module_get_buffer:
 * @self: a module
 * @name: a name or a path
 *
 * Looks up a buffer.
 *
 * Returns: (transfer full) (nullable): the buffer, if there is one
 */
GTensor *
g_tensor_module_get_buffer (GTensorModule *self, const char *name)
{
  return get_member (self, name, GT_MEMBER_BUFFER);
}

/**
 * g_tensor_module_get_child:
 * @self: a module
 * @name: a name or a path
 *
 * Looks up a child.
 *
 * Returns: (transfer full) (nullable): the child, if there is one
 */
GTensorModule *
g_tensor_module_get_child (GTensorModule *self, const char *name)
{
  return get_member (self, name, GT_MEMBER_CHILD);
}

static char **
list_names (const GPtrArray *members, GtMemberKind kind)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (guint i = 0; i < members->len; i++)
    {
      const GtMember *member = members->pdata[i];

      if (member->kind == kind)
        g_strv_builder_add (names, member->name);
    }
  return g_strv_builder_end (names);
}

static char **
list_paths (GTensorModule *self, GtMemberKind kind, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODULE (self), NULL);

  g_autoptr (GPtrArray) members = gt_module_list_tensors (self, kind, TRUE, error);
  return members != NULL ? list_names (members, kind) : NULL;
}

/**
 * g_tensor_module_get_parameter_names:
 * @self: a module
 * @error: return location for an error
 *
 * Lists the parameters of the whole tree in PyTorch’s order. One that is shared comes once.
 *
 * Returns: (transfer full) (array zero-terminated=1): their paths
 */
char **
g_tensor_module_get_parameter_names (GTensorModule *self, GError **error)
{
  return list_paths (self, GT_MEMBER_PARAMETER, error);
}

/**
 * g_tensor_module_get_buffer_names:
 * @self: a module
 * @error: return location for an error
 *
 * Does for buffers what g_tensor_module_get_parameter_names() does for parameters.
 *
 * Returns: (transfer full) (array zero-terminated=1): their paths
 */
char **
g_tensor_module_get_buffer_names (GTensorModule *self, GError **error)
{
  return list_paths (self, GT_MEMBER_BUFFER, error);
}

/**
 * g_tensor_module_get_child_names:
 * @self: a module
 *
 * Lists the module’s own children, in the order in which they were added.
 *
 * Returns: (transfer full) (array zero-terminated=1): their names
 */
char **
g_tensor_module_get_child_names (GTensorModule *self)
{
  g_return_val_if_fail (G_IS_TENSOR_MODULE (self), NULL);

  return list_names (PRIVATE (self)->members, GT_MEMBER_CHILD);
}

/**
 * g_tensor_module_set_training:
 * @self: a module
 * @training: %TRUE to train, %FALSE to evaluate
 *
 * Sets the mode of the whole tree, which dropout and batch norm go by. A new module is training.
 * Gradients are recorded in either mode.
 */
void
g_tensor_module_set_training (GTensorModule *self, gboolean training)
{
  g_return_if_fail (G_IS_TENSOR_MODULE (self));

  g_autoptr (GHashTable) descendants = find_descendants (self);
  /* With references, since a handler may take a module out of the tree. */
  g_autoptr (GPtrArray) changed = g_ptr_array_new_with_free_func (g_object_unref);
  GHashTableIter iter;
  gpointer module;

  training = training != FALSE;
  g_hash_table_iter_init (&iter, descendants);
  while (g_hash_table_iter_next (&iter, &module, NULL))
    if (PRIVATE (module)->is_training != training)
      {
        PRIVATE (module)->is_training = training;
        g_ptr_array_add (changed, g_object_ref (module));
      }
  for (guint i = 0; i < changed->len; i++)
    g_object_notify_by_pspec (changed->pdata[i], props[PROP_TRAINING]);
}

/**
 * g_tensor_module_get_training:
 * @self: a module
 *
 * Gets the module’s mode.
 *
 * Returns: whether it is training
 */
gboolean
g_tensor_module_get_training (GTensorModule *self)
{
  g_return_val_if_fail (G_IS_TENSOR_MODULE (self), FALSE);

  return PRIVATE (self)->is_training;
}
