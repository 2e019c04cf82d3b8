/* The layers of which architectures are made. @name is the layer's own in PyTorch, so its weights
 * are NAME.weight, NAME.bias and so on. Activations are float32, whatever the weights are. */
#pragma once

#include "gtensor/networks/builder.h"

/* A @width of -1 takes the weights' own. */
GtFeatures gt_net_linear (GtNet *net, const char *name, GtFeatures x, gint64 width,
                          gboolean has_bias);

typedef struct
{
  gint64 width, kernel, stride, padding;
  /* 0 is one group. */
  gint64 groups;
  gboolean has_bias;
} GtConvOptions;

GtFeatures gt_net_conv (GtNet *net, const char *name, GtFeatures x, GtConvOptions options);

/* The rows of a table of @n_rows by @width for @ids. */
GtFeatures gt_net_embedding (GtNet *net, const char *name, GtEdge *ids, gint64 n_rows,
                             gint64 width);

GtFeatures gt_net_layer_norm (GtNet *net, const char *name, GtFeatures x, double epsilon);
GtFeatures gt_net_batch_norm (GtNet *net, const char *name, GtFeatures x);

/* The function that the configuration names at @key. */
GtFeatures gt_net_activation (GtNet *net, const char *key, const char *fallback, GtFeatures x);

/* An operator of one input and no attributes, such as "Relu". */
GtFeatures gt_net_apply (GtNet *net, const char *op, GtFeatures x);

GtFeatures gt_net_add (GtNet *net, GtFeatures a, GtFeatures b);

/* These take (batch, tokens, features). @mask is NULL, or bools that broadcast to the scores. */
GtFeatures gt_net_attention (GtNet *net, GtFeatures queries, GtFeatures keys, GtFeatures values,
                             GtEdge *mask, gint64 n_heads);
GtFeatures gt_net_first_token (GtNet *net, GtFeatures x);

/* Elements @start to @end of dimension @dim. */
GtEdge *gt_net_slice (GtNet *net, GtEdge *x, gint64 dim, gint64 start, gint64 end);

/* Ends a classifier: a linear layer on (batch, features, 1…) or (batch, 1, features). */
void gt_net_output_logits (GtNet *net, const char *name, GtFeatures x);
