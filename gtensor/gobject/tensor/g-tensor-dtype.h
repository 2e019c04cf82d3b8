#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-version.h"

G_BEGIN_DECLS

/**
 * SECTION:g-tensor-dtype
 * @title: Dtypes
 * @short_description: The types of elements
 *
 * Operands of different dtypes are promoted to the smallest that holds both, as in the Python array
 * API standard. An integer with a float gives that float, as in PyTorch. No dtype holds both uint64
 * and a signed integer. The 16-bit floats are computed in float32 and rounded once.
 */

/**
 * GTensorDType:
 * @G_TENSOR_DTYPE_DEFAULT: as an argument, the operation's own choice; as a result, no dtype
 * @G_TENSOR_DTYPE_BOOL: one byte, 0 or 1
 * @G_TENSOR_DTYPE_INT8: a signed integer of 8 bits
 * @G_TENSOR_DTYPE_INT16: a signed integer of 16 bits
 * @G_TENSOR_DTYPE_INT32: a signed integer of 32 bits
 * @G_TENSOR_DTYPE_INT64: a signed integer of 64 bits
 * @G_TENSOR_DTYPE_UINT8: an unsigned integer of 8 bits
 * @G_TENSOR_DTYPE_UINT16: an unsigned integer of 16 bits
 * @G_TENSOR_DTYPE_UINT32: an unsigned integer of 32 bits
 * @G_TENSOR_DTYPE_UINT64: an unsigned integer of 64 bits
 * @G_TENSOR_DTYPE_FLOAT16: IEEE 754 half precision
 * @G_TENSOR_DTYPE_BFLOAT16: the upper half of a float32
 * @G_TENSOR_DTYPE_FLOAT32: IEEE 754 single precision
 * @G_TENSOR_DTYPE_FLOAT64: IEEE 754 double precision
 * @G_TENSOR_DTYPE_COMPLEX64: two float32, the real part first
 * @G_TENSOR_DTYPE_COMPLEX128: two float64, the real part first
 *
 * The type of a tensor's elements.
 */
typedef enum
{
  G_TENSOR_DTYPE_DEFAULT,
  G_TENSOR_DTYPE_BOOL,
  G_TENSOR_DTYPE_INT8,
  G_TENSOR_DTYPE_INT16,
  G_TENSOR_DTYPE_INT32,
  G_TENSOR_DTYPE_INT64,
  G_TENSOR_DTYPE_UINT8,
  G_TENSOR_DTYPE_UINT16,
  G_TENSOR_DTYPE_UINT32,
  G_TENSOR_DTYPE_UINT64,
  G_TENSOR_DTYPE_FLOAT16,
  G_TENSOR_DTYPE_BFLOAT16,
  G_TENSOR_DTYPE_FLOAT32,
  G_TENSOR_DTYPE_FLOAT64,
  G_TENSOR_DTYPE_COMPLEX64,
  G_TENSOR_DTYPE_COMPLEX128,
} GTensorDType;

G_END_DECLS
