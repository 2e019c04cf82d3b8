#include "gtensor/core/value/value-equal.h"

#include "gtensor/core/value/dict.h"
#include "gtensor/core/value/payloads.h"
#include "gtensor/core/value/value-hash.h"

/* Two containers under comparison. It holds them, since reading an application's opaque tensor runs
 * code that could drop them. */
typedef struct
{
  GtValue a;
  GtValue b;
  gsize position;
} Pair;

typedef struct
{
  GtTensorsEqualFunc *tensors_equal;
  gboolean is_equal;
  /* A pair that is met again counts as equal: any difference shows where it was first met. This
   * ends cycles, and compares shared parts once. */
  GHashTable *met;
  GPtrArray *stack;
} Comparison;

static guint
pair_hash (gconstpointer data)
{
  const Pair *pair = data;

  return gt_hash_combine (gt_hash_address (pair->a.object), (guintptr) pair->b.object);
}

static gboolean
pair_equal (gconstpointer one, gconstpointer other)
{
  const Pair *x = one;
  const Pair *y = other;

  return x->a.object == y->a.object && x->b.object == y->b.object;
}

static void
pair_free (gpointer data)
{
  Pair *pair = data;

  gt_value_clear (&pair->a);
  gt_value_clear (&pair->b);
  g_free (pair);
}

static void
comparison_clear (Comparison *comparison)
{
  g_clear_pointer (&comparison->stack, g_ptr_array_unref);
  g_clear_pointer (&comparison->met, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Comparison, comparison_clear)

static void
descend (Comparison *comparison, const GtValue *a, const GtValue *b)
{
  if (comparison->met == NULL)
    {
      comparison->met = g_hash_table_new_full (pair_hash, pair_equal, pair_free, NULL);
      comparison->stack = g_ptr_array_new ();
    }
  if (g_hash_table_contains (comparison->met, &(Pair){ *a, *b }))
    return;

  Pair *pair = g_new (Pair, 1);
  *pair = (Pair){ gt_value_copy (a), gt_value_copy (b) };
  g_hash_table_add (comparison->met, pair);
  g_ptr_array_add (comparison->stack, pair);
}

/* For two values of one tag that are not identical: whether they are equal apart from their
 * items. */
static gboolean
shallow_equal (const GtValue *a, const GtValue *b)
{
  switch (a->tag)
    {
    case GT_TAG_COMPLEX:
      return gt_complex_equal (a->number, b->number);
    case GT_TAG_STRING:
      return gt_value_is_same_identity (a, b);
    case GT_TAG_ENUM:
      return g_str_equal (a->member->type_name, b->member->type_name)
             && g_str_equal (a->member->name, b->member->name);
    case GT_TAG_TUPLE:
      return a->container->n_items == b->container->n_items;
    case GT_TAG_LIST:
      return a->list->element_tag == b->list->element_tag
             && a->container->n_items == b->container->n_items;
    case GT_TAG_DICT:
      return a->dict->length == b->dict->length;
    default:
      return FALSE;
    }
}

static gboolean
compare (Comparison *comparison, const GtValue *a, const GtValue *b, GError **error)
{
  comparison->is_equal = gt_value_is (a, b);
  if (comparison->is_equal || a->tag != b->tag || gt_value_is_null (a) || gt_value_is_null (b))
    return TRUE;

  if (a->tag == GT_TAG_TENSOR && comparison->tensors_equal != NULL)
    {
      g_autoptr (GtTensor) one = gt_ref (a->tensor);
      g_autoptr (GtTensor) other = gt_ref (b->tensor);

      return comparison->tensors_equal (one, other, &comparison->is_equal, error);
    }
  comparison->is_equal = shallow_equal (a, b);
  if (comparison->is_equal && gt_value_is_container (a))
    descend (comparison, a, b);
  return TRUE;
}

/* Compares the next items of the innermost pair, or leaves it if there are none. */
static gboolean
step (Comparison *comparison, GError **error)
{
  Pair *pair = comparison->stack->pdata[comparison->stack->len - 1];
  const GtValue *item = gt_container_next (pair->a.container, &pair->position);
  const GtValue *counterpart;

  if (item == NULL)
    {
      g_ptr_array_remove_index (comparison->stack, comparison->stack->len - 1);
      return TRUE;
    }
  if (pair->a.tag == GT_TAG_DICT)
    {
      /* The lookup compares keys, which hold no dicts, so this nests only once. */
      counterpart = gt_dict_lookup (pair->b.dict, item);
      item = gt_container_next (pair->a.container, &pair->position);
    }
  else
    counterpart = gt_sequence_get (pair->b.container, (gint64) pair->position - 1, NULL);

  comparison->is_equal = counterpart != NULL;
  return counterpart == NULL || compare (comparison, item, counterpart, error);
}

gboolean
gt_value_equal_with (const GtValue *a, const GtValue *b, GtTensorsEqualFunc *tensors_equal,
                     gboolean *is_equal, GError **error)
{
  g_auto (Comparison) comparison = { .tensors_equal = tensors_equal };
  gboolean is_ok = compare (&comparison, a, b, error);

  while (is_ok && comparison.is_equal && comparison.stack != NULL && comparison.stack->len > 0)
    is_ok = step (&comparison, error);
  *is_equal = is_ok && comparison.is_equal;
  return is_ok;
}

gboolean
gt_value_is_same_key (const GtValue *a, const GtValue *b)
{
  gboolean is_equal;

  if (a->tag == GT_TAG_TUPLE && b->tag == GT_TAG_TUPLE && a->tuple->hash != b->tuple->hash)
    return FALSE;
  gt_value_equal_with (a, b, NULL, &is_equal, NULL);
  return is_equal;
}
