#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor.h"

G_BEGIN_DECLS

/**
 * GTensorDTypeKind:
 * @G_TENSOR_DTYPE_KIND_NONE: not a dtype
 * @G_TENSOR_DTYPE_KIND_BOOL: bool
 * @G_TENSOR_DTYPE_KIND_SIGNED_INTEGER: int8 to int64
 * @G_TENSOR_DTYPE_KIND_UNSIGNED_INTEGER: uint8 to uint64
 * @G_TENSOR_DTYPE_KIND_REAL_FLOATING: float16, bfloat16, float32 and float64
 * @G_TENSOR_DTYPE_KIND_COMPLEX_FLOATING: complex64 and complex128
 *
 * The kinds of dtype, as the Python array API standard's `isdtype` names them.
 */
typedef enum
{
  G_TENSOR_DTYPE_KIND_NONE,
  G_TENSOR_DTYPE_KIND_BOOL,
  G_TENSOR_DTYPE_KIND_SIGNED_INTEGER,
  G_TENSOR_DTYPE_KIND_UNSIGNED_INTEGER,
  G_TENSOR_DTYPE_KIND_REAL_FLOATING,
  G_TENSOR_DTYPE_KIND_COMPLEX_FLOATING,
} GTensorDTypeKind;

G_TENSOR_AVAILABLE_IN_ALL
const char *gtensor_dtype_get_name (GTensorDType dtype);
G_TENSOR_AVAILABLE_IN_ALL
int gtensor_dtype_get_size (GTensorDType dtype);
G_TENSOR_AVAILABLE_IN_ALL
GTensorDTypeKind gtensor_dtype_get_kind (GTensorDType dtype);
G_TENSOR_AVAILABLE_IN_ALL
gboolean gtensor_finfo (GTensorDType dtype, GTensorDType *real_dtype, double *eps, double *max,
                        double *smallest_normal, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean gtensor_iinfo (GTensorDType dtype, gint64 *min, guint64 *max, GError **error);

G_TENSOR_AVAILABLE_IN_ALL
GTensorDType gtensor_promote_types (GTensorDType a, GTensorDType b, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorDType gtensor_result_type (GTensor **tensors, gsize n_tensors, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean gtensor_can_cast (GTensorDType source, GTensorDType target);
G_TENSOR_AVAILABLE_IN_ALL
gint64 *gtensor_broadcast_shapes (const gint64 *a, gsize n_a, const gint64 *b, gsize n_b,
                                  gsize *rank, GError **error);

G_END_DECLS
