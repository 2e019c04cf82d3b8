#pragma once

#include "gtensor/core/generator.h"
#include "gtensor/gobject/tensor/g-tensor-generator.h"

/* Takes @core. */
GTensorGenerator *gt_generator_wrap (GtGenerator *core);

/* Borrowed from the wrapper. */
GtGenerator *gt_generator_peek (GTensorGenerator *self);
