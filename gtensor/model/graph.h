/* A model's computation: nodes in an order that can run, joined by edges that carry values.
 *
 * Every graph is closed. What a subgraph reads from the graphs around it is either a constant of
 * its own or a capture: an input that follows its declared ones, and that its node passes in. */
#pragma once

#include "gtensor/core/value/value.h"

typedef struct GtGraph GtGraph;
typedef struct GtNode GtNode;
typedef struct GtNodeOp GtNodeOp;

typedef struct GtEdge
{
  char *name;
  /* Its index in the graph's edges, and in the values of a run. */
  guint index;
  /* NULL for a constant or an input of the graph. */
  GtNode *producer;
  /* None unless the edge is a constant. Nothing ever writes to its data. */
  GtValue constant;
  /* Why the file's constant cannot be read, which matters only if something uses it. */
  GError *refusal;
  /* What the file declares, if anything. A run may prove it wrong. */
  GtDType declared_dtype;
  /* A constant of int4 or uint4, which is held as int8 or uint8. */
  gboolean is_4_bit;
  /* These four belong to the passes. Being an output of the graph counts as a use. */
  guint n_uses;
  /* One of the nodes that read it when the running pass began, or NULL. */
  const GtNode *reader;
  struct GtEdge *replacement;
  /* For a capture, what its node passes in. */
  const struct GtEdge *outer;
} GtEdge;

/* The values are those of ONNX's AttributeProto.AttributeType. */
typedef enum
{
  GT_ATTRIBUTE_FLOAT = 1,
  GT_ATTRIBUTE_INT,
  GT_ATTRIBUTE_STRING,
  GT_ATTRIBUTE_TENSOR,
  GT_ATTRIBUTE_GRAPH,
  GT_ATTRIBUTE_FLOATS,
  GT_ATTRIBUTE_INTS,
  GT_ATTRIBUTE_STRINGS,
  /* The type of a value. Only its presence is kept. */
  GT_ATTRIBUTE_TYPE = 13,
} GtAttributeType;

/* An attribute owns its name and its value. */
typedef struct
{
  char *name;
  GtAttributeType type;
  /* The number of integers, floats or strings in a list. */
  gsize length;
  union
  {
    gint64 integer;
    gint64 *ints;
    float real;
    float *floats;
    char *string;
    GStrv strings;
    GtTensor *tensor;
    GtGraph *graph;
  };
} GtAttribute;

struct GtNode
{
  const GtNodeOp *op;
  char *name;
  /* For messages: the file's operator, in a node that stands for a part of it. May be NULL. */
  const char *origin;
  /* The opset of the operator's domain, whose semantics apply. */
  int opset;
  /* NULL stands for an optional input or output that is left out. The last n_captures inputs are
   * the captures, which all subgraphs of the node share. */
  GtEdge **inputs;
  int n_inputs;
  int n_captures;
  GtEdge **outputs;
  int n_outputs;
  GArray *attributes; /* of GtAttribute, or NULL */
  /* What the operator or a pass prepared. Runs on several threads share it. May be NULL. */
  GtObject *state;
  /* Its index in the graph's nodes, once the running pass has seen it. */
  guint position;
};

struct GtGraph
{
  GPtrArray *nodes;
  /* Owns every edge. */
  GPtrArray *edges;
  /* The declared inputs, then the captures. */
  GPtrArray *inputs;
  GPtrArray *outputs;
  /* A GtSchedule, or NULL before gt_graph_schedule(). */
  GtObject *schedule;
};

GtGraph *gt_graph_new (void);
void gt_graph_free (GtGraph *graph);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtGraph, gt_graph_free)

GtEdge *gt_graph_add_edge (GtGraph *graph, const char *name);

/* Takes @value. */
GtEdge *gt_graph_add_constant (GtGraph *graph, const char *name, GtValue value);

/* Appends a node whose inputs and outputs are all NULL. */
GtNode *gt_graph_add_node (GtGraph *graph, const GtNodeOp *op, const char *name, int opset,
                           int n_inputs, int n_outputs);

static inline void
gt_node_set_output (GtNode *node, int index, GtEdge *edge)
{
  node->outputs[index] = edge;
  edge->producer = node;
}

/* Takes what @attribute points to, and copies @name. */
void gt_node_add_attribute (GtNode *node, const char *name, GtAttribute attribute);

void gt_node_add_int (GtNode *node, const char *name, gint64 value);
void gt_node_add_float (GtNode *node, const char *name, double value);

/* Each sets an attribute of the node that makes @edge, and returns @edge, which may be NULL. */
GtEdge *gt_with_int (GtEdge *edge, const char *name, gint64 value);
GtEdge *gt_with_ints (GtEdge *edge, const char *name, GtInts values);
GtEdge *gt_with_float (GtEdge *edge, const char *name, double value);
GtEdge *gt_with_string (GtEdge *edge, const char *name, const char *value);

/* Gives @copy the attributes and the state of @node, which has no subgraph. */
void gt_node_copy_settings (GtNode *copy, const GtNode *node);

/* NULL unless the node has an attribute of that name and type. */
const GtAttribute *gt_node_find_attribute (const GtNode *node, const char *name,
                                           GtAttributeType type);

/* Each gives @fallback, an empty list or NULL for an attribute that is not there. */
gint64 gt_node_get_int (const GtNode *node, const char *name, gint64 fallback);
float gt_node_get_float (const GtNode *node, const char *name, float fallback);
const char *gt_node_get_string (const GtNode *node, const char *name, const char *fallback);
GtInts gt_node_get_ints (const GtNode *node, const char *name);
GtGraph *gt_node_get_graph (const GtNode *node, const char *name);

/* Iterates over the node's subgraphs. @position starts at 0. Returns NULL at the end. */
GtGraph *gt_node_next_graph (const GtNode *node, guint *position);

/* NULL if the input is left out. */
static inline GtEdge *
gt_node_input (const GtNode *node, int index)
{
  return index < node->n_inputs - node->n_captures ? node->inputs[index] : NULL;
}

static inline gboolean
gt_edge_is_constant (const GtEdge *edge)
{
  return edge->constant.tag != GT_TAG_NONE;
}

/* NULL unless @edge, which may be NULL, is a constant tensor. */
static inline GtTensor *
gt_edge_tensor (const GtEdge *edge)
{
  return edge != NULL ? gt_value_peek_tensor (&edge->constant) : NULL;
}

static inline gboolean
gt_edge_is_input (const GtEdge *edge)
{
  return edge->producer == NULL && !gt_edge_is_constant (edge);
}
