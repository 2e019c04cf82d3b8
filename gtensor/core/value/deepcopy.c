#include "gtensor/core/value/deepcopy.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/core/opaque.h"
#include "gtensor/core/value/dict.h"
#include "gtensor/core/value/payloads.h"

/* Something that has been copied, or a container whose copy is being filled. The original is held
 * so that its address is not reused. */
typedef struct
{
  GtValue original;
  GtValue copy;
  gsize position;
  /* In a dict, the copied key whose value comes next; otherwise a hole. */
  GtValue key;
} Record;

typedef struct
{
  /* Records by the original's address, and those of opaque tensors by their buffers' identity. */
  GHashTable *records;
  GHashTable *opaque_records;
  /* The containers being filled, the innermost last. */
  GPtrArray *stack;
} Copier;

static void
record_free (gpointer data)
{
  Record *record = data;

  gt_value_clear (&record->original);
  gt_value_clear (&record->copy);
  gt_value_clear (&record->key);
  g_free (record);
}

static void
copier_clear (Copier *copier)
{
  g_ptr_array_unref (copier->stack);
  g_hash_table_unref (copier->opaque_records);
  g_hash_table_unref (copier->records);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Copier, copier_clear)

/* Takes @copy. */
static Record *
remember (Copier *copier, const GtValue *original, GtValue copy)
{
  Record *record = g_new (Record, 1);

  *record = (Record){ gt_value_copy (original), copy, .key = GT_HOLE };
  g_hash_table_insert (copier->records, original->object, record);
  return record;
}

/* The borrowed copy of the whole of @storage. */
static GtStorage *
copy_storage (Copier *copier, GtStorage *storage, GError **error)
{
  Record *record = g_hash_table_lookup (copier->records, storage);
  if (record != NULL)
    return record->copy.storage;

  GtStorage *copy = gt_storage_new (storage->n_bytes, error);
  if (copy == NULL)
    return NULL;
  memcpy (copy->data, storage->data, storage->n_bytes);
  remember (copier, &(GtValue){ .tag = GT_TAG_STORAGE, .storage = storage },
            gt_value_take (GT_TAG_STORAGE, copy));
  return copy;
}

static GtTensor *
copy_strided (Copier *copier, const GtTensor *tensor, GError **error)
{
  GtStorage *storage = copy_storage (copier, tensor->storage, error);
  GtGeometry geometry;

  gt_tensor_get_geometry (tensor, &geometry);
  GtTensor *copy =
      storage != NULL ? gt_tensor_new_strided (storage, tensor->dtype, &geometry, error) : NULL;
  if (copy != NULL)
    copy->is_weak_scalar = tensor->is_weak_scalar;
  return copy;
}

static GtTensor *
copy_sparse (Copier *copier, const GtTensor *tensor, GError **error)
{
  GtTensor *parts[GT_N_SPARSE_PARTS] = { NULL };
  gboolean is_ok = TRUE;

  for (int i = 0; i < GT_N_SPARSE_PARTS && is_ok; i++)
    if (tensor->parts[i] != NULL)
      is_ok = gt_replace (&parts[i], copy_strided (copier, tensor->parts[i], error));

  GtTensor *copy =
      is_ok ? gt_tensor_new_sparse (tensor->kind, gt_tensor_sizes (tensor), parts, error) : NULL;
  for (int i = 0; i < GT_N_SPARSE_PARTS; i++)
    gt_unref (parts[i]);
  return copy;
}

static GtTensor *
copy_opaque (Copier *copier, const GtTensor *tensor, GError **error)
{
  Record *alias = g_hash_table_lookup (copier->opaque_records, tensor->opaque->identity);

  if (alias == NULL)
    return gt_opaque_class (tensor)->clone (tensor, error);
  return gt_tensor_new_opaque (alias->copy.tensor->opaque, tensor->dtype, gt_tensor_sizes (tensor),
                               error);
}

static Record *
copy_tensor (Copier *copier, const GtValue *value, GError **error)
{
  const GtTensor *tensor = value->tensor;
  GtTensor *copy = gt_tensor_is_sparse (tensor)     ? copy_sparse (copier, tensor, error)
                   : gt_tensor_has_storage (tensor) ? copy_strided (copier, tensor, error)
                                                    : copy_opaque (copier, tensor, error);
  if (copy == NULL)
    return NULL;

  Record *record = remember (copier, value, gt_value_take (GT_TAG_TENSOR, copy));
  if (copy->kind == GT_TENSOR_OPAQUE)
    g_hash_table_insert (copier->opaque_records, (gpointer) tensor->opaque->identity, record);
  return record;
}

static Record *
copy_blob (Copier *copier, const GtValue *value, GError **error)
{
  gsize size;
  gconstpointer data = g_bytes_get_data (value->blob->bytes, &size);
  gpointer copy = gt_alloc (size, error);

  if (copy == NULL)
    return NULL;
  if (size > 0)
    memcpy (copy, data, size);

  g_autoptr (GBytes) bytes = g_bytes_new_with_free_func (copy, size, gt_free, copy);
  return remember (copier, value, gt_value_new_blob (value->blob->type_name, bytes));
}

/* Makes an empty container of the same type, to be filled from the stack. */
static Record *
open_container (Copier *copier, const GtValue *value)
{
  GtValue copy = GT_NONE;

  if (value->tag == GT_TAG_LIST)
    gt_value_new_list (value->list->element_tag, NULL, 0, &copy, NULL);
  else if (value->tag == GT_TAG_DICT)
    gt_value_new_dict (value->dict->key_tag, value->dict->value_tag, &copy, NULL);
  else if (value->tag == GT_TAG_OBJECT)
    copy = gt_value_new_object (value->dict->class_name);
  /* A cycle may reach the tuple before it is full, and ask whether it has a hash. */
  else if (gt_value_new_tuple (NULL, 0, &copy, NULL))
    copy.tuple->unhashable = value->tuple->unhashable;

  Record *record = remember (copier, value, copy);
  g_ptr_array_add (copier->stack, record);
  return record;
}

static gboolean
is_shared (const GtValue *value)
{
  return value->tag < GT_TAG_TENSOR || value->tag == GT_TAG_QUANTIZER || gt_value_is_null (value);
}

/* The borrowed copy of @value, or NULL. That of a new container is still empty. */
static const GtValue *
begin_copy (Copier *copier, const GtValue *value, GError **error)
{
  if (is_shared (value))
    return value;

  Record *record = g_hash_table_lookup (copier->records, value->object);
  if (record != NULL)
    return &record->copy;

  if (gt_value_is_container (value))
    record = open_container (copier, value);
  else if (value->tag == GT_TAG_TENSOR)
    record = copy_tensor (copier, value, error);
  else if (value->tag == GT_TAG_BLOB)
    record = copy_blob (copier, value, error);
  else if (value->tag == GT_TAG_GENERATOR)
    record =
        remember (copier, value, gt_value_take (value->tag, gt_generator_copy (value->generator)));
  else if (value->tag != GT_TAG_STORAGE)
    return gt_fail_null (error, GT_ERROR_TYPE, _ ("%s cannot be copied"), gt_tag_name (value->tag));
  else if (copy_storage (copier, value->storage, error) != NULL)
    record = g_hash_table_lookup (copier->records, value->object);
  return record != NULL ? &record->copy : NULL;
}

static gboolean
add_item (Record *record, const GtValue *item, GError **error)
{
  GtContainer *container = record->copy.container;

  if (record->copy.tag == GT_TAG_TUPLE || record->copy.tag == GT_TAG_LIST)
    {
      if (!gt_container_reserve (container, container->n_items + 1, error))
        return FALSE;
      container->items[container->n_items++] = gt_value_copy (item);
      return TRUE;
    }
  if (record->key.tag == GT_TAG_ANY)
    {
      record->key = gt_value_copy (item);
      return TRUE;
    }

  /* The key was filled and sealed before its value was begun, so it has its final hash. */
  g_auto (GtValue) key = record->key;
  record->key = GT_HOLE;
  return gt_dict_put (record->copy.dict, &key, item, error);
}

/* Copies the next item of the innermost container, or leaves it if there are none. */
static gboolean
step (Copier *copier, GError **error)
{
  Record *record = copier->stack->pdata[copier->stack->len - 1];
  const GtValue *next = gt_container_next (record->original.container, &record->position);

  if (next == NULL)
    {
      if (record->copy.tag == GT_TAG_TUPLE)
        gt_tuple_seal (record->copy.tuple);
      g_ptr_array_remove_index (copier->stack, copier->stack->len - 1);
      return TRUE;
    }

  /* Held, since cloning an application's opaque tensor runs code that could drop it. */
  g_auto (GtValue) item = gt_value_copy (next);
  const GtValue *copy = begin_copy (copier, &item, error);
  return copy != NULL && add_item (record, copy, error);
}

/* Nobody else could break the cycles of a copy that was abandoned. */
static void
dismantle (gpointer address, gpointer data, gpointer unused)
{
  const Record *record = data;

  if (gt_value_is_container (&record->copy) && record->copy.tag != GT_TAG_TUPLE)
    gt_value_remove_all (&record->copy);
}

gboolean
gt_value_deepcopy (const GtValue *value, GtValue *result, GError **error)
{
  g_auto (Copier) copier = {
    .records = g_hash_table_new_full (NULL, NULL, NULL, record_free),
    .opaque_records = g_hash_table_new (NULL, NULL),
    .stack = g_ptr_array_new (),
  };
  const GtValue *copy = begin_copy (&copier, value, error);
  gboolean is_ok = copy != NULL;

  while (is_ok && copier.stack->len > 0)
    is_ok = step (&copier, error);
  if (is_ok)
    *result = gt_value_copy (copy);
  else
    g_hash_table_foreach (copier.records, dismantle, NULL);
  return is_ok;
}
