/* From an ONNX file's messages to a graph. */
#pragma once

#include "gtensor/base/text-hash.h"
#include "gtensor/model/model.h"
#include "gtensor/model/onnx/import/reader.h"
#include "gtensor/model/step.h"

/* An older opset loads too, where its operators mean what they do in this one. */
#define GT_OLDEST_OPSET 7
#define GT_NEWEST_OPSET 29

/* Subgraphs and calls of functions inside one another. */
#define GT_MAX_MODEL_DEPTH 32
/* Nodes, their inputs, outputs and attributes, and constants, once functions are inlined. */
#define GT_MAX_MODEL_PARTS 1000000
/* What inlining may copy, beyond the size of the file. */
#define GT_MAX_MODEL_INLINED_BYTES ((gsize) 64 << 20)
/* All sparse constants, once they are dense. */
#define GT_MAX_MODEL_SPARSE_BYTES ((gsize) 1 << 30)

/* A load may allocate GT_MAX_LOAD_GROWTH bytes for each byte of the model's files, plus
 * GT_SPARE_LOAD_BYTES. Constant folding may read and write as many again. */
#define GT_MAX_LOAD_GROWTH 32
#define GT_SPARE_LOAD_BYTES ((gsize) 256 << 20)

typedef struct
{
  GtReader *reader;
  const GtProgress *progress;
  /* NULL for a model that came from bytes. */
  GFile *file;
  GHashTable *external_files; /* GtSource by location */
  GHashTable *open_files;     /* GtSource by URI, since many locations can name one file */
  GHashTable *functions;      /* by domain, name and overload */
  /* GtTensor by input of the top graph. If NULL, an input that has an initializer is a constant. */
  GHashTable *defaults;
  gsize n_parts;
  gsize inlining_allowance;
  gsize sparse_bytes;
} GtImport;

/* Fills in all of @model but its plans, with graphs that are not compiled yet. It reads
 * @file, or @bytes if that is NULL, and keeps nothing of either. */
gboolean gt_import_model (GtModel *model, GBytes *bytes, GFile *file, const GtProgress *progress,
                          GError **error);

/* The same with no graphs. */
gboolean gt_import_description (GtModel *model, GFile *file, GError **error);

/* tensors.c */

GtTensor *gt_import_tensor (GtImport *import, const GtProto__Tensor *proto, GError **error);

/* The same, but it also reads int4 and uint4. The caller marks their edges. */
GtTensor *gt_import_weight (GtImport *import, const GtProto__Tensor *proto, GError **error);

static inline gboolean
gt_is_4_bit_tensor (const GtProto__Tensor *proto)
{
  return proto != NULL && gt_onnx_4_bit_dtype (proto->data_type) != GT_DTYPE_NONE;
}

GtTensor *gt_import_sparse_tensor (GtImport *import, const GtProto__SparseTensor *proto,
                                   GError **error);

/* external.c */

/* The @n_bytes that @proto keeps in another file. */
GtStorage *gt_import_external_data (GtImport *import, const GtProto__Tensor *proto, gsize n_bytes,
                                    GError **error);

/* About how much the initializers of @graph keep in other files. */
double gt_estimate_external_bytes (const GtProto__Graph *graph);

/* Opens one of the model's files, which adds to the quota of the load. */
GtSource *gt_import_open (GFile *file, const GtProgress *progress, GError **error);

/* opsets.c */

/* The opset of each domain that the model, or one of its functions, imports. */
typedef struct GtOpsets
{
  GHashTable *versions; /* gint64 by canonical domain */
  /* A function has its caller's opset of a domain that it does not import. May be NULL. */
  const struct GtOpsets *caller;
} GtOpsets;

/* It borrows @imports and @caller. */
GtOpsets gt_opsets_new (GtProto__Opset *const *imports, gsize n_imports, const GtOpsets *caller);
void gt_opsets_clear (GtOpsets *opsets);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtOpsets, gt_opsets_clear)

/* 0 for a domain that is not imported. */
gint64 gt_opsets_get (const GtOpsets *opsets, const char *domain);

/* survey.c */

static inline gboolean
gt_is_standard_domain (const char *domain)
{
  return gt_onnx_canonical_domain (domain)[0] == '\0';
}

/* A Constant node becomes a constant edge, so it has no GtNodeOp. */
static inline gboolean
gt_is_constant_op (const GtProto__Node *node)
{
  return gt_is_standard_domain (node->domain) && g_str_equal (node->op, "Constant");
}

/* Indexes the model's functions, and fails with the names of all the unsupported operators. */
gboolean gt_import_survey (GtImport *import, const GtProto__Model *model, const GtOpsets *opsets,
                           GError **error);

/* The function that @node calls, or NULL. */
const GtProto__Function *gt_import_find_function (const GtImport *import, const GtProto__Node *node,
                                                  const GtOpsets *opsets);

gboolean gt_import_check_depth (int depth, GError **error);

/* attributes.c */

/* Adds @proto to @node as @name if the operator has such an attribute. A graph is left NULL. */
gboolean gt_import_attribute (GtImport *import, GtNode *node, const char *name,
                              const GtProto__Attribute *proto, GError **error);

gboolean gt_node_check_required_attributes (const GtNode *node, GError **error);

/* The value that the attribute of a Constant node gives. */
GtTensor *gt_import_constant (GtImport *import, const char *name, const GtProto__Attribute *proto,
                              GError **error);

/* types.c */

/* Sets all but the name, and what it can of those even if it fails. The symbols are borrowed from
 * @type, which may be NULL. */
gboolean gt_import_type (const GtProto__Type *type, GtPort *port, GError **error);

/* For each output of a loop's body, the empty tensor that the loop gives if it runs no
 * iteration. */
GtObject *gt_import_empty_stacks (const GtProto__Graph *body, GError **error);

/* graphs.c */

GtGraph *gt_import_graph (GtImport *import, const GtProto__Graph *proto, const GtOpsets *opsets,
                          GError **error);

/* order.c */

/* Puts each node after those that it reads, moving as few as it can. Fails on a cycle. */
gboolean gt_graph_sort (GtGraph *graph, GError **error);
