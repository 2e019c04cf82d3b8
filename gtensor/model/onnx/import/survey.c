/* A first look at all that a model needs, so that one refusal can name everything. */
#include "gtensor/model/onnx/import/import.h"

typedef struct
{
  GtImport *import;
  GHashTable *seen_functions;
  GHashTable *missing;
} Survey;

gint64
gt_find_opset (GtProto__Opset *const *opsets, gsize n_opsets, gint64 fallback)
{
  for (gsize i = n_opsets; i-- > 0;)
    if (gt_is_default_domain (opsets[i]->domain))
      return opsets[i]->version;
  return fallback;
}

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
  return g_strjoin ("\n", gt_is_default_domain (domain) ? "" : domain, name, overload, NULL);
}

static gboolean
is_built_in (const GtProto__Node *node, int opset)
{
  if (!gt_is_default_domain (node->domain) || opset < 1)
    return FALSE;

  const GtNodeOp *op = gt_onnx_find_op (node->op);
  return op != NULL ? op->since <= MAX (opset, GT_OLDEST_OPSET)
                    : g_str_equal (node->op, "Constant");
}

const GtProto__Function *
gt_import_find_function (const GtImport *import, const GtProto__Node *node, int opset)
{
  if (g_hash_table_size (import->functions) == 0
      || (node->overload[0] == '\0' && is_built_in (node, opset)))
    return NULL;

  g_autofree char *key = function_key (node->domain, node->op, node->overload);
  return g_hash_table_lookup (import->functions, key);
}

static char *
describe_missing (const GtProto__Node *node, int opset)
{
  if (gt_is_default_domain (node->domain))
    return g_strdup_printf (_ ("%s (ai.onnx, opset %d)"), node->op, opset);
  return g_strdup_printf ("%s%s%s (%s)", node->op, node->overload[0] != '\0' ? ":" : "",
                          node->overload, node->domain);
}

static gboolean survey_nodes (Survey *survey, GtProto__Node *const *nodes, gsize n_nodes,
                              gint64 opset, int depth, GError **error);

static gboolean
survey_attributes (Survey *survey, GtProto__Attribute *const *attributes, gsize n_attributes,
                   gint64 opset, int depth, GError **error)
{
  for (gsize i = 0; i < n_attributes; i++)
    if (attributes[i]->has_graph)
      {
        const GtProto__Graph *graph =
            gt_reader_get_subgraph (survey->import->reader, attributes[i], error);

        if (graph == NULL
            || !survey_nodes (survey, graph->nodes, graph->n_nodes, opset, depth + 1, error))
          return FALSE;
      }
  return TRUE;
}

static gboolean
survey_function (Survey *survey, const GtProto__Function *function, gint64 opset, int depth,
                 GError **error)
{
  if (!g_hash_table_add (survey->seen_functions, (gpointer) function))
    return TRUE;
  opset = gt_find_opset (function->opsets, function->n_opsets, opset);
  return survey_nodes (survey, function->nodes, function->n_nodes, opset, depth + 1, error)
         && survey_attributes (survey, function->defaults, function->n_defaults, opset, depth + 1,
                               error);
}

static gboolean
survey_nodes (Survey *survey, GtProto__Node *const *nodes, gsize n_nodes, gint64 opset, int depth,
              GError **error)
{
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
          gt_import_find_function (survey->import, nodes[i], (int) opset);

      if (function == NULL && !is_built_in (nodes[i], (int) opset))
        g_hash_table_add (survey->missing, describe_missing (nodes[i], (int) opset));
      if (!gt_reader_check (survey->import->reader, error)
          || (function != NULL && !survey_function (survey, function, opset, depth, error))
          || !survey_attributes (survey, nodes[i]->attributes, nodes[i]->n_attributes, opset, depth,
                                 error))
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
gt_import_survey (GtImport *import, const GtProto__Model *model, int opset, GError **error)
{
  g_autoptr (GHashTable) seen_functions = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) missing = g_hash_table_new_full (gt_text_hash, g_str_equal, g_free, NULL);
  Survey survey = { import, seen_functions, missing };

  for (gsize i = 0; i < model->n_functions; i++)
    {
      GtProto__Function *function = model->functions[i];

      if (!g_hash_table_insert (import->functions,
                                function_key (function->domain, function->name, function->overload),
                                function))
        return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("the function “%s” is defined twice"),
                        function->name);
    }
  if (!survey_nodes (&survey, model->graph->nodes, model->graph->n_nodes, opset, 0, error))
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
