#include "gtensor/dnnl/layout.h"

#include "gtensor/base/error.h"

#include <oneapi/dnnl/dnnl_debug.h>

gboolean
gt_dnnl_check (dnnl_status_t status, GError **error)
{
  if (status == dnnl_success)
    return TRUE;
  return gt_fail (error, status == dnnl_out_of_memory ? GT_ERROR_NO_MEMORY : GT_ERROR_NOT_SUPPORTED,
                  _ ("oneDNN refused the operation (%s)"), dnnl_status2str (status));
}

dnnl_data_type_t
gt_dnnl_data_type (GtDType dtype)
{
  static const dnnl_data_type_t types[GT_N_DTYPES] = {
    [GT_FLOAT32] = dnnl_f32, [GT_BFLOAT16] = dnnl_bf16, [GT_FLOAT16] = dnnl_f16,
    [GT_INT8] = dnnl_s8,     [GT_UINT8] = dnnl_u8,
  };

  return types[dtype];
}

static void
layout_dispose (GtObject *object)
{
  gt_dnnl_desc_free (((GtDnnlLayout *) object)->desc);
}

static const GtObjectClass layout_class = { .dispose = layout_dispose };

static GtDnnlLayout *
layout_take (GtDnnlDesc *desc)
{
  GtDnnlLayout *layout = gt_object_new (&layout_class, sizeof *layout);

  layout->desc = desc;
  layout->n_bytes = dnnl_memory_desc_get_size (desc);
  return layout;
}

GtDnnlLayout *
gt_dnnl_layout_new (GtDType dtype, GtInts sizes, dnnl_format_tag_t tag, GError **error)
{
  g_autoptr (GtDnnlDesc) desc = NULL;
  dnnl_dims_t dims = { 1 };

  for (gsize d = 0; d < sizes.length; d++)
    dims[d] = sizes.values[d];
  if (!gt_dnnl_check (gt_dnnl_desc_new (&desc, MAX ((int) sizes.length, 1), dims,
                                        gt_dnnl_data_type (dtype), tag),
                      error))
    return NULL;
  return layout_take (g_steal_pointer (&desc));
}

GtDnnlLayout *
gt_dnnl_layout_new_plain (GtDType dtype, GtInts sizes, GError **error)
{
  static const dnnl_format_tag_t by_rank[] = { dnnl_a,    dnnl_a,     dnnl_ab,    dnnl_abc,
                                               dnnl_abcd, dnnl_abcde, dnnl_abcdef };

  return gt_dnnl_layout_new (dtype, sizes, by_rank[sizes.length], error);
}

GtDnnlLayout *
gt_dnnl_layout_new_from_desc (const GtDnnlDesc *desc, GError **error)
{
  GtDnnlDesc *copy = NULL;

  return gt_dnnl_check (gt_dnnl_desc_copy (&copy, desc), error) ? layout_take (copy) : NULL;
}

gboolean
gt_dnnl_layout_equal (const GtDnnlLayout *a, const GtDnnlLayout *b)
{
  return a == b || (a != NULL && b != NULL && dnnl_memory_desc_equal (a->desc, b->desc));
}
