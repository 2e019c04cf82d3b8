/* Tensors to and from other libraries through DLPack, with no copy. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/io/dlpack-abi.h"

/* The export keeps the bytes of the strided @tensor alive and in place until it is deleted. */
GtDLManaged *gt_dlpack_export (GtTensor *tensor, GError **error);

/* Takes @managed only if it succeeds. */
GtTensor *gt_dlpack_import (GtDLManaged *managed, GError **error);
