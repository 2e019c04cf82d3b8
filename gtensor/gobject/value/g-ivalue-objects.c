#include "gtensor/gobject/value/g-ivalue-objects.h"

#include "gtensor/core/value/payloads.h"
#include "gtensor/gobject/tensor/generator-private.h"
#include "gtensor/gobject/value/ivalue-private.h"

/**
 * SECTION:g-ivalue-objects
 * @title: Values of objects
 * @short_description: Tensors, storages, generators, futures and an application’s own objects
 *
 * What was put into a value comes out as the same object, for as long as that object lives.
 *
 * %NULL gives a null value, which keeps its tag and has a use count of 0. A null Tensor reads as
 * the undefined tensor. Reading any other null value is a %G_TENSOR_ERROR_UNDEFINED.
 */

static GIValue *
share (GtTag tag, gpointer core, gpointer wrapper)
{
  if (core != NULL)
    gt_wrapper_record (gt_ref (core), wrapper);
  return gt_ivalue_wrap (gt_value_take (tag, core));
}

/**
 * g_ivalue_new_tensor:
 * @tensor: (nullable): a tensor, or %NULL for the undefined one
 *
 * Makes a Tensor, which holds the same tensor and not a copy. Releasing @tensor does not empty the
 * value.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_tensor (GTensor *tensor)
{
  g_return_val_if_fail (tensor == NULL || G_IS_TENSOR (tensor), NULL);

  return gt_ivalue_wrap (
      gt_value_take (GT_TAG_TENSOR, tensor != NULL ? gt_tensor_unwrap_to_keep (tensor) : NULL));
}

/**
 * g_ivalue_get_tensor:
 * @self: a Tensor
 * @error: return location for an error
 *
 * Reads a Tensor.
 *
 * Returns: (transfer full): the tensor, which may be undefined
 */
GTensor *
g_ivalue_get_tensor (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_TENSOR, &value, "get_tensor", error))
    return NULL;
  return gt_tensor_wrap (gt_value_move (&value).tensor);
}

/**
 * g_ivalue_new_storage:
 * @storage: (nullable): a storage
 *
 * Makes a Storage, which shares @storage.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_storage (GStorage *storage)
{
  g_return_val_if_fail (storage == NULL || G_IS_STORAGE (storage), NULL);

  return share (GT_TAG_STORAGE, storage != NULL ? gt_storage_peek (storage) : NULL, storage);
}

/**
 * g_ivalue_get_storage:
 * @self: a Storage
 * @error: return location for an error
 *
 * Reads a Storage.
 *
 * Returns: (transfer full): the storage
 */
GStorage *
g_ivalue_get_storage (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_STORAGE, &value, "get_storage", error))
    return NULL;
  return gt_storage_wrap (gt_value_move (&value).storage);
}

/**
 * g_ivalue_new_generator:
 * @generator: (nullable): a generator
 *
 * Makes a Generator, which shares @generator.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_generator (GTensorGenerator *generator)
{
  g_return_val_if_fail (generator == NULL || G_IS_TENSOR_GENERATOR (generator), NULL);

  return share (GT_TAG_GENERATOR, generator != NULL ? gt_generator_peek (generator) : NULL,
                generator);
}

/**
 * g_ivalue_get_generator:
 * @self: a Generator
 * @error: return location for an error
 *
 * Reads a Generator.
 *
 * Returns: (transfer full): the generator
 */
GTensorGenerator *
g_ivalue_get_generator (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_GENERATOR, &value, "get_generator", error))
    return NULL;
  return gt_generator_wrap (gt_value_move (&value).generator);
}

/**
 * g_ivalue_new_quantizer:
 * @quantizer: (nullable): a quantizer
 *
 * Makes a Quantizer, which shares @quantizer.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_quantizer (GTensorQuantizer *quantizer)
{
  g_return_val_if_fail (quantizer == NULL || G_IS_TENSOR_QUANTIZER (quantizer), NULL);

  return share (GT_TAG_QUANTIZER, quantizer != NULL ? gt_quantizer_peek (quantizer) : NULL,
                quantizer);
}

/**
 * g_ivalue_get_quantizer:
 * @self: a Quantizer
 * @error: return location for an error
 *
 * Reads a Quantizer.
 *
 * Returns: (transfer full): the quantizer
 */
GTensorQuantizer *
g_ivalue_get_quantizer (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_QUANTIZER, &value, "get_quantizer", error))
    return NULL;
  return gt_quantizer_wrap (gt_value_move (&value).quantizer);
}

/**
 * g_ivalue_new_future:
 * @future: (nullable): a future
 *
 * Makes a Future, which shares @future.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_future (GTensorFuture *future)
{
  g_return_val_if_fail (future == NULL || G_IS_TENSOR_FUTURE (future), NULL);

  return share (GT_TAG_FUTURE, future != NULL ? gt_future_peek (future) : NULL, future);
}

/**
 * g_ivalue_get_future:
 * @self: a Future
 * @error: return location for an error
 *
 * Reads a Future.
 *
 * Returns: (transfer full): the future
 */
GTensorFuture *
g_ivalue_get_future (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_FUTURE, &value, "get_future", error))
    return NULL;
  return gt_future_wrap (gt_value_move (&value).future);
}

/**
 * g_ivalue_new_rref:
 * @rref: (nullable): a remote reference
 *
 * Makes an RRef, which holds @rref.
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_rref (GTensorRRef *rref)
{
  g_return_val_if_fail (rref == NULL || G_IS_TENSOR_RREF (rref), NULL);

  return gt_ivalue_wrap (gt_value_new_foreign (GT_TAG_RREF, G_TYPE_OBJECT, rref));
}

/**
 * g_ivalue_get_rref:
 * @self: an RRef
 * @error: return location for an error
 *
 * Reads an RRef.
 *
 * Returns: (transfer full): the remote reference
 */
GTensorRRef *
g_ivalue_get_rref (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_RREF, &value, "get_rref", error))
    return NULL;
  return g_value_dup_object (&value.foreign->held);
}

/**
 * g_ivalue_new_foreign:
 * @object: (nullable): any object
 *
 * Makes a Foreign, which holds @object. Two that hold one object are the same. For a Python object
 * that is not a #GObject, use g_ivalue_new_from_gvalue().
 *
 * Returns: (transfer full): the value
 */
GIValue *
g_ivalue_new_foreign (GObject *object)
{
  g_return_val_if_fail (object == NULL || G_IS_OBJECT (object), NULL);

  return gt_ivalue_wrap (gt_value_new_foreign (GT_TAG_FOREIGN, G_TYPE_OBJECT, object));
}

/**
 * g_ivalue_get_foreign:
 * @self: a Foreign
 * @error: return location for an error
 *
 * Reads a Foreign that holds a #GObject. g_ivalue_to_gvalue() reads any.
 *
 * Returns: (transfer full): the object
 */
GObject *
g_ivalue_get_foreign (GIValue *self, GError **error)
{
  g_return_val_if_fail (G_IS_IVALUE (self), NULL);

  g_auto (GtValue) value = GT_NONE;
  if (!gt_ivalue_unwrap_as (self, GT_TAG_FOREIGN, &value, "get_foreign", error))
    return NULL;
  if (!G_VALUE_HOLDS_OBJECT (&value.foreign->held))
    return gt_fail_null (error, GT_ERROR_TYPE,
                         _ ("%s: a %s is not a GObject; read it with to_gvalue"), "get_foreign",
                         G_VALUE_TYPE_NAME (&value.foreign->held));
  return g_value_dup_object (&value.foreign->held);
}
