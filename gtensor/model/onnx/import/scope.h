/* What the names in a graph or a function's body stand for. */
#pragma once

#include "gtensor/model/onnx/import/import.h"

/* What the subgraphs of one node read from the node's own graph. */
typedef struct
{
  GPtrArray *edges;
  GHashTable *seen;
} GtCaptures;

/* A graph that is being built. */
typedef struct GtFrame
{
  GtGraph *graph;
  /* These three are NULL in the top graph. */
  struct GtFrame *outer;
  GtCaptures *captures;
  /* This graph's edges, by the edges of the outer graph that they stand for. */
  GHashTable *stand_ins;
} GtFrame;

typedef struct GtScope GtScope;

/* An attribute, and the scope that the names in it belong to if it is a graph. */
typedef struct
{
  GtProto__Attribute *proto;
  const GtScope *scope;
} GtBinding;

struct GtScope
{
  GtImport *import;
  /* A function's body goes into its caller's frame. */
  GtFrame *frame;
  /* Edges of the frame by name; NULL for an input that a call leaves out. */
  GHashTable *edges;
  /* Where other names are looked for. NULL in the top graph and in a function's body. */
  const GtScope *outer;
  /* Inside a function, the GtBinding for each of its attributes by name. Otherwise NULL. */
  GHashTable *bindings;
  const GtOpsets *opsets;
  int depth;
};

/* Counts towards GT_MAX_MODEL_PARTS, and fails once the load is cancelled. */
gboolean gt_scope_count_parts (const GtScope *scope, gsize n_parts, GError **error);

/* Counts the size of @message towards GT_MAX_MODEL_INLINED_BYTES. */
gboolean gt_scope_count_copy (const GtScope *scope, gconstpointer message, GError **error);

/* A new edge, which takes @constant unless that is NULL. @name must outlive the scope. */
GtEdge *gt_scope_define (const GtScope *scope, const char *name, GtTensor *constant,
                         GError **error);

/* The edge in the scope's own graph, captured if need be. An empty name gives NULL. */
gboolean gt_scope_find (const GtScope *scope, const char *name, GtEdge **edge, GError **error);

/* Follows a reference to a function's attribute. One that the call leaves out gives no proto. */
gboolean gt_scope_bind (const GtScope *scope, GtProto__Attribute *attribute, GtBinding *binding,
                        GError **error);

/* Gives @frame's graph an input for each of its node's captures. */
void gt_frame_add_captures (GtFrame *frame);
