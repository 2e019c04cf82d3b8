/* As in PyTorch, the gradient of a matrix that must be symmetric is symmetric too. */
#include "gtensor/ops/linalg/batch.h"

#define ALL_RESULTS (GT_RESULT (0) | GT_RESULT (1) | GT_RESULT (2))
#define SOLVED .reads = { GT_ARG (0) | GT_RESULT (0), GT_ARG (0) }

/* Their results are complex, so a backward pass refuses them before it starts. */
GT_GRADIENT_FROM (eig, gt_pass_backward);
GT_GRADIENT_FROM (eigvals, gt_pass_backward);

static GtTensor *
symmetric_part (GtSteps *steps, GtTensor *matrices)
{
  return DO (mul, DO (add, matrices, TRANSPOSED (matrices)), NUMBER (0.5));
}

/* Twice the antisymmetric part. */
static GtTensor *
skew (GtSteps *steps, GtTensor *matrices)
{
  return DO (sub, matrices, TRANSPOSED (matrices));
}

/* The solution for the gradient serves both operands. */
static gboolean
solve_backward (const GtBackward *back, GError **error)
{
  GtSteps *steps = &(GtSteps){ 0 };
  gboolean is_vector = OPERAND (1)->rank == 1, is_triangular = back->op == &gt_op_solve_triangular;
  gboolean is_upper = is_triangular && back->args[2].boolean;
  GtTensor *grad = is_vector ? AS_COLUMN (back->grad) : back->grad;
  GtTensor *solved = is_triangular
                         ? DO (solve_triangular, TRANSPOSED (OPERAND (0)), grad, !is_upper)
                         : DO (solve, TRANSPOSED (OPERAND (0)), grad);
  GtTensor *gradients[] = { NULL, is_vector ? DO (select, solved, -1, 0) : solved };

  if (gt_wants (back, 0))
    {
      GtTensor *full =
          PRODUCT (DO (neg, solved), is_vector ? AS_ROW (RESULT) : TRANSPOSED (RESULT));

      gradients[0] = !is_triangular ? full : is_upper ? DO (triu, full, 0) : DO (tril, full, 0);
    }
  return gt_steps_give (steps, back, gradients, G_N_ELEMENTS (gradients), error);
}

GT_GRADIENT_FROM (solve, solve_backward, SOLVED);
GT_GRADIENT_FROM (solve_triangular, solve_backward, SOLVED);

GT_SHORT_FORMULA (inv, GT_RESULT (0),
                  DO (neg,
                      PRODUCT (TRANSPOSED (RESULT), PRODUCT (back->grad, TRANSPOSED (RESULT)))))

/* The matrix of cofactors, which a singular matrix has too. */
static GtTensor *
find_cofactors (GtSteps *steps, GtTensor *matrices)
{
  g_autoptr (GtTensor) values = NULL;
  g_autoptr (GtTensor) vh = NULL;
  GtTensor *u = DO (svd, matrices, FALSE, &values, &vh);
  GtTensor *others = gt_steps_multiply_others (
      steps, values, DO (prod, gt_steps_skip_zeros (steps, values), GT_INTS (-1), TRUE),
      DO (sum, DO (eq, values, NUMBER (0)), GT_INTS (-1), TRUE));
  GtTensor *signs = DO (mul, DO (det, u), DO (det, vh));

  return PRODUCT (DO (mul, u, AS_ROW (DO (mul, others, AS_COLUMN (signs)))), vh);
}

/* A recorded pass fails on a singular matrix, where the derivatives of the cofactors would be
 * wrong. */
GT_FORMULA (det, .reads = { GT_ARG (0) | GT_RESULT (0) })
{
  GtTensor *matrices = WIDENED (OPERAND (0));

  if (!gt_grad_is_enabled () && gt_steps_any (steps, DO (eq, RESULT, NUMBER (0))))
    return DO (mul, find_cofactors (steps, matrices), AS_MATRICES (back->grad));
  return DO (mul, TRANSPOSED (DO (inv, matrices)), AS_MATRICES (DO (mul, back->grad, RESULT)));
}

GT_FORMULA (slogdet, .reads = { GT_ARG (0) })
{
  if (back->grads[1] == NULL)
    return NULL;
  return DO (mul, TRANSPOSED (DO (inv, OPERAND (0))), AS_MATRICES (back->grads[1]));
}

/* The symmetric matrices that share their lower triangles with @matrices. */
static GtTensor *
mirror_lower (GtSteps *steps, GtTensor *matrices)
{
  return DO (add, DO (tril, matrices, 0), TRANSPOSED (DO (tril, matrices, -1)));
}

/* L⁻ᵀ Φ L⁻¹, where Φ is the symmetric matrix whose lower triangle is half that of Lᵀ G. */
GT_FORMULA (cholesky, .reads = { GT_RESULT (0) })
{
  gboolean is_upper = back->args[1].boolean;
  GtTensor *upper = WIDENED (is_upper ? RESULT : TRANSPOSED (RESULT));
  GtTensor *inner = PRODUCT (upper, is_upper ? TRANSPOSED (back->grad) : back->grad);
  GtTensor *phi = mirror_lower (steps, inner);
  GtTensor *half = DO (solve_triangular, upper, DO (mul, phi, NUMBER (0.5)), TRUE);

  return DO (solve_triangular, upper, TRANSPOSED (half), TRUE);
}

/* The first @count vectors, along @dim, of a result's gradient or of NULL. The others only complete
 * a basis, in any way, so they have no derivative. */
static GtTensor *
first_vectors (GtSteps *steps, GtTensor *grad, gint64 dim, gint64 count)
{
  if (grad == NULL)
    return NULL;
  if (gt_steps_any (steps, DO (slice_dim, grad, dim, count, G_MAXINT64, 1)))
    return gt_steps_refuse (steps, _ ("the vectors that only complete a basis have no gradient"));
  return DO (narrow, grad, dim, 0, count);
}

static GtTensor *
or_zeros (GtSteps *steps, GtTensor *grad, const GtTensor *like)
{
  return grad != NULL || like == NULL ? grad : ZEROS (like->dtype, gt_tensor_sizes (like));
}

/* For a square @r. */
static GtTensor *
tall_qr_gradient (GtSteps *steps, GtTensor *q, GtTensor *r, GtTensor *q_grad, GtTensor *r_grad)
{
  GtTensor *inner = DO (sub, PRODUCT (r, TRANSPOSED (r_grad)), PRODUCT (TRANSPOSED (q_grad), q));
  GtTensor *mirrored = mirror_lower (steps, inner);

  return TRANSPOSED (
      DO (solve_triangular, r, TRANSPOSED (DO (add, q_grad, PRODUCT (q, mirrored))), TRUE));
}

GT_FORMULA (qr, .reads = { GT_RESULT (0) | GT_RESULT (1) })
{
  gint64 k = gt_shorter_side (OPERAND (0)), n_more = gt_size_from_end (OPERAND (0), 1) - k;
  GtTensor *q = DO (narrow, WIDENED (RESULT), -1, 0, k);
  GtTensor *r = DO (narrow, WIDENED (back->results[1]), -2, 0, k);
  GtTensor *q_grad = or_zeros (steps, first_vectors (steps, back->grads[0], -1, k), q);
  GtTensor *r_grad = DO (narrow, or_zeros (steps, back->grads[1], back->results[1]), -2, 0, k);

  if (n_more == 0)
    return tall_qr_gradient (steps, q, r, q_grad, r_grad);

  /* The columns past a square, Y, have no say in Q, and their part of R is Qᵀ Y. */
  GtTensor *more_grad = DO (narrow, r_grad, -1, k, n_more);
  GtTensor *through_more =
      PRODUCT (q, PRODUCT (DO (narrow, r, -1, k, n_more), TRANSPOSED (more_grad)));
  GtTensor *parts[] = { tall_qr_gradient (steps, q, DO (narrow, r, -1, 0, k),
                                          DO (add, q_grad, through_more),
                                          DO (narrow, r_grad, -1, 0, k)),
                        PRODUCT (q, more_grad) };
  return DO (cat, ((GtTensors){ parts, 2 }), -1);
}

/* @numerators[i, j] / (@values[j] − @values[i]), with 0 on the diagonal, where the numerators are.
 */
static GtTensor *
divide_by_gaps (GtSteps *steps, GtTensor *numerators, GtTensor *values, gint64 n)
{
  GtTensor *gaps = DO (sub, AS_ROW (values), AS_COLUMN (values));

  return DO (div, numerators, DO (where, IDENTITY (n, GT_BOOL), NUMBER (1), gaps));
}

GT_FORMULA (eigh, .reads = { GT_RESULT (0) | GT_RESULT (1) })
{
  GtTensor *vectors = WIDENED (back->results[1]);
  GtTensor *left = back->grads[0] != NULL ? DO (mul, vectors, AS_ROW (back->grads[0])) : NUMBER (0);

  if (back->grads[1] != NULL)
    {
      GtTensor *turns = skew (steps, PRODUCT (TRANSPOSED (vectors), back->grads[1]));

      left =
          DO (add, left,
              PRODUCT (vectors, divide_by_gaps (steps, DO (mul, turns, NUMBER (0.5)),
                                                WIDENED (RESULT), gt_shorter_side (OPERAND (0)))));
    }
  return symmetric_part (steps, PRODUCT (left, TRANSPOSED (vectors)));
}

/* What the gradient of the singular vectors @u gives, before the product with the other side's.
 * Unless they are square, they can also leave their own span. */
static GtTensor *
singular_vectors_gradient (GtSteps *steps, GtTensor *u, GtTensor *grad, GtTensor *values, gint64 k,
                           gboolean is_square)
{
  GtTensor *inner = PRODUCT (TRANSPOSED (u), grad);
  GtTensor *turns = DO (mul, divide_by_gaps (steps, skew (steps, inner), DO (square, values), k),
                        AS_ROW (values));

  if (is_square)
    return PRODUCT (u, turns);
  return DO (add, PRODUCT (u, turns),
             DO (div, DO (sub, grad, PRODUCT (u, inner)), AS_ROW (values)));
}

GT_FORMULA (svd, .reads = { ALL_RESULTS })
{
  const GtTensor *self = OPERAND (0);
  gint64 k = gt_shorter_side (self);
  GtTensor *u = DO (narrow, WIDENED (RESULT), -1, 0, k);
  GtTensor *values = WIDENED (back->results[1]);
  GtTensor *vh = DO (narrow, WIDENED (back->results[2]), -2, 0, k);
  GtTensor *u_grad = first_vectors (steps, back->grads[0], -1, k);
  GtTensor *vh_grad = first_vectors (steps, back->grads[2], -2, k);
  GtTensor *left =
      back->grads[1] != NULL ? DO (mul, u, AS_ROW (back->grads[1])) : or_zeros (steps, NULL, u);

  if (u_grad != NULL)
    left = DO (
        add, left,
        singular_vectors_gradient (steps, u, u_grad, values, k, gt_size_from_end (self, 2) == k));

  GtTensor *gradient = PRODUCT (left, vh);
  if (vh_grad == NULL)
    return gradient;

  GtTensor *right = singular_vectors_gradient (steps, TRANSPOSED (vh), TRANSPOSED (vh_grad), values,
                                               k, gt_size_from_end (self, 1) == k);
  return DO (add, gradient, PRODUCT (u, TRANSPOSED (right)));
}
