/* Checks all of a model's operators before it is imported, so that one error can name every
 * unsupported one. */
#include "gtensor/model/onnx/import/import.h"

typedef struct
{
  GtImport *import;
  GHashTable *seen_functions;
  GHashTable *missing;
} Survey;

gboolean
gt_import_check_depth (int depth, GError **error)
{
  if (depth > GT_MAX_MODEL_DEPTH)
    return gt_fail (
        error, GT_ERROR_NOT_SUPPORTED,
        _ ("subgraphs and functions nest more than %d deep, or a function calls itself"),
        GT_MAX_MODEL_DEPTH);
  return TRUE;
}

static char *
function_key (const char *domain, const char *name, const char *overload)
{
  return g_strjoin ("\n", gt_onnx_canonical_domain (domain), name, overload, NULL);
}

static gboolean
is_built_in (const GtProto__Node *node, const GtOpsets *opsets)
{
  const GtNodeOp *op = gt_onnx_find_op (node->domain, node->op);
  gint64 opset = gt_opsets_get (opsets, node->domain);

  if (opset < 1)
    return FALSE;
  if (op == NULL)
    return gt_is_constant_op (node);
  return op->since <= (op->domain == NULL ? MAX (opset, GT_OLDEST_OPSET) : opset);
}

const GtProto__Function *
gt_import_find_function (const GtImport *import, const GtProto__Node *node, const GtOpsets *opsets)
{
  if (g_hash_table_size (import->functions) == 0
      || (node->overload[0] == '\0' && is_built_in (node, opsets)))
    return NULL;

  g_autofree char *key = function_key (node->domain, node->op, node->overload);
  return g_hash_table_lookup (import->functions, key);
}

static char *
describe_missing (const GtProto__Node *node, int opset)
{
  if (gt_is_standard_domain (node->domain))
    return g_strdup_printf (_ ("%s (ai.onnx, opset %d)"), node->op, opset);
  return g_strdup_printf ("%s%s%s (%s)", node->op, node->overload[0] != '\0' ? ":" : "",
                          node->overload, node->domain);
}

static gboolean survey_nodes (Survey *survey, GtProto__Node *const *nodes, gsize n_nodes,
                              const GtOpsets *opsets, int depth, GError **error);

static gboolean
survey_attributes (Survey *survey, GtProto__Attribute *const *attributes, gsize n_attributes,
                   const GtOpsets *opsets, int depth, GError **error)
{
  for (gsize i = 0; i < n_attributes; i++)
    if (attributes[i]->has_graph)
      {
        const GtProto__Graph *graph =
            gt_reader_get_subgraph (survey->import->reader, attributes[i], error);

        if (graph == NULL
            || !survey_nodes (survey, graph->nodes, graph->n_nodes, opsets, depth + 1, error))
          return FALSE;
      }
  return TRUE;
}

static gboolean
survey_function (Survey *survey, const GtProto__Function *function, const GtOpsets *opsets,
                 int depth, GError **error)
{
  if (!g_hash_table_add (survey->seen_functions, (gpointer) function))
    return TRUE;

  g_auto (GtOpsets) own = gt_opsets_new (function->opsets, function->n_opsets, opsets);
  return survey_nodes (survey, function->nodes, function->n_nodes, &own, depth + 1, error)
         && survey_attributes (survey, function->defaults, function->n_defaults, &own, depth + 1,
                               error);
}

static gboolean
survey_nodes (Survey *survey, GtProto__Node *const *nodes, gsize n_nodes, const GtOpsets *opsets,
              int depth, GError **error)
{
  gint64 opset = gt_opsets_get (opsets, "");

  if (opset > GT_NEWEST_OPSET || opset < 0)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("the model uses opset %" PRId64
                       ", but opsets %d to %d are supported; export it with one of those"),
                    opset, GT_OLDEST_OPSET, GT_NEWEST_OPSET);
  if (!gt_import_check_depth (depth, error))
    return FALSE;

  for (gsize i = 0; i < n_nodes; i++)
    {
      const GtProto__Function *function =
          gt_import_find_function (survey->import, nodes[i], opsets);

      if (function == NULL && !is_built_in (nodes[i], opsets))
        g_hash_table_add (survey->missing, describe_missing (nodes[i], (int) opset));
      if (!gt_reader_check (survey->import->reader, error)
          || (function != NULL && !survey_function (survey, function, opsets, depth, error))
          || !survey_attributes (survey, nodes[i]->attributes, nodes[i]->n_attributes, opsets,
                                 depth, error))
        return FALSE;
    }
  return TRUE;
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

gboolean
gt_import_survey (GtImport *import, const GtProto__Model *model, const GtOpsets *opsets,
                  GError **error)
{
  g_autoptr (GHashTable) seen_functions = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) missing = g_hash_table_new_full (gt_text_hash, g_str_equal, g_free, NULL);
  Survey survey = { .import = import, .seen_functions = seen_functions, .missing = missing };

  for (gsize i = 0; i < model->n_functions; i++)
    {
      GtProto__Function *function = model->functions[i];

      if (!g_hash_table_insert (import->functions,
                                function_key (function->domain, function->name, function->overload),
                                function))
        return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("the function “%s” is defined twice"),
                        function->name);
    }
  if (!survey_nodes (&survey, model->graph->nodes, model->graph->n_nodes, opsets, 0, error))
    return FALSE;
  if (g_hash_table_size (missing) == 0)
    return TRUE;

  guint n_names;
  g_autofree char **names = (char **) g_hash_table_get_keys_as_array (missing, &n_names);
  qsort (names, n_names, sizeof *names, compare_names);
  g_autofree char *list = g_strjoinv (", ", names);
  return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                  _ ("the model needs operators that are not supported: %s"), list);
}
