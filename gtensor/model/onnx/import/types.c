/* The types that a file declares for its values. */
#include "gtensor/core/value/container.h"
#include "gtensor/model/onnx/import/import.h"

static gboolean
read_sizes (const GtProto__TensorType *type, GtPort *port, GError **error)
{
  if (type->shape == NULL)
    return TRUE;
  if (!gt_rank_check (type->shape->n_dims, error))
    return FALSE;

  port->rank = (int) type->shape->n_dims;
  for (int d = 0; d < port->rank; d++)
    {
      const GtProto__Dimension *dimension = type->shape->dims[d];

      /* Some exporters write a negative number for a size that is not fixed. */
      port->sizes[d] = MAX (dimension->size, -1);
      port->symbols[d] =
          dimension->size < 0 && dimension->symbol[0] != '\0' ? dimension->symbol : NULL;
    }
  return TRUE;
}

gboolean
gt_import_type (const GtProto__Type *type, GtPort *port, GError **error)
{
  *port = (GtPort){ .tag = GT_TAG_ANY, .rank = -1 };
  if (type == NULL
      || !(type->tensor || type->sequence || type->maybe || type->has_map || type->has_opaque
           || type->has_sparse_tensor))
    return TRUE;

  const GtProto__ContentType *content = type->maybe != NULL ? type->maybe->content : NULL;
  const GtProto__SequenceType *sequence = content != NULL ? content->sequence : type->sequence;
  const GtProto__TensorType *tensor = content != NULL ? content->tensor : type->tensor;

  if (sequence != NULL)
    tensor = sequence->element != NULL ? sequence->element->tensor : NULL;
  if (tensor == NULL)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("only dense tensors, sequences of them and optionals are supported"));
  port->tag = sequence != NULL ? GT_TAG_LIST : GT_TAG_TENSOR;
  port->is_optional = content != NULL;
  port->lacking_dtype = gt_onnx_lacking_dtype (tensor->data_type);
  return read_sizes (tensor, port, error)
         && (tensor->data_type == 0
             || (port->dtype = gt_onnx_dtype (tensor->data_type, error)) != GT_DTYPE_NONE);
}

static GtTensor *
new_empty_stack (const GtProto__Type *type, GError **error)
{
  GtShape shape = { .rank = 1 };
  GtPort port;

  /* What cannot be read of the type is as good as not declared. */
  gt_import_type (type, &port, NULL);
  for (int d = 0; d < port.rank && shape.rank < GT_MAX_RANK; d++)
    shape.sizes[shape.rank++] = MAX (port.sizes[d], 0);
  return gt_tensor_new (port.dtype != GT_DTYPE_NONE ? port.dtype : GT_FLOAT32,
                        gt_shape_sizes (&shape), error);
}

GtObject *
gt_import_empty_stacks (const GtProto__Graph *body, GError **error)
{
  g_auto (GtValue) stacks = GT_NONE;

  if (!gt_value_new_list (GT_TAG_TENSOR, NULL, 0, &stacks, error))
    return NULL;
  for (gsize i = 0; i < body->n_outputs; i++)
    {
      g_auto (GtValue) stack =
          gt_value_take (GT_TAG_TENSOR, new_empty_stack (body->outputs[i]->type, error));

      if (gt_value_is_null (&stack) || !gt_list_append (stacks.list, &stack, error))
        return NULL;
    }
  return gt_ref (stacks.object);
}
