/* GTensor: tensors for every GObject language. This is the one header to include. */
#pragma once

#include "gtensor/gobject/g-dnnl-tensor.h"
#include "gtensor/gobject/g-opaque-tensor.h"
#include "gtensor/gobject/g-sparse-coo-tensor.h"
#include "gtensor/gobject/g-sparse-csr-tensor.h"
#include "gtensor/gobject/g-storage.h"
#include "gtensor/gobject/g-tensor-archive.h"
#include "gtensor/gobject/g-tensor-data.h"
#include "gtensor/gobject/g-tensor-enum-types.h"
#include "gtensor/gobject/g-tensor-error.h"
#include "gtensor/gobject/g-tensor-generator.h"
#include "gtensor/gobject/g-tensor-image.h"
#include "gtensor/gobject/g-tensor-opaque-buffer.h"
#include "gtensor/gobject/g-tensor-operators.h"
#include "gtensor/gobject/g-tensor-print.h"
#include "gtensor/gobject/g-tensor-runtime.h"
#include "gtensor/gobject/g-tensor.h"
