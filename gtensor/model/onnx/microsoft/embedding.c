/* BERT's embeddings: those of the words, their positions and their segments, added and normalised.
 */
#include "gtensor/model/onnx/microsoft/microsoft.h"

enum
{
  IDS,
  SEGMENT_IDS,
  WORDS,
  POSITIONS,
  SEGMENTS,
  SCALE,
  SHIFT,
  MASK,
  /* The quantized operator has in its place a scale for each of the five tables, and then a zero
   * point for each. */
  POSITION_IDS,
};

#define N_TABLES (MASK - WORDS)

static gboolean
is_quantized (const GtNode *node)
{
  return node->op->data != NULL;
}

/* The rows at @ids of input @table, or with no ids, all of it. */
static GtEdge *
emit_rows (GtEmitter *emitter, int table, GtEdge *ids)
{
  GtEdge *rows = ids != NULL ? OP ("Gather", IN (table), ids) : IN (table);
  int scale = POSITION_IDS + table - WORDS;

  return is_quantized (emitter->node)
             ? OP ("DequantizeLinear", rows, IN (scale), IN (scale + N_TABLES))
             : rows;
}

static GtEdge *
emit_position_ids (GtEmitter *emitter)
{
  if (!is_quantized (emitter->node) && IN (POSITION_IDS) != NULL)
    return IN (POSITION_IDS);

  GtEdge *one = gt_emit_number (emitter, GT_INT64, 1);
  GtEdge *length = OP ("Gather", OP ("Shape", IN (IDS)), one);
  return OP ("Range", gt_emit_number (emitter, GT_INT64, 0), length, one);
}

/* How many of each row's mask are 1. */
static GtEdge *
emit_lengths (GtEmitter *emitter)
{
  GtEdge *one = gt_emit_number (emitter, GT_INT32, 1);
  GtEdge *is_set =
      IN (MASK) != NULL ? OP ("Equal", IN (MASK), one) : OP ("Less", IN (IDS), IN (IDS));
  GtEdge *counts = OP ("ReduceSum", gt_with_int (OP ("Cast", is_set), "to", GT_ONNX_INT32));

  return gt_with_int (gt_with_ints (counts, "axes", GT_INTS (1)), "keepdims", 0);
}

static void
expand (GtEmitter *emitter)
{
  GtEdge *words = emit_rows (emitter, WORDS, IN (IDS));
  GtEdge *sum = OP ("Add", words, emit_rows (emitter, POSITIONS, emit_position_ids (emitter)));

  if (IN (SEGMENT_IDS) != NULL)
    sum = OP ("Add", sum, emit_rows (emitter, SEGMENTS, IN (SEGMENT_IDS)));

  GtEdge *y = OP ("LayerNormalization", sum, emit_rows (emitter, SCALE, NULL),
                  emit_rows (emitter, SHIFT, NULL));
  GIVE (gt_with_float (y, "epsilon", gt_node_get_float (emitter->node, "epsilon", 1e-12F)),
        emit_lengths (emitter), sum);
}

static gboolean
prepare (GtNode *node, GError **error)
{
  int missing = gt_node_input (node, SEGMENTS) == NULL ? SEGMENTS : POSITION_IDS + SEGMENTS - WORDS;

  if (gt_node_input (node, SEGMENT_IDS) != NULL && gt_node_input (node, missing) == NULL
      && (missing == SEGMENTS || is_quantized (node)))
    return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("input %d is missing"), missing);
  return TRUE;
}

#define REQUIRED_TABLES (1 << WORDS | 1 << POSITIONS | 1 << SCALE | 1 << SHIFT)

const GtNodeOp gt_microsoft_embedding[] = {
  { "EmbedLayerNormalization", MICROSOFT, .n_inputs = 1, .n_optional_inputs = POSITION_IDS,
    .also_required = REQUIRED_TABLES, .n_extra_outputs = 2, .expand = expand, .prepare = prepare,
    GT_ATTRIBUTES (GT_OPTIONAL ("epsilon", FLOAT), GT_OPTIONAL ("mask_index_type", INT)) },
  { "QEmbedLayerNormalization", MICROSOFT, .n_inputs = 1, .n_optional_inputs = MASK + 2 * N_TABLES,
    .also_required = REQUIRED_TABLES | REQUIRED_TABLES << (POSITION_IDS - WORDS),
    .n_extra_outputs = 1, .expand = expand, .data = "quantized", .prepare = prepare,
    GT_ATTRIBUTES (GT_OPTIONAL ("epsilon", FLOAT)) },
  { NULL },
};
