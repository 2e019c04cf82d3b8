/* Factors are multiplied in pairs, first the pair that frees the most memory. Each pair is one
 * batched matrix product, or an elementwise one where matrices would be too thin. */
#include "gtensor/ops/product/contraction.h"

#include "gtensor/base/allocator.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/product/matrices.h"

/* Bounds the search for a pair, which would otherwise take cubic time in all. */
#define MAX_CANDIDATES 32
/* A batch of shorter dot products is quicker as an elementwise product and a sum. */
#define MIN_DOT_TERMS 32

typedef struct
{
  /* Owned. Their labels are distinct, and their sizes are above 1. */
  GtFactor *factors;
  gsize n_factors;
  GtDType dtype;
  gint64 sizes[GT_N_LABELS];
  /* How many factors have a label, the output counting as one. */
  gint64 uses[GT_N_LABELS];
} Contraction;

/* The labels of two factors, by their part in a matrix product. */
typedef struct
{
  GtLabels batch, rows, terms, columns;
} Roles;

static void
contraction_clear (Contraction *contraction)
{
  for (gsize i = 0; i < contraction->n_factors; i++)
    gt_unref (contraction->factors[i].tensor);
  gt_free (contraction->factors);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Contraction, contraction_clear)

static void
count_uses (Contraction *contraction, const GtLabels *labels, int change)
{
  for (int i = 0; i < labels->length; i++)
    contraction->uses[labels->values[i]] += change;
}

static GtLabels
join (GtLabels first, const GtLabels *second)
{
  for (int i = 0; i < second->length; i++)
    gt_labels_add (&first, second->values[i]);
  return first;
}

/* A double, because a product that is only considered may overflow. */
static double
count_elements (const Contraction *contraction, const GtLabels *labels)
{
  double count = 1;

  for (int i = 0; i < labels->length; i++)
    count *= (double) contraction->sizes[labels->values[i]];
  return count;
}

static gboolean
get_shape (const Contraction *contraction, const GtLabels *labels, GtShape *shape, GError **error)
{
  if (!gt_rank_check (labels->length, error))
    return FALSE;
  for (shape->rank = 0; shape->rank < labels->length; shape->rank++)
    shape->sizes[shape->rank] = contraction->sizes[labels->values[shape->rank]];
  return TRUE;
}

/* What arrange() gives, of @sizes, by operators that record their gradients. */
static GtTensor *
arrange_recorded (const GtFactor *factor, const GtLabels *labels, GtInts sizes, GError **error)
{
  gint64 order[GT_MAX_RANK];
  gint64 first_copy[GT_MAX_RANK];
  int rank = 0;
  const GtTensor *tensor = factor->tensor;

  /* The dimensions in the order of their labels, and then those of size 1. */
  for (int i = 0; i < labels->length; i++)
    for (int d = 0, first = rank; d < tensor->rank; d++)
      if (factor->labels.values[d] == labels->values[i] && tensor->sizes[d] > 1)
        {
          first_copy[rank] = first;
          order[rank++] = d;
        }
  int n_labelled = rank;
  for (int d = 0; d < tensor->rank; d++)
    if (tensor->sizes[d] == 1)
      order[rank++] = d;

  g_autoptr (GtTensor) view = gt_permute (factor->tensor, (GtInts){ order, rank }, error);
  for (int d = n_labelled - 1; d > 0 && view != NULL; d--)
    if (first_copy[d] < d && gt_replace (&view, gt_diagonal (view, 0, d - 1, d, error)))
      gt_replace (&view, gt_movedim (view, GT_INTS (-1), GT_INTS (d - 1), error));
  return view != NULL ? gt_reshape (view, sizes, error) : NULL;
}

/* A view with one dimension for each of @labels, of size 1 where the factor has none. */
static GtTensor *
arrange (const GtFactor *factor, const GtLabels *labels, GError **error)
{
  const GtTensor *tensor = factor->tensor;
  GtGeometry view = { .rank = labels->length, .offset = tensor->offset };

  if (!gt_rank_check (labels->length, error))
    return NULL;
  for (int i = 0; i < view.rank; i++)
    {
      view.sizes[i] = 1;
      for (int d = 0; d < tensor->rank; d++)
        if (factor->labels.values[d] == labels->values[i] && tensor->sizes[d] > 1)
          {
            view.sizes[i] = tensor->sizes[d];
            view.strides[i] += tensor->strides[d];
          }
    }
  return gt_tensor_requires_grad (tensor)
             ? arrange_recorded (factor, labels, (GtInts){ view.sizes, view.rank }, error)
             : gt_tensor_new_view (tensor, &view, error);
}

/* Sums over the labels that nothing else has. */
static gboolean
sum_lone_labels (Contraction *contraction, GtFactor *factor, GError **error)
{
  gint64 dims[GT_MAX_RANK];
  gsize n_dims = 0;
  GtLabels kept = { 0 };

  for (int d = 0; d < factor->labels.length; d++)
    if (contraction->uses[factor->labels.values[d]] == 1)
      dims[n_dims++] = d;
    else
      gt_labels_add (&kept, factor->labels.values[d]);

  factor->labels = kept;
  return n_dims == 0
         || (gt_replace (&factor->tensor, gt_cast (factor->tensor, contraction->dtype, error))
             && gt_replace (&factor->tensor,
                            gt_sum (factor->tensor, (GtInts){ dims, n_dims }, FALSE, error))
             && gt_replace (&factor->tensor, gt_cast (factor->tensor, contraction->dtype, error)));
}

static Roles
assign_roles (const Contraction *contraction, const GtFactor *a, const GtFactor *b)
{
  Roles roles = { 0 };

  for (int d = 0; d < a->labels.length; d++)
    {
      int label = a->labels.values[d];

      gt_labels_add (!gt_labels_have (&b->labels, label) ? &roles.rows
                     : contraction->uses[label] > 2      ? &roles.batch
                                                         : &roles.terms,
                     label);
    }
  for (int d = 0; d < b->labels.length; d++)
    if (!gt_labels_have (&a->labels, b->labels.values[d]))
      gt_labels_add (&roles.columns, b->labels.values[d]);
  return roles;
}

static GtLabels
product_labels (const Roles *roles)
{
  return join (join (roles->batch, &roles->rows), &roles->columns);
}

/* @first is below @second. Outer products come last. */
static void
choose_pair (const Contraction *contraction, gsize *first, gsize *second)
{
  gboolean best_shares = FALSE;
  double best_growth = G_MAXDOUBLE;

  *first = 0;
  *second = 1;
  for (gsize j = 1; j < MIN (contraction->n_factors, MAX_CANDIDATES); j++)
    for (gsize i = 0; i < j; i++)
      {
        const GtFactor *a = &contraction->factors[i];
        const GtFactor *b = &contraction->factors[j];
        Roles roles = assign_roles (contraction, a, b);
        GtLabels labels = product_labels (&roles);
        gboolean shares = roles.batch.length + roles.terms.length > 0;
        double growth =
            count_elements (contraction, &labels) - (double) (a->tensor->numel + b->tensor->numel);

        if (shares > best_shares || (shares == best_shares && growth < best_growth))
          {
            best_shares = shares;
            best_growth = growth;
            *first = i;
            *second = j;
          }
      }
}

static gboolean
ends_in_unit_stride (const GtFactor *factor, const GtLabels *terms)
{
  for (int d = 0; d < factor->labels.length; d++)
    if (factor->labels.values[d] == terms->values[terms->length - 1])
      return factor->tensor->strides[d] == 1;
  return FALSE;
}

static gboolean
suits_matrices (const Contraction *contraction, const Roles *roles, const GtFactor *a,
                const GtFactor *b)
{
  if (roles->terms.length == 0 || roles->batch.length + 2 > GT_MAX_RANK)
    return FALSE;
  return roles->rows.length > 0 || roles->columns.length > 0 || roles->batch.length == 0
         || (count_elements (contraction, &roles->terms) >= MIN_DOT_TERMS
             && ends_in_unit_stride (a, &roles->terms) && ends_in_unit_stride (b, &roles->terms));
}

static GtTensor *
as_matrices (const GtFactor *factor, const GtLabels *batch, const GtLabels *rows,
             const GtLabels *columns, GError **error)
{
  GtLabels labels = join (join (*batch, rows), columns);
  g_autoptr (GtTensor) view = arrange (factor, &labels, error);
  if (view == NULL)
    return NULL;

  GtShape shape;
  gt_shape_init (&shape, (GtInts){ view->sizes, batch->length });
  shape.sizes[shape.rank++] =
      gt_ints_product ((GtInts){ view->sizes + batch->length, rows->length });
  shape.sizes[shape.rank++] = -1;
  return gt_reshape (view, gt_shape_sizes (&shape), error);
}

static GtTensor *
multiply_batches (GtTensor *left, GtTensor *right, GtDType dtype, GError **error)
{
  GtShape shape;

  /* The operator records the gradient, but needs its operands converted beforehand. */
  if (gt_tensor_requires_grad (left) || gt_tensor_requires_grad (right))
    {
      g_autoptr (GtTensor) converted = gt_cast (left, dtype, error);

      return converted != NULL ? gt_matmul (converted, right, error) : NULL;
    }
  gt_shape_init (&shape, gt_tensor_sizes (left));
  shape.sizes[left->rank - 1] = right->sizes[left->rank - 1];
  return gt_multiply_matrices (left, right, NULL, dtype, gt_shape_sizes (&shape), error);
}

static GtTensor *
multiply_matrices (const Contraction *contraction, const Roles *roles, const GtFactor *a,
                   const GtFactor *b, const GtLabels *labels, GError **error)
{
  GtShape shape;

  if (!get_shape (contraction, labels, &shape, error))
    return NULL;
  g_autoptr (GtTensor) left = as_matrices (a, &roles->batch, &roles->rows, &roles->terms, error);
  g_autoptr (GtTensor) right =
      left != NULL ? as_matrices (b, &roles->batch, &roles->terms, &roles->columns, error) : NULL;
  if (right == NULL)
    return NULL;

  g_autoptr (GtTensor) product = multiply_batches (left, right, contraction->dtype, error);
  return product != NULL ? gt_reshape (product, gt_shape_sizes (&shape), error) : NULL;
}

static GtTensor *
multiply_elements (const Contraction *contraction, const GtFactor *a, const GtFactor *b,
                   const GtLabels *labels, GError **error)
{
  g_autoptr (GtTensor) left = arrange (a, labels, error);
  g_autoptr (GtTensor) right = left != NULL ? arrange (b, labels, error) : NULL;

  if (right == NULL || !gt_replace (&left, gt_cast (left, contraction->dtype, error))
      || !gt_replace (&right, gt_cast (right, contraction->dtype, error)))
    return NULL;
  return gt_mul (left, right, error);
}

static gboolean
multiply_best_pair (Contraction *contraction, GError **error)
{
  gsize first, second;

  choose_pair (contraction, &first, &second);
  GtFactor *a = &contraction->factors[first];
  GtFactor *b = &contraction->factors[second];
  Roles roles = assign_roles (contraction, a, b);
  gboolean uses_matrices = suits_matrices (contraction, &roles, a, b);
  GtLabels labels = uses_matrices ? product_labels (&roles) : join (a->labels, &roles.columns);

  if (!gt_replace (&a->tensor, uses_matrices
                                   ? multiply_matrices (contraction, &roles, a, b, &labels, error)
                                   : multiply_elements (contraction, a, b, &labels, error)))
    return FALSE;
  count_uses (contraction, &a->labels, -1);
  count_uses (contraction, &b->labels, -1);
  count_uses (contraction, &labels, 1);
  a->labels = labels;

  gt_unref (b->tensor);
  *b = contraction->factors[--contraction->n_factors];
  return sum_lone_labels (contraction, a, error);
}

/* FALSE if a label has size 0. */
static gboolean
measure_labels (Contraction *contraction, const GtFactor *factors, gsize n_factors)
{
  gboolean has_elements = TRUE;

  for (int label = 0; label < GT_N_LABELS; label++)
    contraction->sizes[label] = 1;
  for (const GtFactor *factor = factors; factor < factors + n_factors; factor++)
    {
      has_elements &= factor->tensor->numel > 0;
      for (int d = 0; d < factor->labels.length; d++)
        if (factor->tensor->sizes[d] != 1)
          contraction->sizes[factor->labels.values[d]] = factor->tensor->sizes[d];
    }
  return has_elements;
}

static gboolean
add_factor (Contraction *contraction, const GtFactor *given, GError **error)
{
  GtFactor *factor = &contraction->factors[contraction->n_factors++];

  *factor = (GtFactor){ NULL };
  for (int d = 0; d < given->labels.length; d++)
    if (given->tensor->sizes[d] > 1 && !gt_labels_have (&factor->labels, given->labels.values[d]))
      gt_labels_add (&factor->labels, given->labels.values[d]);
  count_uses (contraction, &factor->labels, 1);
  return gt_replace (&factor->tensor, arrange (given, &factor->labels, error));
}

/* Zeros, still connected in the graph to each factor that requires a gradient. */
static GtTensor *
sum_no_terms (const GtFactor *factors, gsize n_factors, GtInts sizes, GtDType dtype, GError **error)
{
  g_autoptr (GtTensor) result = gt_zeros (sizes, dtype, GT_LAYOUT_STRIDED, error);

  for (gsize i = 0; i < n_factors && result != NULL; i++)
    if (gt_tensor_requires_grad (factors[i].tensor))
      {
        g_autoptr (GtTensor) term = gt_flatten (factors[i].tensor, 0, -1, error);

        if (term == NULL || !gt_replace (&term, gt_narrow (term, 0, 0, 0, error))
            || !gt_replace (&term, gt_sum (term, GT_NO_INTS, FALSE, error)))
          return NULL;
        gt_replace (&result, gt_add (result, term, error));
      }
  return g_steal_pointer (&result);
}

GtTensor *
gt_contract (const GtFactor *factors, gsize n_factors, const GtLabels *output, GtDType dtype,
             GError **error)
{
  g_auto (Contraction) contraction = { .dtype = gt_dtype_for_compute (dtype) };
  gboolean has_elements = measure_labels (&contraction, factors, n_factors);
  GtShape shape;

  if (!get_shape (&contraction, output, &shape, error))
    return NULL;
  if (!has_elements)
    return sum_no_terms (factors, n_factors, gt_shape_sizes (&shape), dtype, error);
  if ((contraction.factors = gt_alloc (n_factors * sizeof *factors, error)) == NULL)
    return NULL;

  count_uses (&contraction, output, 1);
  for (gsize i = 0; i < n_factors; i++)
    if (!add_factor (&contraction, &factors[i], error))
      return NULL;
  for (gsize i = 0; i < n_factors; i++)
    if (!sum_lone_labels (&contraction, &contraction.factors[i], error))
      return NULL;
  while (contraction.n_factors > 1)
    if (!multiply_best_pair (&contraction, error))
      return NULL;

  g_autoptr (GtTensor) result = arrange (&contraction.factors[0], output, error);
  return result != NULL ? gt_cast (result, dtype, error) : NULL;
}
