/* What the tables of ONNX Runtime's own operators share. Most of their rows expand into standard
 * nodes, which the passes then fuse as they would any others. */
#pragma once

#include "gtensor/model/emit.h"
#include "gtensor/model/onnx/apply.h"

#define MICROSOFT .domain = "com.microsoft"

/* For an expand function, whose parameter is called emitter. */
#define IN(index) gt_emitter_input (emitter, index)
#define OP(...) GT_EMIT (emitter, __VA_ARGS__)
#define GIVE(...) gt_emitter_give (emitter, GT_EDGES (__VA_ARGS__))

/* @x + @term, where that may be NULL. */
static inline GtEdge *
gt_emit_sum (GtEmitter *emitter, GtEdge *x, GtEdge *term)
{
  return term != NULL ? OP ("Add", x, term) : x;
}

/* The product of 8-bit operands, in the dtype of their scales. The zero points may be NULL. */
GtEdge *gt_emit_integer_product (GtEmitter *emitter, GtEdge *const *operands, GtEdge *const *scales,
                                 GtEdge *const *zero_points);

/* Each refuses at load what we lack: the @indices of inputs or outputs, as bits, or an attribute
 * other than @usual. */
gboolean gt_node_refuse_inputs (const GtNode *node, guint32 indices, GError **error);
gboolean gt_node_refuse_outputs (const GtNode *node, guint32 indices, GError **error);
gboolean gt_node_refuse_int (const GtNode *node, const char *name, gint64 usual, GError **error);
