/* Between the public classes of a model and its core. */
#pragma once

#include "gtensor/cpu/product/precision.h"
#include "gtensor/gobject/model/g-tensor-model.h"
#include "gtensor/gobject/model/g-tensor-node-timing.h"
#include "gtensor/gobject/model/g-tensor-port.h"
#include "gtensor/model/model.h"

/* Borrowed from the wrapper. NULL if that was constructed bare. */
GtModel *gt_model_peek (GTensorModel *self);

/* The same, with an error. */
GtModel *gt_model_require (GTensorModel *self, GError **error);

GtPrecision gt_model_get_precision (GTensorModel *self);

/* @ports are the inputs or the outputs of @model, which the results keep alive. */
GPtrArray *gt_port_wrap_all (GtModel *model, const GArray *ports);

GPtrArray *gt_node_timing_wrap_all (const GArray *profile);
