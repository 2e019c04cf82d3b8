/* What an architecture is written with. Each call adds an operator to a graph.
 *
 * After a failure the calls do nothing, so an architecture checks for none, save to end a loop. */
#pragma once

#include "gtensor/io/archives/archive.h"
#include "gtensor/model/step.h"
#include "gtensor/networks/networks.h"

typedef struct
{
  GtConfig *config;
  GtNetworkRole role;
  GtModel *model;
  GtArchive *weights;
  /* The names of the weights that were read. */
  GHashTable *used;
  /* The start of every weight's name, as in "bert.encoder.layer.3.". */
  GString *scope;
  const GtProgress *progress;
  GError *error;
} GtNet;

/* A tensor of the running network, and how many features or channels it has. */
typedef struct
{
  GtEdge *edge;
  gint64 width;
} GtFeatures;

#define GT_NO_FEATURES ((GtFeatures){ NULL })

static inline gboolean
gt_net_is_ok (const GtNet *net)
{
  return net->error == NULL && net->config->error == NULL;
}

/* A size from the configuration, which must not be 0. */
gint64 gt_net_size (GtNet *net, const char *key, gint64 fallback);

/* Lengthens the scope until the variable that holds the result goes. */
typedef struct
{
  GtNet *net;
  gsize outer_length;
} GtScope;

GtScope gt_net_enter (GtNet *net, const char *format, ...) G_GNUC_PRINTF (2, 3);
void gt_scope_leave (GtScope *scope);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtScope, gt_scope_leave)

/* Whether the name of any weight in the scope starts with @start. */
gboolean gt_net_has (GtNet *net, const char *start);

/* Fails if such a weight was not read, as happens when the configuration has too few layers. */
void gt_net_expect_used (GtNet *net, const char *start);

/* Fails if the classifier's last layer, @name, is absent, as in a model for embeddings. */
void gt_net_expect_head (GtNet *net, const char *name);

/* The weight @name@suffix, which must have @sizes, where -1 is any size. It keeps 16 bits if it
 * @is_large, and is otherwise float32. NULL after a failure. */
GtTensor *gt_net_read (GtNet *net, const char *name, const char *suffix, GtInts sizes,
                       gboolean is_large);

/* Takes @tensor, which may be NULL after a failure. */
GtEdge *gt_net_constant (GtNet *net, GtTensor *tensor);
GtEdge *gt_net_ints (GtNet *net, GtInts values);

/* -1 is a size that each run chooses. */
GtEdge *gt_net_input (GtNet *net, const char *name, GtDType dtype, GtInts sizes);
void gt_net_output (GtNet *net, const char *name, GtFeatures x, int rank);

/* Adds a node of one output, which it returns. Its attributes can be set through that. */
GtEdge *gt_net_node (GtNet *net, const GtNodeOp *op, GtEdge *const *inputs, int n_inputs);

/* The same for one of ONNX's standard operators. */
#define gt_net_op(net, name, ...)                                                                  \
  gt_net_node (net, gt_onnx_find_op ("", name), (GtEdge *[]){ __VA_ARGS__ },                       \
               sizeof ((GtEdge *[]){ __VA_ARGS__ }) / sizeof (GtEdge *))
