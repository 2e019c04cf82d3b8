#include "gtensor/gobject/training/g-tensor-module-state.h"

#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/gobject/training/module-private.h"
#include "gtensor/ops/dispatch/output.h"

/**
 * SECTION:g-tensor-module-state
 * @title: Saving modules
 * @short_description: Parameters and buffers to and from an archive
 *
 * A module’s state is its parameters and buffers, under the names that PyTorch’s `state_dict`
 * gives them. Either library loads what the other saved.
 */

#define MAX_NAMES_SHOWN 10

gboolean
gt_state_store (GTensorArchive *archive, const char *name, GtTensor *tensor, GError **error)
{
  g_autoptr (GTensor) copy = gt_tensor_wrap (gt_cpu_clone (tensor, tensor->dtype, error));

  return copy != NULL && g_tensor_archive_set_tensor (archive, name, copy, error);
}

GtTensor *
gt_state_fetch (GTensorArchive *archive, const char *name, const GtTensor *like, GError **error)
{
  g_autoptr (GTensor) wrapper = g_tensor_archive_get_tensor (archive, name, error);
  if (wrapper == NULL)
    return NULL;

  g_autoptr (GtTensor) stored = gt_tensor_unwrap (wrapper);
  if (!gt_ints_equal (gt_tensor_sizes (stored), gt_tensor_sizes (like)))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("“%s” has sizes %s in the archive, but must have %s"), name,
                         GT_SIZES_TEXT (stored), GT_SIZES_TEXT (like));
  if (gt_dtype_category (stored->dtype) != gt_dtype_category (like->dtype))
    return gt_fail_null (error, GT_ERROR_DTYPE,
                         _ ("“%s” is %s in the archive, which cannot stand for %s"), name,
                         gt_dtype_name (stored->dtype), gt_dtype_name (like->dtype));
  return gt_tensor_to_dense (stored, error);
}

static char *
quote_names (const GPtrArray *names)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < MIN (names->len, MAX_NAMES_SHOWN); i++)
    g_string_append_printf (text, "%s“%s”", i > 0 ? ", " : "", (char *) names->pdata[i]);
  if (names->len > MAX_NAMES_SHOWN)
    /* Translators: this ends a list of tensors’ names. Keep the space. */
    g_string_append_printf (text, _ (" and %u more"), names->len - MAX_NAMES_SHOWN);
  return g_string_free (text, FALSE);
}

gboolean
gt_state_check_names (GPtrArray *missing, GPtrArray *unexpected, GError **error)
{
  g_autofree char *lacking = quote_names (missing);
  g_autofree char *extra = quote_names (unexpected);

  if (missing->len > 0 && unexpected->len > 0)
    return gt_fail (error, GT_ERROR_NOT_FOUND,
                    /* Translators: each %s is a list of tensors’ names, in quotes. */
                    _ ("the archive lacks %s, and has the unexpected %s"), lacking, extra);
  if (missing->len > 0)
    return gt_fail (error, GT_ERROR_NOT_FOUND, _ ("the archive lacks %s"), lacking);
  if (unexpected->len > 0)
    return gt_fail (error, GT_ERROR_NOT_FOUND, _ ("the archive has the unexpected %s"), extra);
  return TRUE;
}

static GPtrArray *
list_state (GTensorModule *self, GTensorArchive *archive, GError **error)
{
  if (archive == NULL)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "archive");
  return gt_module_list_tensors (self, GT_MEMBER_TENSOR, FALSE, error);
}

/**
 * g_tensor_module_save_state:
 * @self: a module
 * @archive: where the tensors go
 * @error: return location for an error
 *
 * Puts a copy of each parameter and buffer in @archive, so that training may go on while that is
 * written. A shared tensor is stored under each of its names.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_module_save_state (GTensorModule *self, GTensorArchive *archive, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODULE (self), FALSE);

  g_autoptr (GPtrArray) members = list_state (self, archive, error);
  gboolean is_ok = members != NULL;

  for (guint i = 0; is_ok && i < members->len; i++)
    {
      const GtMember *member = members->pdata[i];

      is_ok = gt_state_store (archive, member->name, member->tensor, error);
    }
  return gt_checked (is_ok, "save_state", error);
}

static gboolean
check_names (GTensorModule *self, const GPtrArray *members, GTensorArchive *archive, GError **error)
{
  g_auto (GStrv) names = g_tensor_archive_get_names (archive);
  g_autoptr (GHashTable) covered = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) missing = g_ptr_array_new ();
  g_autoptr (GPtrArray) unexpected = g_ptr_array_new ();
  gboolean has_optimizer =
      g_hash_table_contains (g_tensor_archive_get_metadata (archive), GT_OPTIMIZER_KEY ("version"));

  for (char **name = names; *name != NULL; name++)
    {
      const GtMember *member = gt_module_find (self, *name);

      if (member != NULL && member->kind != GT_MEMBER_CHILD)
        g_hash_table_add (covered, member->tensor);
      else if (!has_optimizer || !g_str_has_prefix (*name, GT_OPTIMIZER_TENSORS))
        g_ptr_array_add (unexpected, *name);
    }
  for (guint i = 0; i < members->len; i++)
    {
      const GtMember *member = members->pdata[i];

      if (!g_hash_table_contains (covered, member->tensor)
          && !g_str_has_suffix (member->name, GT_BATCH_COUNTER))
        g_ptr_array_add (missing, member->name);
    }
  return gt_state_check_names (missing, unexpected, error);
}

/* For each member, the tensor to copy into it, or NULL. No source shares memory with a member. */
static GPtrArray *
fetch_sources (const GPtrArray *members, GTensorArchive *archive, GError **error)
{
  g_autoptr (GPtrArray) sources = g_ptr_array_new_full (members->len, gt_unref);
  g_autoptr (GHashTable) storages = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < members->len; i++)
    g_hash_table_add (storages, ((GtMember *) members->pdata[i])->tensor->storage);
  for (guint i = 0; i < members->len; i++)
    {
      const GtMember *member = members->pdata[i];
      g_autoptr (GtTensor) source = NULL;

      if (g_tensor_archive_contains (archive, member->name)
          && (!gt_replace (&source, gt_state_fetch (archive, member->name, member->tensor, error))
              || (g_hash_table_contains (storages, source->storage)
                  && !gt_replace (&source, gt_cpu_clone (source, source->dtype, error)))))
        return NULL;
      g_ptr_array_add (sources, g_steal_pointer (&source));
    }
  return g_steal_pointer (&sources);
}

static gboolean
load_state (GTensorModule *self, GTensorArchive *archive, GError **error)
{
  g_autoptr (GPtrArray) members = list_state (self, archive, error);
  if (members == NULL || !check_names (self, members, archive, error))
    return FALSE;

  g_autoptr (GPtrArray) sources = fetch_sources (members, archive, error);
  if (sources == NULL)
    return FALSE;

  for (guint i = 0; i < members->len; i++)
    {
      const GtMember *member = members->pdata[i];

      if (!gt_checked (gt_output_check (member->tensor, member->tensor->dtype, error), member->name,
                       error))
        return FALSE;
    }
  for (guint i = 0; i < members->len; i++)
    if (sources->pdata[i] != NULL)
      gt_cpu_copy (((GtMember *) members->pdata[i])->tensor, sources->pdata[i]);
  return TRUE;
}

/**
 * g_tensor_module_load_state:
 * @self: a module
 * @archive: the tensors to load
 * @error: return location for an error
 *
 * Copies the archive’s tensors into the parameters and buffers, which keep their dtypes. If a name
 * is missing or unexpected, or has other sizes, the error says which, and nothing changes.
 *
 * A shared tensor needs only one of its names, a batch norm’s `num_batches_tracked` may be missing,
 * and what g_tensor_optimizer_save_state() added is left for the optimiser.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_module_load_state (GTensorModule *self, GTensorArchive *archive, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_MODULE (self), FALSE);

  return gt_checked (load_state (self, archive, error), "load_state", error);
}
