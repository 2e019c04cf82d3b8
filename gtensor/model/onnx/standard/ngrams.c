/* TfIdfVectorizer on integers. The pool's n-grams are sorted at load, so that those that begin
 * alike are neighbours, and each further token narrows the range that can still match. */
#include "gtensor/base/allocator.h"
#include "gtensor/model/onnx/apply.h"

#include <stdlib.h>

typedef struct
{
  const gint64 *tokens;
  gint64 length;
  /* Its place in the pool, and so among the indexes and the weights. */
  gsize number;
} Gram;

typedef struct
{
  GtObject object;
  /* Those of the lengths that count. They point into the node's attribute. */
  Gram *grams;
  gsize n_grams;
  gint64 n_columns;
} Pool;

typedef enum
{
  MODE_TF,
  MODE_IDF,
  MODE_TFIDF,
} Mode;

static const char *const modes[] = { "TF", "IDF", "TFIDF", NULL };

static void
pool_dispose (GtObject *object)
{
  gt_free (((Pool *) object)->grams);
}

static const GtObjectClass pool_class = { .dispose = pool_dispose };

static int
compare_grams (const void *left, const void *right)
{
  const Gram *a = left, *b = right;

  for (gint64 i = 0; i < MIN (a->length, b->length); i++)
    if (a->tokens[i] != b->tokens[i])
      return a->tokens[i] < b->tokens[i] ? -1 : 1;
  return (a->length > b->length) - (a->length < b->length);
}

/* FALSE unless the counts cut the pool into whole n-grams, one for each of @n_indexes. */
static gboolean
list_grams (Pool *pool, const GtNode *node, gsize n_indexes)
{
  GtInts tokens = gt_node_get_ints (node, "pool_int64s");
  GtInts starts = gt_node_get_ints (node, "ngram_counts");
  gint64 shortest = gt_node_get_int (node, "min_gram_length", 0);
  gint64 longest = gt_node_get_int (node, "max_gram_length", 0);
  gsize number = 0;

  for (gint64 length = 1; length <= (gint64) starts.length; length++)
    {
      gint64 start = starts.values[length - 1];
      gint64 end = length < (gint64) starts.length ? starts.values[length] : (gint64) tokens.length;

      if (start < 0 || end < start || end > (gint64) tokens.length || (end - start) % length != 0
          || number + (end - start) / length > n_indexes)
        return FALSE;
      for (; start < end; start += length, number++)
        if (length >= shortest && length <= longest)
          pool->grams[pool->n_grams++] =
              (Gram){ .tokens = tokens.values + start, .length = length, .number = number };
    }
  qsort (pool->grams, pool->n_grams, sizeof *pool->grams, compare_grams);
  return number == n_indexes;
}

static gboolean
prepare_pool (GtNode *node, GError **error)
{
  const GtAttribute *weights = gt_node_find_attribute (node, "weights", GT_ATTRIBUTE_FLOATS);
  GtInts indexes = gt_node_get_ints (node, "ngram_indexes");
  gint64 shortest = gt_node_get_int (node, "min_gram_length", 0);
  Pool *pool = gt_object_new (&pool_class, sizeof *pool);

  node->state = &pool->object;
  pool->n_grams = 0;
  pool->n_columns = 0;
  pool->grams = gt_alloc (indexes.length * sizeof *pool->grams, error);
  if (pool->grams == NULL || gt_node_get_choice (node, "mode", modes, error) < 0)
    return FALSE;
  if (gt_node_find_attribute (node, "pool_strings", GT_ATTRIBUTE_STRINGS) != NULL)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("the element type %s is not supported"),
                    "string");
  if (shortest < 1 || gt_node_get_int (node, "max_gram_length", 0) < shortest
      || gt_node_get_int (node, "max_skip_count", 0) < 0)
    return gt_fail (
        error, GT_ERROR_ARGUMENT,
        _ ("the n-gram lengths must be a range from 1 or more, and the skip count at least 0"));
  if (!list_grams (pool, node, indexes.length)
      || (weights != NULL && weights->length != indexes.length))
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the pool, its counts and its weights do not describe %zu n-grams"),
                    indexes.length);

  for (gsize i = 0; i < indexes.length; i++)
    {
      if (indexes.values[i] < 0 || indexes.values[i] == G_MAXINT64)
        return gt_fail (error, GT_ERROR_INDEX, _ ("the n-gram index %" PRId64 " is out of range"),
                        indexes.values[i]);
      pool->n_columns = MAX (pool->n_columns, indexes.values[i] + 1);
    }
  return TRUE;
}

/* The first n-gram from @begin to @end whose token at @place is above @token, or equals it if
 * that @is_inclusive. */
static const Gram *
find_bound (const Gram *begin, const Gram *end, gint64 place, gint64 token, gboolean is_inclusive)
{
  while (begin < end)
    {
      const Gram *middle = begin + (end - begin) / 2;

      if (middle->tokens[place] > token || (is_inclusive && middle->tokens[place] == token))
        end = middle;
      else
        begin = middle + 1;
    }
  return begin;
}

typedef struct
{
  const Pool *pool;
  const gint64 *columns;
  /* NULL stands for ones. */
  const float *weights;
  gboolean counts_once;
  gint64 max_skip;
} Vectorizer;

/* Counts the n-grams that start at the first of @n_tokens and go on @gap apart. FALSE if no wider
 * gap can find any. */
static gboolean
count_from (const Vectorizer *vectorizer, const gint64 *tokens, gint64 n_tokens, gint64 gap,
            float *row)
{
  const Gram *begin = vectorizer->pool->grams;
  const Gram *end = begin + vectorizer->pool->n_grams;
  gint64 place = 0;

  for (; place * gap < n_tokens && begin < end; place++)
    {
      begin = find_bound (begin, end, place, tokens[place * gap], TRUE);
      end = find_bound (begin, end, place, tokens[place * gap], FALSE);
      /* A single token has no gaps, and so counts once. */
      for (; begin < end && begin->length == place + 1; begin++)
        if (place > 0 || gap == 1)
          {
            float weight = vectorizer->weights != NULL ? vectorizer->weights[begin->number] : 1;
            float *total = &row[vectorizer->columns[begin->number]];

            *total = vectorizer->counts_once ? weight : *total + weight;
          }
    }
  return place > 1;
}

static void
count_row (const Vectorizer *vectorizer, const gint64 *tokens, gint64 n_tokens, float *row)
{
  for (gint64 start = 0; start < n_tokens; start++)
    for (gint64 skip = 0; skip <= vectorizer->max_skip; skip++)
      if (!count_from (vectorizer, tokens + start, n_tokens - start, skip + 1, row))
        break;
}

static gboolean
run_tf_idf_vectorizer (GtStep *step, GError **error)
{
  const GtNode *node = step->node;
  const GtAttribute *weights = gt_node_find_attribute (node, "weights", GT_ATTRIBUTE_FLOATS);
  Mode mode = gt_node_get_choice (node, "mode", modes, NULL);
  Vectorizer vectorizer = { .pool = (const Pool *) node->state,
                            .columns = gt_node_get_ints (node, "ngram_indexes").values,
                            .weights = weights != NULL && mode != MODE_TF ? weights->floats : NULL,
                            .counts_once = mode == MODE_IDF,
                            .max_skip = gt_node_get_int (node, "max_skip_count", 0) };
  GtInputSpec tokens = { GT_ANY_INTEGER, .rank = gt_step_tensor (step, 0)->rank < 2 ? 1 : 2 };
  g_autoptr (GtTensor) x = gt_step_expect (step, GT_INPUTS (tokens), error)
                               ? gt_step_read_indices (step, 0, error)
                               : NULL;

  if (x == NULL)
    return FALSE;

  gint64 n_tokens = x->sizes[x->rank - 1];
  gint64 n_columns = vectorizer.pool->n_columns;
  GtTensor *result =
      gt_zeros (x->rank == 2 ? GT_INTS (x->sizes[0], n_columns) : GT_INTS (n_columns), GT_FLOAT32,
                GT_LAYOUT_STRIDED, error);
  for (gint64 row = 0; result != NULL && row * n_tokens < x->numel; row++)
    count_row (&vectorizer, (const gint64 *) gt_tensor_data (x) + row * n_tokens, n_tokens,
               (float *) gt_tensor_data (result) + row * n_columns);
  return gt_step_give (step, 0, result);
}

const GtNodeOp gt_onnx_ngrams[] = {
  { "TfIdfVectorizer", .since = 9, .n_inputs = 1, .run = run_tf_idf_vectorizer,
    .flags = GT_NODE_IS_QUADRATIC, .prepare = prepare_pool,
    GT_ATTRIBUTES (GT_REQUIRED ("mode", STRING), GT_REQUIRED ("ngram_counts", INTS),
                   GT_REQUIRED ("ngram_indexes", INTS), GT_OPTIONAL ("pool_int64s", INTS),
                   GT_OPTIONAL ("pool_strings", STRINGS), GT_OPTIONAL ("weights", FLOATS),
                   GT_REQUIRED ("max_skip_count", INT), GT_REQUIRED ("min_gram_length", INT),
                   GT_REQUIRED ("max_gram_length", INT)) },
  { NULL },
};
