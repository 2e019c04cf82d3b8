/* A Concat along the channels, for which convolutions write their results in place. The first of
 * them allocates the whole, and gives it as a second output to the others and to this node. */
#pragma once

#include "gtensor/model/step.h"

/* Has the inputs of the Concat, and then the whole. The attribute "channels" lists what the pieces
 * are expected to have. */
extern const GtNodeOp gt_fused_join;

/* A layer's part of the whole. */
typedef struct
{
  /* The second is 0 for a layer that has none. */
  gint64 first_channel, total_channels;
} GtJoinPlace;

/* Sets @part to where the layer of @step puts a result of @sizes, unless they do not fit the whole.
 */
gboolean gt_join_take_place (GtStep *step, GtJoinPlace place, GtInts sizes, GtTensor **part,
                             GError **error);
