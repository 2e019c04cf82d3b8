#include "gtensor/dnnl/buffer.h"

#include "gtensor/base/error.h"
#include "gtensor/core/contiguous.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/dnnl/primitive.h"

/* Row-major, and on the buffer's own memory if that is row-major already. */
static GtTensor *
borrow_dense (const GtTensor *tensor, GError **error)
{
  GtDnnlBuffer *buffer = gt_dnnl_buffer (tensor);
  g_autoptr (GtDnnlLayout) plain =
      gt_dnnl_layout_new_plain (tensor->dtype, gt_tensor_sizes (tensor), error);
  g_autoptr (GtTensor) elements =
      plain != NULL ? gt_dnnl_reorder (buffer->elements, buffer->layout, plain, error) : NULL;

  return elements != NULL ? gt_contiguous_view (elements, gt_tensor_sizes (tensor), error) : NULL;
}

static GtTensor *
buffer_to_dense (const GtTensor *tensor, GError **error)
{
  g_autoptr (GtTensor) dense = borrow_dense (tensor, error);

  if (dense != NULL && dense->storage == gt_dnnl_buffer (tensor)->elements->storage)
    return gt_cpu_clone (dense, dense->dtype, error);
  return g_steal_pointer (&dense);
}

static GtTensor *
buffer_clone (const GtTensor *tensor, GError **error)
{
  g_autoptr (GtTensor) elements =
      gt_cpu_clone (gt_dnnl_buffer (tensor)->elements, tensor->dtype, error);

  return elements != NULL ? gt_dnnl_new_like (tensor, elements, error) : NULL;
}

static gboolean
buffer_assign (GtTensor *tensor, GtTensor *dense, GError **error)
{
  GtDnnlBuffer *buffer = gt_dnnl_buffer (tensor);
  g_autoptr (GtDnnlLayout) plain =
      gt_dnnl_layout_new_plain (tensor->dtype, gt_tensor_sizes (tensor), error);
  g_autoptr (GtTensor) reordered =
      plain != NULL ? gt_dnnl_reorder (dense, plain, buffer->layout, error) : NULL;

  if (reordered == NULL || !gt_storage_begin_write (buffer->elements->storage, error))
    return FALSE;
  memcpy (gt_tensor_data (buffer->elements), gt_tensor_data (reordered),
          gt_tensor_n_bytes (reordered));
  return TRUE;
}

static void
buffer_dispose (GtObject *object)
{
  GtDnnlBuffer *buffer = (GtDnnlBuffer *) object;

  gt_unref (buffer->elements);
  gt_unref (buffer->layout);
}

static const GtOpaqueClass buffer_class = {
  .parent.dispose = buffer_dispose,
  .to_dense = buffer_to_dense,
  .clone = buffer_clone,
  .assign = buffer_assign,
};

gboolean
gt_dnnl_is_tensor (const GtTensor *tensor)
{
  return tensor->kind == GT_TENSOR_OPAQUE && gt_opaque_class (tensor) == &buffer_class;
}

gboolean
gt_dnnl_check_supported (GtDType dtype, gsize rank, GError **error)
{
  if (gt_dnnl_data_type (dtype) == dnnl_data_type_undef)
    return gt_fail (error, GT_ERROR_DTYPE,
                    _ ("a oneDNN tensor holds float32, bfloat16, float16, int8 or uint8, not %s"),
                    gt_dtype_name (dtype));
  if (rank > GT_DNNL_MAX_RANK)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("a oneDNN tensor has a rank of at most %d, not %zu"),
                    GT_DNNL_MAX_RANK, rank);
  return TRUE;
}

GtTensor *
gt_dnnl_tensor_new (GtTensor *elements, GtDnnlLayout *layout, GtInts sizes, GError **error)
{
  GtTensor *flat = gt_contiguous_view (elements, GT_INTS (elements->numel), error);
  if (flat == NULL)
    return NULL;

  g_autoptr (GtObject) object = gt_object_new (&buffer_class.parent, sizeof (GtDnnlBuffer));
  GtDnnlBuffer *buffer = (GtDnnlBuffer *) object;
  buffer->opaque.identity = buffer;
  buffer->elements = flat;
  buffer->layout = gt_ref (layout);
  return gt_tensor_new_opaque (&buffer->opaque, elements->dtype, sizes, error);
}

static GtTensor *
wrap_plain (GtTensor *contiguous, GError **error)
{
  GtInts sizes = gt_tensor_sizes (contiguous);
  g_autoptr (GtDnnlLayout) plain = gt_dnnl_layout_new_plain (contiguous->dtype, sizes, error);

  return plain != NULL ? gt_dnnl_tensor_new (contiguous, plain, sizes, error) : NULL;
}

GtTensor *
gt_dnnl_empty (GtDType dtype, GtInts sizes, GError **error)
{
  if (!gt_dnnl_check_supported (dtype, sizes.length, error))
    return NULL;

  g_autoptr (GtTensor) elements = gt_tensor_new (dtype, sizes, error);
  return elements != NULL ? wrap_plain (elements, error) : NULL;
}

GtTensor *
gt_dnnl_from_dense (GtTensor *dense, GError **error)
{
  g_autoptr (GtTensor) tensor = gt_dnnl_empty (dense->dtype, gt_tensor_sizes (dense), error);
  g_autoptr (GtTensor) elements = tensor != NULL ? borrow_dense (tensor, error) : NULL;
  if (elements == NULL)
    return NULL;

  gt_cpu_copy (elements, dense);
  return g_steal_pointer (&tensor);
}

static GtDnnlLayout *
channels_last_layout (const GtTensor *tensor, GError **error)
{
  return gt_dnnl_layout_new (tensor->dtype, gt_tensor_sizes (tensor), dnnl_nhwc, error);
}

static GtTensor *
wrap_channels_last (GtTensor *dense, GError **error)
{
  g_autoptr (GtDnnlLayout) layout = channels_last_layout (dense, error);

  return layout != NULL ? gt_dnnl_tensor_new (dense, layout, gt_tensor_sizes (dense), error) : NULL;
}

GtTensor *
gt_dnnl_adopt (GtTensor *dense, GError **error)
{
  if (!(dense->is_contiguous || (dense->is_channels_last && dense->rank == 4))
      || !gt_tensor_is_private (dense))
    return gt_dnnl_from_dense (dense, error);
  if (!gt_dnnl_check_supported (dense->dtype, dense->rank, error))
    return NULL;
  return (dense->is_contiguous ? wrap_plain : wrap_channels_last) (dense, error);
}

gboolean
gt_dnnl_is_channels_last (const GtTensor *tensor)
{
  g_autoptr (GtDnnlLayout) layout = tensor->rank == 4 ? channels_last_layout (tensor, NULL) : NULL;

  return layout != NULL && gt_dnnl_layout_equal (layout, gt_dnnl_buffer (tensor)->layout);
}

GtTensor *
gt_dnnl_borrow_channels_last (const GtTensor *tensor, GError **error)
{
  const gint64 *sizes = tensor->sizes;
  GtDnnlBuffer *buffer = gt_dnnl_buffer (tensor);
  g_autoptr (GtDnnlLayout) layout = channels_last_layout (tensor, error);
  g_autoptr (GtTensor) elements =
      layout != NULL ? gt_dnnl_reorder (buffer->elements, buffer->layout, layout, error) : NULL;
  if (elements == NULL)
    return NULL;

  GtGeometry geometry = { 4,
                          elements->offset,
                          { sizes[0], sizes[1], sizes[2], sizes[3] },
                          { sizes[1] * sizes[2] * sizes[3], 1, sizes[1] * sizes[3], sizes[1] } };
  return gt_tensor_new_view (elements, &geometry, error);
}

gboolean
gt_dnnl_is_padded (const GtTensor *tensor)
{
  return gt_dnnl_buffer (tensor)->elements->numel != tensor->numel;
}

GtTensor *
gt_dnnl_get_buffer (GtTensor *tensor, const GtTensor *like, GError **error)
{
  GtDnnlBuffer *buffer = gt_dnnl_buffer (tensor);

  return gt_dnnl_reorder (buffer->elements, buffer->layout, gt_dnnl_buffer (like)->layout, error);
}

GtTensor *
gt_dnnl_new_like (const GtTensor *like, GtTensor *buffer, GError **error)
{
  return gt_dnnl_tensor_new (buffer, gt_dnnl_buffer (like)->layout, gt_tensor_sizes (like), error);
}

GtTensor *
gt_dnnl_as_plain_input (GtTensor *tensor, GError **error)
{
  g_autoptr (GtTensor) dense =
      gt_dnnl_is_tensor (tensor) ? borrow_dense (tensor, error) : gt_ref (tensor);

  return dense != NULL ? gt_cpu_contiguous (dense, GT_FLOAT32, error) : NULL;
}

GtTensor *
gt_dnnl_as_input (GtTensor *tensor, GError **error)
{
  if (gt_dnnl_is_tensor (tensor) && tensor->dtype == GT_FLOAT32)
    return gt_ref (tensor);
  if (gt_dnnl_lies_in_pixels (tensor))
    return wrap_channels_last (tensor, error);

  g_autoptr (GtTensor) plain = gt_dnnl_as_plain_input (tensor, error);
  return plain != NULL ? wrap_plain (plain, error) : NULL;
}

GtTensor *
gt_dnnl_lay_out (GtTensor *tensor, GtDnnlLayout *layout, GError **error)
{
  g_autoptr (GtTensor) given = gt_dnnl_as_input (tensor, error);

  return given != NULL ? gt_dnnl_reorder (gt_dnnl_buffer (given)->elements,
                                          gt_dnnl_buffer (given)->layout, layout, error)
                       : NULL;
}
