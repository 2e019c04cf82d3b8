/* An ONNX model that is ready to run. Any number of threads may use one at once. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/core/value/value.h"
#include "gtensor/model/defaults.h"

typedef struct GtGraph GtGraph;

/* An input or an output, as the file declares it. */
typedef struct
{
  char *name;
  /* GT_TAG_TENSOR, GT_TAG_LIST for a sequence of tensors, or GT_TAG_ANY if it has no type. */
  GtTag tag;
  /* Whether None may stand for it. */
  gboolean is_optional;
  /* The rest describes the tensor, or each one of a sequence. GT_DTYPE_NONE if not declared. */
  GtDType dtype;
  /* In a model that is only described: the name of a dtype that we lack, or NULL. */
  const char *lacking_dtype;
  /* -1 if not declared. */
  int rank;
  /* -1 for a size that is not fixed, which may then have a name. */
  gint64 sizes[GT_MAX_RANK];
  char *symbols[GT_MAX_RANK];
  /* May be NULL. */
  GtDefault *default_value;
} GtPort;

/* Only the plans and counters change after loading. No string is NULL, and all are UTF-8. */
typedef struct GtModel
{
  GtObject object;
  /* NULL, or the model that it has some outputs of, and whose ports and nodes it borrows. */
  struct GtModel *whole;
  /* Of GtPort. Before IR version 4, an input that has an initializer is not among them. */
  GArray *inputs;
  GArray *outputs;
  char *producer_name;
  char *producer_version;
  char *description;
  int opset;
  /* The file's metadata_props in order: a key, its value, the next key. */
  GStrv metadata;
  /* NULL in a model that is only described. */
  GtGraph *graph;
  /* A second graph in which inputs with a default are constants, so that they are folded and
   * packed. It serves the runs that override none. NULL unless the defaults are a sizeable part of
   * the weights. */
  GtGraph *default_graph;
  struct GtPlanCache *plans;
  _Atomic guint64 n_nodes_run;
  _Atomic guint64 n_nodes_skipped;
} GtModel;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtModel, gt_unref)

/* With no graph yet, for the importer to fill in. */
GtModel *gt_model_new_empty (void);

/* @progress may be NULL, here and below. Errors do not name the model's own file. */
GtModel *gt_model_new_from_file (GFile *file, const GtProgress *progress, GError **error);

/* The model keeps nothing of @bytes, which cannot refer to external data. */
GtModel *gt_model_new_from_bytes (GBytes *bytes, const GtProgress *progress, GError **error);

/* Reads only what the file declares, so it takes any operators and dtypes, and cannot run. */
GtModel *gt_model_describe_file (GFile *file, GError **error);

/* Fails for such a model. */
gboolean gt_model_check_runs (const GtModel *model, GError **error);

/* A model that gives these outputs in this order, and runs only the nodes that they need. */
GtModel *gt_model_select_outputs (GtModel *whole, const char *const *names, gsize n_names,
                                  GError **error);

static inline const GtPort *
gt_port_at (const GArray *ports, guint index)
{
  return &g_array_index (ports, GtPort, index);
}

/* As in "float32 [batch, 3, 224, ?]" or "optional sequence of int64". */
char *gt_port_describe (const GtPort *port);

/* The index of a port, or -1 and an error that lists the others. */
int gt_model_find_input (const GtModel *model, const char *name, GError **error);
int gt_model_find_output (const GtModel *model, const char *name, GError **error);

/* A node that ran, perhaps several times. Its time leaves out that of the nodes in its subgraphs.
 */
typedef struct
{
  /* These two live as long as the model. */
  const char *name;
  const char *op;
  gint64 nanoseconds;
  /* Of its first output. The rank is -1 unless that is a tensor. */
  GtShape shape;
} GtProfileEntry;

/* Borrows one value for each input, with None for one that is not given, and sets one for each
 * output, which on failure are None. Output tensors are contiguous and share memory with nothing,
 * but for the caches of cache.h.
 * A GtProfileEntry for each node that runs is appended to @profile, unless that is NULL. */
gboolean gt_model_run (GtModel *model, const GtValue *inputs, GtValue *outputs,
                       const GtProgress *progress, GArray *profile, GError **error);

typedef struct
{
  /* Of the top graph: its number of nodes, and over all runs how many ran and how many a plan let
   * the executor skip. */
  guint n_nodes;
  guint64 n_nodes_run;
  guint64 n_nodes_skipped;
  guint n_plans;
  gsize plan_bytes;
} GtModelCounters;

GtModelCounters gt_model_get_counters (GtModel *model);
