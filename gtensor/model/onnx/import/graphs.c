/* Builds graphs and inlines functions. A body's values are all defined before any of its nodes is
 * built, so the nodes may come in any order. */
#include "gtensor/model/onnx/import/scope.h"

/* The most that a node has: If has two. */
#define MAX_SUBGRAPHS 2

static gboolean add_body (const GtScope *scope, GtProto__Node *const *nodes, gsize n_nodes,
                          const GtProto__Graph *declarations, GError **error);

/* Exporters may leave nodes unnamed, but not values. */
static const char *
node_name (const GtProto__Node *proto)
{
  return proto->name[0] == '\0' && proto->n_outputs > 0 ? proto->outputs[0] : proto->name;
}

static gboolean
is_constant_node (const GtScope *scope, const GtProto__Node *proto)
{
  return gt_is_constant_op (proto)
         && gt_import_find_function (scope->import, proto, scope->opsets) == NULL;
}

/* Takes @tensor, or else the @failure to read it. Files often hold unused constants of types that
 * we lack, such as the labels of their classes. @proto is the message of a dense one, or NULL. */
static gboolean
define_constant (const GtScope *scope, const char *name, const GtProto__Tensor *proto,
                 GtTensor *tensor, GError **failure, GError **error)
{
  if (tensor == NULL && !g_error_matches (*failure, gt_error_quark (), GT_ERROR_NOT_SUPPORTED))
    {
      g_propagate_error (error, g_steal_pointer (failure));
      return FALSE;
    }

  GtEdge *edge = gt_scope_define (scope, name, tensor, error);
  if (edge == NULL)
    return FALSE;
  edge->refusal = g_steal_pointer (failure);
  edge->is_4_bit = gt_is_4_bit_tensor (proto);
  return TRUE;
}

static gboolean
define_constant_node (const GtScope *scope, const GtProto__Node *proto, GError **error)
{
  g_autoptr (GError) failure = NULL;
  GtBinding binding;

  for (gsize i = 0; proto->n_outputs == 1 && i < proto->n_attributes; i++)
    {
      if (!gt_scope_bind (scope, proto->attributes[i], &binding, error))
        return FALSE;
      if (binding.proto != NULL)
        return define_constant (
            scope, proto->outputs[0], binding.proto->tensor,
            gt_import_constant (scope->import, proto->attributes[i]->name, binding.proto, &failure),
            &failure, error);
    }
  return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("a constant needs one value and one output"));
}

static gboolean
define_outputs (const GtScope *scope, const GtProto__Node *proto, GError **error)
{
  if (!gt_scope_count_parts (scope, 1 + proto->n_attributes, error))
    return FALSE;
  if (is_constant_node (scope, proto))
    return define_constant_node (scope, proto, error);
  for (gsize i = 0; i < proto->n_outputs; i++)
    if (proto->outputs[i][0] != '\0'
        && gt_scope_define (scope, proto->outputs[i], NULL, error) == NULL)
      return FALSE;
  return TRUE;
}

static void
declare_dtypes (const GtScope *scope, GtProto__ValueInfo *const *values, gsize n_values)
{
  for (gsize i = 0; i < n_values; i++)
    {
      GtEdge *edge = g_hash_table_lookup (scope->edges, values[i]->name);
      const GtProto__Type *type = values[i]->type;

      if (edge != NULL && edge->declared_dtype == GT_DTYPE_NONE && type != NULL
          && type->tensor != NULL)
        edge->declared_dtype = gt_onnx_dtype (type->tensor->data_type, NULL);
    }
}

/* Of several with one name, the last counts, as in ONNX Runtime. */
static gboolean
define_initializers (const GtScope *scope, const GtProto__Graph *proto, GError **error)
{
  g_autoptr (GError) failure = NULL;

  for (gsize i = proto->n_initializers; i-- > 0;)
    {
      const GtProto__Tensor *dense = proto->initializers[i];

      if (!g_hash_table_contains (scope->edges, dense->name)
          && !define_constant (scope, dense->name, dense,
                               gt_import_weight (scope->import, dense, &failure), &failure, error))
        return FALSE;
    }
  for (gsize i = 0; i < proto->n_sparse_initializers; i++)
    {
      const GtProto__SparseTensor *sparse = proto->sparse_initializers[i];

      if (!define_constant (scope, sparse->values != NULL ? sparse->values->name : "", NULL,
                            gt_import_sparse_tensor (scope->import, sparse, &failure), &failure,
                            error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
define_inputs (const GtScope *scope, const GtProto__Graph *proto, GError **error)
{
  GHashTable *defaults = scope->frame->outer == NULL ? scope->import->defaults : NULL;

  for (gsize i = 0; i < proto->n_inputs; i++)
    {
      GtEdge *edge = g_hash_table_lookup (scope->edges, proto->inputs[i]->name);

      if (defaults != NULL && gt_edge_tensor (edge) != NULL && !edge->is_4_bit)
        g_hash_table_insert (defaults, edge, gt_value_move (&edge->constant).tensor);
      else if (edge != NULL && (gt_edge_is_constant (edge) || edge->refusal != NULL))
        continue;
      else if ((edge = gt_scope_define (scope, proto->inputs[i]->name, NULL, error)) == NULL)
        return FALSE;
      g_ptr_array_add (scope->frame->graph->inputs, edge);
    }
  return TRUE;
}

/* Anything but the operators that know of 4 bits would take them for 8. */
static gboolean
check_not_4_bit (const GtEdge *edge, GError **error)
{
  return edge == NULL || !edge->is_4_bit
         || gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                     _ ("“%s” has 4 bits, so it can only be quantized, dequantized or cast"),
                     edge->name);
}

static gboolean
find_result (const GtScope *scope, const char *name, GtEdge **edge, GError **error)
{
  return gt_scope_find (scope, name, edge, error) && check_not_4_bit (*edge, error)
         && (*edge != NULL
             || gt_fail (error, GT_ERROR_INVALID_FILE, _ ("the output “%s” has no value"), name));
}

/* @scope has no edges yet. */
static gboolean
fill_graph (GtScope scope, const GtProto__Graph *proto, GError **error)
{
  g_autoptr (GHashTable) edges = scope.edges = g_hash_table_new (gt_text_hash, g_str_equal);

  if (!define_initializers (&scope, proto, error) || !define_inputs (&scope, proto, error)
      || !add_body (&scope, proto->nodes, proto->n_nodes, proto, error))
    return FALSE;
  for (gsize i = 0; i < proto->n_outputs; i++)
    {
      GtEdge *edge;

      if (!find_result (&scope, proto->outputs[i]->name, &edge, error))
        return FALSE;
      g_ptr_array_add (scope.frame->graph->outputs, edge);
    }
  return gt_graph_sort (scope.frame->graph, error);
}

static gboolean
fill_subgraph (const GtScope *scope, GtNode *node, GtFrame *frame, GtBinding binding,
               GError **error)
{
  const GtProto__Graph *proto =
      gt_reader_get_subgraph (scope->import->reader, binding.proto, error);
  GtScope inner = *binding.scope;

  inner.frame = frame;
  inner.outer = binding.scope;
  inner.depth = scope->depth + 1;
  if (proto == NULL || (scope->bindings != NULL && !gt_scope_count_copy (scope, proto, error)))
    return FALSE;
  if (gt_node_get_graph (node, "body") != NULL
      && (!gt_scope_count_parts (scope, proto->n_outputs, error)
          || (node->state = gt_import_empty_stacks (proto, error)) == NULL))
    return FALSE;
  return fill_graph (inner, proto, error);
}

/* Adds the attributes, and as further inputs all that the graphs among them capture. */
static gboolean
add_attributes (const GtScope *scope, GtNode *node, const GtProto__Node *proto, GError **error)
{
  g_autoptr (GPtrArray) captured = g_ptr_array_new ();
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  GtCaptures captures = { captured, seen };
  GtFrame frames[MAX_SUBGRAPHS];
  int n_frames = 0;
  gboolean ok = TRUE;

  for (gsize i = 0; ok && i < proto->n_attributes; i++)
    {
      const char *name = proto->attributes[i]->name;
      GtBinding binding;

      ok = gt_scope_bind (scope, proto->attributes[i], &binding, error)
           && (binding.proto == NULL
               || gt_import_attribute (scope->import, node, name, binding.proto, error));

      GtAttribute *attribute =
          (GtAttribute *) gt_node_find_attribute (node, name, GT_ATTRIBUTE_GRAPH);
      if (ok && attribute != NULL && attribute->graph == NULL)
        {
          attribute->graph = gt_graph_new ();
          frames[n_frames] = (GtFrame){ .graph = attribute->graph,
                                        .outer = scope->frame,
                                        .captures = &captures,
                                        .stand_ins = g_hash_table_new (NULL, NULL) };
          ok = fill_subgraph (scope, node, &frames[n_frames++], binding, error);
        }
    }
  for (int i = 0; i < n_frames; i++)
    {
      gt_frame_add_captures (&frames[i]);
      g_hash_table_unref (frames[i].stand_ins);
    }

  node->n_captures = (int) captured->len;
  node->inputs = g_renew (GtEdge *, node->inputs, node->n_inputs + node->n_captures);
  for (int i = 0; i < node->n_captures; i++)
    node->inputs[node->n_inputs++] = captured->pdata[i];
  return ok && gt_scope_count_parts (scope, captured->len, error)
         && gt_node_check_required_attributes (node, error);
}

static gboolean
connect_node (const GtScope *scope, GtNode *node, const GtProto__Node *proto, GError **error)
{
  const GtNodeOp *op = node->op;
  int max_inputs = op->n_inputs + op->n_optional_inputs;
  int max_outputs = 1 + op->n_extra_outputs;
  /* A variadic operator with a required input, such as Concat, allows no gaps in the list. */
  int n_needed = op->n_optional_inputs == GT_ANY_NUMBER && op->n_inputs > 0
                     ? MAX (node->n_inputs, op->n_inputs)
                     : op->n_inputs;

  if (node->n_inputs > max_inputs)
    return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("it has %d inputs, but takes at most %d"),
                    node->n_inputs, max_inputs);
  if (node->n_outputs > max_outputs)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("it has %d outputs, but gives at most %d"),
                    node->n_outputs, max_outputs);
  if (node->n_outputs == 0)
    return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("it has no outputs"));

  for (int i = 0; i < node->n_inputs; i++)
    if (!gt_scope_find (scope, proto->inputs[i], &node->inputs[i], error)
        || (!(op->flags & GT_NODE_TAKES_4_BITS) && !check_not_4_bit (node->inputs[i], error)))
      return FALSE;
  for (int i = 0; i < MAX (n_needed, 32); i++)
    if ((i < n_needed || op->also_required >> i & 1) && gt_node_input (node, i) == NULL)
      return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("input %d is missing"), i);
  for (int i = 0; i < node->n_outputs; i++)
    if (proto->outputs[i][0] != '\0')
      gt_node_set_output (node, i, g_hash_table_lookup (scope->edges, proto->outputs[i]));
  return TRUE;
}

/* Drops the empty names at the end of a list, down to @least. */
static int
count_names (char *const *names, gsize n_names, gsize least)
{
  while (n_names > least && names[n_names - 1][0] == '\0')
    n_names--;
  return (int) n_names;
}

static gboolean
add_operator (const GtScope *scope, const GtProto__Node *proto, GError **error)
{
  const GtNodeOp *op = gt_onnx_find_op (proto->domain, proto->op);
  gint64 opset = gt_opsets_get (scope->opsets, proto->domain);
  g_autofree char *name = g_utf8_make_valid (node_name (proto), -1);

  if (op == NULL)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("the operator is not supported"));

  GtNode *node =
      gt_graph_add_node (scope->frame->graph, op, name, (int) CLAMP (opset, 0, G_MAXINT),
                         count_names (proto->inputs, proto->n_inputs, 0),
                         count_names (proto->outputs, proto->n_outputs, 1 + op->n_extra_outputs));
  return connect_node (scope, node, proto, error) && add_attributes (scope, node, proto, error)
         && (op->prepare == NULL || op->prepare (node, error));
}

/* Gives @body, the scope of a function's body, the attributes and inputs of the call. */
static gboolean
pass_arguments (const GtScope *caller, const GtScope *body, const GtProto__Node *call,
                const GtProto__Function *function, GError **error)
{
  for (gsize i = 0; i < function->n_defaults; i++)
    g_hash_table_insert (
        body->bindings, function->defaults[i]->name,
        g_memdup2 (&(GtBinding){ function->defaults[i], body }, sizeof (GtBinding)));
  for (gsize i = 0; i < call->n_attributes; i++)
    {
      GtBinding binding;

      if (!gt_scope_bind (caller, call->attributes[i], &binding, error))
        return FALSE;
      if (binding.proto != NULL)
        g_hash_table_insert (body->bindings, call->attributes[i]->name,
                             g_memdup2 (&binding, sizeof binding));
    }
  for (gsize i = 0; i < function->n_inputs; i++)
    {
      GtEdge *edge = NULL;

      if (i < call->n_inputs && !gt_scope_find (caller, call->inputs[i], &edge, error))
        return FALSE;
      g_hash_table_insert (body->edges, function->inputs[i], edge);
    }
  return gt_scope_count_parts (caller, function->n_defaults + function->n_inputs, error);
}

static gboolean
inline_call (const GtScope *caller, const GtProto__Node *call, const GtProto__Function *function,
             GError **error)
{
  g_autoptr (GHashTable) edges = g_hash_table_new (gt_text_hash, g_str_equal);
  g_autoptr (GHashTable) bindings = g_hash_table_new_full (gt_text_hash, g_str_equal, NULL, g_free);
  g_auto (GtOpsets) opsets = gt_opsets_new (function->opsets, function->n_opsets, caller->opsets);
  GtScope body = {
    .import = caller->import,
    .frame = caller->frame,
    .edges = edges,
    .bindings = bindings,
    .opsets = &opsets,
    .depth = caller->depth + 1,
  };

  if (call->n_inputs > function->n_inputs || call->n_outputs > function->n_outputs)
    return gt_fail (error, GT_ERROR_INVALID_FILE,
                    _ ("it has %zu inputs and %zu outputs, but its function has %zu and %zu"),
                    call->n_inputs, call->n_outputs, function->n_inputs, function->n_outputs);
  if (!gt_scope_count_copy (caller, function, error)
      || !pass_arguments (caller, &body, call, function, error)
      || !add_body (&body, function->nodes, function->n_nodes, NULL, error))
    return FALSE;

  /* Other nodes may read the call's outputs already, so an Identity connects each to the body's
   * result. The compiler removes it. */
  for (gsize i = 0; i < call->n_outputs; i++)
    if (call->outputs[i][0] != '\0')
      {
        GtEdge *output = g_hash_table_lookup (caller->edges, call->outputs[i]);
        GtNode *identity = gt_graph_add_node (body.frame->graph, gt_onnx_find_op ("", "Identity"),
                                              output->name, GT_NEWEST_OPSET, 1, 1);

        gt_node_set_output (identity, 0, output);
        if (!find_result (&body, function->outputs[i], &identity->inputs[0], error))
          return FALSE;
      }
  return TRUE;
}

static gboolean
add_node (const GtScope *scope, const GtProto__Node *proto, GError **error)
{
  const GtProto__Function *function = gt_import_find_function (scope->import, proto, scope->opsets);

  if (function != NULL)
    return inline_call (scope, proto, function, error);
  return is_constant_node (scope, proto) || add_operator (scope, proto, error);
}

static gboolean
for_each_node (const GtScope *scope, GtProto__Node *const *nodes, gsize n_nodes,
               gboolean (*visit) (const GtScope *, const GtProto__Node *, GError **),
               GError **error)
{
  for (gsize i = 0; i < n_nodes; i++)
    if (!visit (scope, nodes[i], error))
      {
        g_prefix_error (error, _ ("%s node “%s”: "), nodes[i]->op, node_name (nodes[i]));
        return FALSE;
      }
  return TRUE;
}

/* @declarations is the graph that the nodes are from, or NULL for a function. */
static gboolean
add_body (const GtScope *scope, GtProto__Node *const *nodes, gsize n_nodes,
          const GtProto__Graph *declarations, GError **error)
{
  if (!gt_import_check_depth (scope->depth, error)
      || !for_each_node (scope, nodes, n_nodes, define_outputs, error))
    return FALSE;
  if (declarations != NULL)
    {
      declare_dtypes (scope, declarations->inputs, declarations->n_inputs);
      declare_dtypes (scope, declarations->outputs, declarations->n_outputs);
      declare_dtypes (scope, declarations->values, declarations->n_values);
    }
  return for_each_node (scope, nodes, n_nodes, add_node, error);
}

GtGraph *
gt_import_graph (GtImport *import, const GtProto__Graph *proto, const GtOpsets *opsets,
                 GError **error)
{
  g_autoptr (GtGraph) graph = gt_graph_new ();
  GtFrame frame = { .graph = graph };

  return fill_graph ((GtScope){ .import = import, .frame = &frame, .opsets = opsets }, proto, error)
             ? g_steal_pointer (&graph)
             : NULL;
}
