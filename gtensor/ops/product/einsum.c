/* Reads the equation of einsum. */
#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/product/contraction.h"

#define N_LETTERS (GT_N_LETTER_LABELS / 2)

/* The part of an equation that stands for one tensor. */
typedef struct
{
  GtLabels letters;
  /* How many letters precede the ellipsis, or -1. */
  int ellipsis_at;
} Subscripts;

typedef struct
{
  const char *text;
  const char *next;
  /* The most dimensions that an ellipsis has stood for. */
  int ellipsis_rank;
  gint64 counts[GT_N_LABELS];
  /* The operand that first gave each label a size other than 1, and that size. */
  const GtTensor *sized_by[GT_N_LABELS];
  gint64 sizes[GT_N_LABELS];
} Equation;

/* Labels sort as their letters do in ASCII, which is the order of an implicit output. */
static int
label_of (char letter)
{
  return g_ascii_isupper (letter) ? letter - 'A' : letter - 'a' + N_LETTERS;
}

static const char *
name_of (int label, char *buffer)
{
  buffer[0] = (char) (label < N_LETTERS ? 'A' + label : 'a' + label - N_LETTERS);
  buffer[1] = '\0';
  return label < GT_N_LETTER_LABELS ? buffer : "...";
}

#define NAME(label) name_of (label, (char[2]){ 0 })

static gboolean
take (Equation *equation, const char *token)
{
  while (*equation->next == ' ')
    equation->next++;
  if (strncmp (equation->next, token, strlen (token)) != 0)
    return FALSE;
  equation->next += strlen (token);
  return TRUE;
}

static gboolean
refuse_syntax (const Equation *equation, GError **error)
{
  return gt_fail (error, GT_ERROR_ARGUMENT, _ ("cannot read the equation “%s” from “%s” on"),
                  equation->text, equation->next);
}

static gboolean
read_subscripts (Equation *equation, Subscripts *subscripts, GError **error)
{
  *subscripts = (Subscripts){ .ellipsis_at = -1 };
  while (gt_rank_check (subscripts->letters.length, error))
    {
      if (take (equation, "") && g_ascii_isalpha (*equation->next))
        gt_labels_add (&subscripts->letters, label_of (*equation->next++));
      else if (subscripts->ellipsis_at < 0 && take (equation, "..."))
        subscripts->ellipsis_at = subscripts->letters.length;
      else
        return TRUE;
    }
  return FALSE;
}

/* An ellipsis takes the last labels, which aligns its dimensions at the right. */
static GtLabels
expand (const Subscripts *subscripts, int ellipsis_rank)
{
  GtLabels labels = { 0 };

  for (int i = 0; i <= subscripts->letters.length; i++)
    {
      for (int left = i == subscripts->ellipsis_at ? ellipsis_rank : 0; left > 0; left--)
        gt_labels_add (&labels, GT_N_LABELS - left);
      if (i < subscripts->letters.length)
        gt_labels_add (&labels, subscripts->letters.values[i]);
    }
  return labels;
}

static gboolean
record_sizes (Equation *equation, const GtFactor *factor, GError **error)
{
  const GtTensor *tensor = factor->tensor;

  for (int d = 0; d < tensor->rank; d++)
    {
      int label = factor->labels.values[d];

      for (int earlier = 0; earlier < d; earlier++)
        if (factor->labels.values[earlier] == label && tensor->sizes[earlier] != tensor->sizes[d])
          return gt_fail (error, GT_ERROR_SHAPE,
                          _ ("“%s” stands for unequal dimensions of sizes %s"), NAME (label),
                          GT_SIZES_TEXT (tensor));

      equation->counts[label]++;
      if (tensor->sizes[d] == 1)
        continue;
      if (equation->sized_by[label] != NULL && equation->sizes[label] != tensor->sizes[d])
        return gt_fail (error, GT_ERROR_SHAPE, _ ("sizes %s and %s do not broadcast along “%s”"),
                        GT_SIZES_TEXT (equation->sized_by[label]), GT_SIZES_TEXT (tensor),
                        NAME (label));
      equation->sized_by[label] = tensor;
      equation->sizes[label] = tensor->sizes[d];
    }
  return TRUE;
}

static gboolean
at_end_of_inputs (const Equation *equation)
{
  return *equation->next == '\0' || g_str_has_prefix (equation->next, "->");
}

static gboolean
read_factor (Equation *equation, GtFactor *factor, GError **error)
{
  Subscripts subscripts;

  if (!read_subscripts (equation, &subscripts, error))
    return FALSE;
  if (*equation->next != ',' && !at_end_of_inputs (equation))
    return refuse_syntax (equation, error);

  int ellipsis_rank = factor->tensor->rank - subscripts.letters.length;
  if (ellipsis_rank < 0 || (ellipsis_rank > 0 && subscripts.ellipsis_at < 0))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("the equation “%s” gives %d letters to a tensor of sizes %s"),
                    equation->text, subscripts.letters.length, GT_SIZES_TEXT (factor->tensor));
  equation->ellipsis_rank = MAX (equation->ellipsis_rank, ellipsis_rank);
  factor->labels = expand (&subscripts, ellipsis_rank);
  return record_sizes (equation, factor, error);
}

static gboolean
infer_output (const Equation *equation, Subscripts *subscripts, GError **error)
{
  *subscripts = (Subscripts){ .ellipsis_at = 0 };
  for (int label = 0; label < GT_N_LETTER_LABELS; label++)
    {
      if (equation->counts[label] == 1)
        gt_labels_add (&subscripts->letters, label);
      if (!gt_rank_check (subscripts->letters.length, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_output (Equation *equation, GtLabels *output, GError **error)
{
  Subscripts subscripts;
  GtLabels seen = { 0 };

  if (!(take (equation, "->") ? read_subscripts (equation, &subscripts, error)
                              : infer_output (equation, &subscripts, error)))
    return FALSE;
  if (*equation->next != '\0')
    return refuse_syntax (equation, error);

  for (int i = 0; i < subscripts.letters.length; i++)
    {
      int label = subscripts.letters.values[i];

      if (equation->counts[label] == 0 || gt_labels_have (&seen, label))
        return gt_fail (error, GT_ERROR_ARGUMENT,
                        _ ("“%s” in the output of “%s” is repeated or in no input"), NAME (label),
                        equation->text);
      gt_labels_add (&seen, label);
    }
  *output = expand (&subscripts, equation->ellipsis_rank);
  return TRUE;
}

GtTensor *
gt_einsum_impl (const GtCall *call, const char *equation, GtTensors operands, GError **error)
{
  Equation reader = { .text = equation, .next = equation };
  gt_autofree GtFactor *factors = gt_alloc (operands.length * sizeof *factors, error);
  GtLabels output;

  if (factors == NULL)
    return NULL;
  for (gsize i = 0; i < operands.length; i++)
    {
      factors[i].tensor = operands.values[i];
      if (!read_factor (&reader, &factors[i], error))
        return NULL;
      if (take (&reader, ",") != (i + 1 < operands.length))
        return gt_fail_null (error, GT_ERROR_ARGUMENT,
                             _ ("the equation “%s” is not for %zu tensors"), equation,
                             operands.length);
    }
  if (!read_output (&reader, &output, error))
    return NULL;
  return gt_contract (factors, operands.length, &output, call->dtype, error);
}
