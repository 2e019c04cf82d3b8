/* oneDNN 3 made memory descriptors opaque, and dropped the operation descriptors that 2.x fills in
 * before it makes a primitive descriptor. */
#include "gtensor/dnnl/compat.h"

/* A window in oneDNN's arrays. Its dilation is 0 where ours is 1. */
typedef struct
{
  dnnl_dims_t kernel, stride, gaps, before, after;
} Window;

static Window
translate (const GtWindow *window)
{
  Window result = { 0 };

  for (int d = 0; d < window->rank; d++)
    {
      result.kernel[d] = window->kernel[d];
      result.stride[d] = window->stride[d];
      result.gaps[d] = window->dilation[d] - 1;
      result.before[d] = window->padding_before[d];
      result.after[d] = window->padding_after[d];
    }
  return result;
}

#if DNNL_VERSION_MAJOR >= 3

dnnl_status_t
gt_dnnl_desc_new (GtDnnlDesc **desc, int rank, const dnnl_dim_t *dims, dnnl_data_type_t type,
                  dnnl_format_tag_t tag)
{
  return dnnl_memory_desc_create_with_tag (desc, rank, dims, type, tag);
}

dnnl_status_t
gt_dnnl_desc_copy (GtDnnlDesc **copy, const GtDnnlDesc *desc)
{
  return dnnl_memory_desc_clone (copy, desc);
}

void
gt_dnnl_desc_free (GtDnnlDesc *desc)
{
  dnnl_memory_desc_destroy (desc);
}

dnnl_status_t
gt_dnnl_describe_convolution (const GtDnnlRequest *request, const GtDnnlDesc *source,
                              const GtDnnlDesc *weights, const GtDnnlDesc *bias,
                              const GtDnnlDesc *destination, const GtWindow *window)
{
  Window dims = translate (window);

  return dnnl_convolution_forward_primitive_desc_create (
      request->result, request->engine, dnnl_forward_inference, dnnl_convolution_direct, source,
      weights, bias, destination, dims.stride, dims.gaps, dims.before, dims.after,
      request->attributes);
}

dnnl_status_t
gt_dnnl_describe_deconvolution (const GtDnnlRequest *request, const GtDnnlDesc *source,
                                const GtDnnlDesc *weights, const GtDnnlDesc *bias,
                                const GtDnnlDesc *destination, const GtWindow *window)
{
  Window dims = translate (window);

  return dnnl_deconvolution_forward_primitive_desc_create (
      request->result, request->engine, dnnl_forward_inference, dnnl_deconvolution_direct, source,
      weights, bias, destination, dims.stride, dims.gaps, dims.before, dims.after,
      request->attributes);
}

dnnl_status_t
gt_dnnl_describe_pooling (const GtDnnlRequest *request, dnnl_prop_kind_t purpose,
                          dnnl_alg_kind_t algorithm, const GtDnnlDesc *source,
                          const GtDnnlDesc *destination, const GtWindow *window)
{
  Window dims = translate (window);

  return dnnl_pooling_forward_primitive_desc_create (
      request->result, request->engine, purpose, algorithm, source, destination, dims.stride,
      dims.kernel, dims.gaps, dims.before, dims.after, request->attributes);
}

dnnl_status_t
gt_dnnl_describe_batch_norm (const GtDnnlRequest *request, const GtDnnlDesc *data, float epsilon,
                             unsigned flags)
{
  return dnnl_batch_normalization_forward_primitive_desc_create (
      request->result, request->engine, dnnl_forward_inference, data, data, epsilon, flags,
      request->attributes);
}

dnnl_status_t
gt_dnnl_describe_convolution_backward (const GtDnnlRequest *request, const GtDnnlDesc *source,
                                       const GtDnnlDesc *weights, const GtDnnlDesc *destination,
                                       const GtWindow *window)
{
  Window dims = translate (window);

  return dnnl_convolution_backward_data_primitive_desc_create (
      request->result, request->engine, dnnl_convolution_direct, source, weights, destination,
      dims.stride, dims.gaps, dims.before, dims.after, request->hint, request->attributes);
}

dnnl_status_t
gt_dnnl_describe_convolution_backward_weights (const GtDnnlRequest *request,
                                               const GtDnnlDesc *source, const GtDnnlDesc *weights,
                                               const GtDnnlDesc *bias,
                                               const GtDnnlDesc *destination,
                                               const GtWindow *window)
{
  Window dims = translate (window);

  return dnnl_convolution_backward_weights_primitive_desc_create (
      request->result, request->engine, dnnl_convolution_direct, source, weights, bias, destination,
      dims.stride, dims.gaps, dims.before, dims.after, request->hint, request->attributes);
}

dnnl_status_t
gt_dnnl_describe_pooling_backward (const GtDnnlRequest *request, dnnl_alg_kind_t algorithm,
                                   const GtDnnlDesc *source, const GtDnnlDesc *destination,
                                   const GtWindow *window)
{
  Window dims = translate (window);

  return dnnl_pooling_backward_primitive_desc_create (
      request->result, request->engine, algorithm, source, destination, dims.stride, dims.kernel,
      dims.gaps, dims.before, dims.after, request->hint, request->attributes);
}

dnnl_status_t
gt_dnnl_describe_batch_norm_backward (const GtDnnlRequest *request, const GtDnnlDesc *data,
                                      float epsilon, unsigned flags)
{
  return dnnl_batch_normalization_backward_primitive_desc_create (
      request->result, request->engine, dnnl_backward, data, data, data, epsilon, flags,
      request->hint, request->attributes);
}

#else

dnnl_status_t
gt_dnnl_desc_new (GtDnnlDesc **desc, int rank, const dnnl_dim_t *dims, dnnl_data_type_t type,
                  dnnl_format_tag_t tag)
{
  *desc = g_new0 (GtDnnlDesc, 1);
  return dnnl_memory_desc_init_by_tag (*desc, rank, dims, type, tag);
}

dnnl_status_t
gt_dnnl_desc_copy (GtDnnlDesc **copy, const GtDnnlDesc *desc)
{
  *copy = g_memdup2 (desc, sizeof *desc);
  return dnnl_success;
}

void
gt_dnnl_desc_free (GtDnnlDesc *desc)
{
  g_free (desc);
}

static dnnl_status_t
describe (const GtDnnlRequest *request, dnnl_status_t status, const_dnnl_op_desc_t operation)
{
  if (status != dnnl_success)
    return status;
  return dnnl_primitive_desc_create (request->result, operation, request->attributes,
                                     request->engine, request->hint);
}

dnnl_status_t
gt_dnnl_describe_convolution (const GtDnnlRequest *request, const GtDnnlDesc *source,
                              const GtDnnlDesc *weights, const GtDnnlDesc *bias,
                              const GtDnnlDesc *destination, const GtWindow *window)
{
  dnnl_convolution_desc_t operation;
  Window dims = translate (window);

  dnnl_status_t status = dnnl_dilated_convolution_forward_desc_init (
      &operation, dnnl_forward_inference, dnnl_convolution_direct, source, weights, bias,
      destination, dims.stride, dims.gaps, dims.before, dims.after);
  return describe (request, status, &operation);
}

dnnl_status_t
gt_dnnl_describe_deconvolution (const GtDnnlRequest *request, const GtDnnlDesc *source,
                                const GtDnnlDesc *weights, const GtDnnlDesc *bias,
                                const GtDnnlDesc *destination, const GtWindow *window)
{
  dnnl_deconvolution_desc_t operation;
  Window dims = translate (window);

  dnnl_status_t status = dnnl_dilated_deconvolution_forward_desc_init (
      &operation, dnnl_forward_inference, dnnl_deconvolution_direct, source, weights, bias,
      destination, dims.stride, dims.gaps, dims.before, dims.after);
  return describe (request, status, &operation);
}

dnnl_status_t
gt_dnnl_describe_pooling (const GtDnnlRequest *request, dnnl_prop_kind_t purpose,
                          dnnl_alg_kind_t algorithm, const GtDnnlDesc *source,
                          const GtDnnlDesc *destination, const GtWindow *window)
{
  dnnl_pooling_v2_desc_t operation;
  Window dims = translate (window);

  dnnl_status_t status = dnnl_pooling_v2_forward_desc_init (&operation, purpose, algorithm, source,
                                                            destination, dims.stride, dims.kernel,
                                                            dims.gaps, dims.before, dims.after);
  return describe (request, status, &operation);
}

dnnl_status_t
gt_dnnl_describe_batch_norm (const GtDnnlRequest *request, const GtDnnlDesc *data, float epsilon,
                             unsigned flags)
{
  dnnl_batch_normalization_desc_t operation;
  dnnl_status_t status = dnnl_batch_normalization_forward_desc_init (
      &operation, dnnl_forward_inference, data, epsilon, flags);

  return describe (request, status, &operation);
}

dnnl_status_t
gt_dnnl_describe_convolution_backward (const GtDnnlRequest *request, const GtDnnlDesc *source,
                                       const GtDnnlDesc *weights, const GtDnnlDesc *destination,
                                       const GtWindow *window)
{
  dnnl_convolution_desc_t operation;
  Window dims = translate (window);

  return describe (request,
                   dnnl_dilated_convolution_backward_data_desc_init (
                       &operation, dnnl_convolution_direct, source, weights, destination,
                       dims.stride, dims.gaps, dims.before, dims.after),
                   &operation);
}

dnnl_status_t
gt_dnnl_describe_convolution_backward_weights (const GtDnnlRequest *request,
                                               const GtDnnlDesc *source, const GtDnnlDesc *weights,
                                               const GtDnnlDesc *bias,
                                               const GtDnnlDesc *destination,
                                               const GtWindow *window)
{
  dnnl_convolution_desc_t operation;
  Window dims = translate (window);

  return describe (request,
                   dnnl_dilated_convolution_backward_weights_desc_init (
                       &operation, dnnl_convolution_direct, source, weights, bias, destination,
                       dims.stride, dims.gaps, dims.before, dims.after),
                   &operation);
}

dnnl_status_t
gt_dnnl_describe_pooling_backward (const GtDnnlRequest *request, dnnl_alg_kind_t algorithm,
                                   const GtDnnlDesc *source, const GtDnnlDesc *destination,
                                   const GtWindow *window)
{
  dnnl_pooling_v2_desc_t operation;
  Window dims = translate (window);

  return describe (request,
                   dnnl_pooling_v2_backward_desc_init (&operation, algorithm, source, destination,
                                                       dims.stride, dims.kernel, dims.gaps,
                                                       dims.before, dims.after),
                   &operation);
}

dnnl_status_t
gt_dnnl_describe_batch_norm_backward (const GtDnnlRequest *request, const GtDnnlDesc *data,
                                      float epsilon, unsigned flags)
{
  dnnl_batch_normalization_desc_t operation;

  return describe (request,
                   dnnl_batch_normalization_backward_desc_init (&operation, dnnl_backward, data,
                                                                data, epsilon, flags),
                   &operation);
}

#endif
