/* The nodes become a formula in postfix order, which gt_map_run() evaluates with the operators' own
 * loops. A part of it is evaluated first if it is smaller than the rest, and so would be repeated,
 * or if the formula would have more operands than a map takes. */
#include "gtensor/model/fused/elementwise.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/map.h"
#include "gtensor/model/fused/original.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/passes/match.h"

#include <string.h>

#define MAX_TERMS (2 * GT_MAX_FUSED_NODES + 1)
#define TILE_FLOATS 512

static const struct
{
  const char *name;
  const GtOp *op;
  int n_inputs;
} operators[] = {
  { "Add", &gt_op_add, 2 },   { "Mul", &gt_op_mul, 2 },         { "Sub", &gt_op_sub, 2 },
  { "Div", &gt_op_div, 2 },   { "Max", &gt_op_maximum, 2 },     { "Min", &gt_op_minimum, 2 },
  { "Relu", &gt_op_relu, 1 }, { "Sigmoid", &gt_op_sigmoid, 1 }, { "Tanh", &gt_op_tanh, 1 },
  { "Sqrt", &gt_op_sqrt, 1 }, { "Exp", &gt_op_exp, 1 },         { "Log", &gt_op_log, 1 },
  { "Sin", &gt_op_sin, 1 },   { "Cos", &gt_op_cos, 1 },         { "Neg", &gt_op_neg, 1 },
  { "Abs", &gt_op_abs, 1 },   { "Pow", &gt_op_square, 1 },
};

/* -1 if there is none. */
static int
find_operator (const GtNode *node)
{
  for (int i = 0; i < (int) G_N_ELEMENTS (operators); i++)
    if (node->op->name[0] == operators[i].name[0] && gt_node_is (node, operators[i].name))
      return i;
  return -1;
}

gboolean
gt_node_is_elementwise (const GtNode *node)
{
  int index = node != NULL && node->op != NULL ? find_operator (node) : -1;
  double exponent;

  if (index < 0)
    return FALSE;
  for (int i = 0; i < node->n_inputs; i++)
    if (node->inputs[i] == NULL)
      return FALSE;
  if (gt_node_is (node, "Pow"))
    return gt_match_number (node->inputs[1], 0, &exponent) && exponent == 2;
  return node->n_inputs == operators[index].n_inputs;
}

/* A loop on the last @n_inputs values, or else a value. */
typedef struct
{
  GtLoop loop;
  int n_inputs;
  GtTensor *tensor;
  /* Of the map. If it is 0, the tensor's one element stands for all. */
  int operand;
} Term;

typedef struct
{
  Term terms[MAX_TERMS];
  int length;
} Formula;

static void
formula_clear (Formula *formula)
{
  for (int i = 0; i < formula->length; i++)
    gt_unref (formula->terms[i].tensor);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Formula, formula_clear)

/* The terms of a formula from @first to @end, which give one value of @shape. */
typedef struct
{
  Formula *formula;
  int first, end;
  GtShape shape;
} Part;

static void
evaluate (char *const *data, const gint64 *strides, gint64 count)
{
  const Part *part = (const Part *) data[GT_MAX_OPERANDS];
  const Term *first = part->formula->terms + part->first, *end = part->formula->terms + part->end;
  _Alignas(GT_ALIGNMENT) float tiles[GT_MAX_FUSED_NODES + 1][TILE_FLOATS];

  for (gint64 done = 0; done < count; done += TILE_FLOATS)
    {
      char *values[MAX_TERMS + 1] = { NULL };
      gint64 steps[MAX_TERMS + 1] = { 0 };
      int depth = 0;

      for (const Term *term = first; term < end; term++, depth++)
        if (term->loop == NULL)
          {
            values[depth] = term->operand > 0 ? data[term->operand] + done * sizeof (float)
                                              : gt_tensor_data (term->tensor);
            steps[depth] = term->operand > 0 ? sizeof (float) : 0;
          }
        else
          {
            depth -= term->n_inputs;

            char *result =
                term + 1 == end ? data[0] + done * sizeof (float) : (char *) tiles[depth];
            term->loop ((char *[]){ result, values[depth], values[depth + 1] },
                        (gint64[]){ sizeof (float), steps[depth], steps[depth + 1] },
                        MIN (count - done, TILE_FLOATS));
            values[depth] = result;
            steps[depth] = sizeof (float);
          }
    }
}

/* Numbers the operands of the terms from @first to @end. FALSE if @map has no room for them. */
static gboolean
list_operands (Term *first, Term *end, GtMap *map)
{
  *map = (GtMap){ evaluate, 1 };
  for (Term *term = first; term < end; term++)
    if (term->operand > 0)
      {
        term->operand = 1;
        while (term->operand < map->n_operands && map->operands[term->operand] != term->tensor)
          term->operand++;
        if (term->operand == GT_MAX_OPERANDS)
          return FALSE;
        map->operands[term->operand] = term->tensor;
        map->n_operands = MAX (map->n_operands, term->operand + 1);
      }
  return TRUE;
}

/* Replaces the terms of @part with its value. Those of @later, which may be NULL, move up. */
static gboolean
settle (Part *part, Part *later, GError **error)
{
  Formula *formula = part->formula;
  Term *first = formula->terms + part->first, *end = formula->terms + part->end;
  GtTensor *reused = NULL;
  GtMap map;

  if (end - first == 1)
    return TRUE;
  list_operands (first, end, &map);
  map.data = part;
  for (int i = 0; i < map.n_operands; i++)
    {
      map.dtypes[i] = GT_FLOAT32;
      if (i > 0 && gt_tensor_is_reusable (map.operands[i])
          && gt_ints_equal (gt_tensor_sizes (map.operands[i]), gt_shape_sizes (&part->shape)))
        reused = map.operands[i];
    }

  GtTensor *value = gt_map_into (&map, GT_FLOAT32, reused, error);
  int n_gone = part->end - part->first - 1;
  if (value == NULL)
    return FALSE;
  for (Term *term = first; term < end; term++)
    gt_unref (term->tensor);
  *first = (Term){ .tensor = value, .operand = 1 };
  memmove (first + 1, end, (formula->length - part->end) * sizeof *end);
  formula->length -= n_gone;
  part->end -= n_gone;
  if (later != NULL)
    {
      later->first -= n_gone;
      later->end -= n_gone;
    }
  return TRUE;
}

static gint64
count_elements (const Part *part)
{
  return gt_ints_product (gt_shape_sizes (&part->shape));
}

/* Makes one part of @left and @right, which the term of their operator then ends. */
static gboolean
join (Part *left, Part *right, GError **error)
{
  Term *terms = left->formula->terms;
  Part whole = *left;
  GtMap map;

  if (!gt_shape_broadcast (&whole.shape, gt_shape_sizes (&right->shape), error)
      || !gt_sizes_check (gt_shape_sizes (&whole.shape), error)
      || (count_elements (left) < count_elements (&whole) && !settle (left, right, error))
      || (count_elements (right) < count_elements (&whole) && !settle (right, NULL, error)))
    return FALSE;
  if (right->end - right->first == 1 && count_elements (right) == 1
      && right->shape.rank <= left->shape.rank)
    terms[right->first].operand = 0;
  else if (left->end - left->first == 1 && count_elements (left) == 1
           && left->shape.rank <= right->shape.rank)
    terms[left->first].operand = 0;
  if (!list_operands (terms + left->first, terms + right->end, &map)
      && !(settle (left, right, error) && settle (right, NULL, error)))
    return FALSE;
  left->shape = whole.shape;
  return TRUE;
}

static gboolean
append (Formula *formula, const GtStep *step, const GtEdge *edge, Part *part, GError **error)
{
  const GtNode *node = edge->producer;
  Part right;

  if (node == NULL)
    {
      /* The inputs are the first edges of the original graph. */
      GtTensor *tensor = gt_edge_tensor (edge) ?: step->inputs[edge->index].tensor;

      *part = (Part){ formula, formula->length, formula->length + 1 };
      gt_shape_init (&part->shape, gt_tensor_sizes (tensor));
      formula->terms[formula->length++] = (Term){ .tensor = gt_ref (tensor), .operand = 1 };
      return TRUE;
    }

  int index = find_operator (node), n_inputs = operators[index].n_inputs;
  if (!append (formula, step, node->inputs[0], part, error)
      || (n_inputs == 2
          && !(append (formula, step, node->inputs[1], &right, error)
               && join (part, &right, error))))
    return FALSE;

  const GtKernel *kernel = gt_op_kernel (operators[index].op);
  formula->terms[formula->length++] = (Term){ kernel->loops[GT_FLOAT32], n_inputs };
  part->end = formula->length;
  return TRUE;
}

static gboolean
run (GtStep *step, GError **error)
{
  g_auto (Formula) formula = { .length = 0 };
  Part whole;

  if (!gt_step_has_original_dtype (step) || gt_step_tensor (step, 0)->dtype != GT_FLOAT32)
    return gt_step_run_original (step, error);
  if (!append (&formula, step, gt_original_get_result (step->node), &whole, error))
    return FALSE;
  /* An input that the formula now holds alone can take the result. */
  for (int i = 0; i < step->node->n_inputs; i++)
    gt_value_clear (&step->inputs[i]);
  return settle (&whole, NULL, error) && gt_step_give (step, 0, gt_ref (formula.terms[0].tensor));
}

const GtNodeOp gt_fused_elementwise = { "FusedElementwise", .run = run };
