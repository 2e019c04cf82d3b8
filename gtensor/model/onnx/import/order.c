/* Files should list their nodes in an order that can run, but edited ones often do not. */
#include "gtensor/model/onnx/import/import.h"

typedef enum
{
  UNSEEN,
  WAITING,
  PLACED,
} Mark;

/* A node that waits for the producers of its inputs. */
typedef struct
{
  GtNode *node;
  int next_input;
} Visit;

static Mark
get_mark (GHashTable *marks, GtNode *node)
{
  return GPOINTER_TO_INT (g_hash_table_lookup (marks, node));
}

static void
begin_visit (GArray *stack, GHashTable *marks, GtNode *node)
{
  Visit visit = { node, 0 };

  g_hash_table_insert (marks, node, GINT_TO_POINTER (WAITING));
  g_array_append_val (stack, visit);
}

gboolean
gt_graph_sort (GtGraph *graph, GError **error)
{
  g_autoptr (GHashTable) marks = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) stack = g_array_new (FALSE, FALSE, sizeof (Visit));
  g_autoptr (GPtrArray) sorted = g_ptr_array_sized_new (graph->nodes->len);

  for (guint i = 0; i < graph->nodes->len; i++)
    {
      if (get_mark (marks, graph->nodes->pdata[i]) == UNSEEN)
        begin_visit (stack, marks, graph->nodes->pdata[i]);
      while (stack->len > 0)
        {
          Visit *visit = &g_array_index (stack, Visit, stack->len - 1);

          if (visit->next_input == visit->node->n_inputs)
            {
              g_hash_table_insert (marks, visit->node, GINT_TO_POINTER (PLACED));
              g_ptr_array_add (sorted, visit->node);
              g_array_set_size (stack, stack->len - 1);
              continue;
            }

          const GtEdge *input = visit->node->inputs[visit->next_input++];
          Mark mark =
              input != NULL && input->producer != NULL ? get_mark (marks, input->producer) : PLACED;
          if (mark == WAITING)
            return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("the value “%s” depends on itself"),
                            input->name);
          if (mark == UNSEEN)
            begin_visit (stack, marks, input->producer);
        }
    }
  for (guint i = 0; i < sorted->len; i++)
    graph->nodes->pdata[i] = sorted->pdata[i];
  return TRUE;
}
