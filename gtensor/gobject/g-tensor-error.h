#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-version.h"

G_BEGIN_DECLS

/**
 * G_TENSOR_ERROR:
 *
 * The domain of #GTensorError. A file that cannot be opened gives a #G_IO_ERROR instead.
 */
#define G_TENSOR_ERROR (g_tensor_error_quark ())

/**
 * GTensorError:
 * @G_TENSOR_ERROR_ARGUMENT: an argument is missing or has a value that makes no sense
 * @G_TENSOR_ERROR_SHAPE: sizes or strides do not fit
 * @G_TENSOR_ERROR_DTYPE: the dtype does not suit the operation
 * @G_TENSOR_ERROR_INDEX: an index or a dimension is out of range
 * @G_TENSOR_ERROR_LAYOUT: this kind of tensor cannot do that
 * @G_TENSOR_ERROR_UNDEFINED: the tensor is undefined or was released
 * @G_TENSOR_ERROR_NOT_WRITABLE: the memory cannot be written or cannot grow
 * @G_TENSOR_ERROR_NO_MEMORY: an allocation failed
 * @G_TENSOR_ERROR_NOT_FOUND: nothing has that name or key
 * @G_TENSOR_ERROR_INVALID_FILE: the file is damaged, of another format, or past a limit
 * @G_TENSOR_ERROR_TYPE: a value is not of the type that is needed
 * @G_TENSOR_ERROR_STATE: the object is not in a state that allows this
 * @G_TENSOR_ERROR_NOT_SUPPORTED: the request is valid, but this library cannot meet it
 *
 * What went wrong. A call that fails changes nothing.
 */
typedef enum
{
  G_TENSOR_ERROR_ARGUMENT,
  G_TENSOR_ERROR_SHAPE,
  G_TENSOR_ERROR_DTYPE,
  G_TENSOR_ERROR_INDEX,
  G_TENSOR_ERROR_LAYOUT,
  G_TENSOR_ERROR_UNDEFINED,
  G_TENSOR_ERROR_NOT_WRITABLE,
  G_TENSOR_ERROR_NO_MEMORY,
  G_TENSOR_ERROR_NOT_FOUND,
  G_TENSOR_ERROR_INVALID_FILE,
  G_TENSOR_ERROR_TYPE,
  G_TENSOR_ERROR_STATE,
  G_TENSOR_ERROR_NOT_SUPPORTED,
} GTensorError;

G_TENSOR_AVAILABLE_IN_ALL
GQuark g_tensor_error_quark (void);

G_END_DECLS
