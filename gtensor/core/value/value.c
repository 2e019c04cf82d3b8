#include "gtensor/core/value/value.h"

#include "gtensor/base/error.h"
#include "gtensor/core/value/payloads.h"

/* How many releases may nest on the stack before the rest are queued. */
#define MAX_RELEASE_DEPTH 32

const char *
gt_tag_name (GtTag tag)
{
  static const char *const names[GT_N_TAGS] = {
    [GT_TAG_ANY] = "Any",
    [GT_TAG_NONE] = "None",
    [GT_TAG_BOOL] = "Bool",
    [GT_TAG_INT] = "Int",
    [GT_TAG_DOUBLE] = "Double",
    [GT_TAG_DEVICE] = "Device",
    [GT_TAG_COMPLEX] = "Complex",
    [GT_TAG_STRING] = "String",
    [GT_TAG_ENUM] = "Enum",
    [GT_TAG_TENSOR] = "Tensor",
    [GT_TAG_STORAGE] = "Storage",
    [GT_TAG_TUPLE] = "Tuple",
    [GT_TAG_LIST] = "List",
    [GT_TAG_DICT] = "Dict",
    [GT_TAG_OBJECT] = "Object",
    [GT_TAG_GENERATOR] = "Generator",
    [GT_TAG_QUANTIZER] = "Quantizer",
    [GT_TAG_BLOB] = "Blob",
    [GT_TAG_CAPSULE] = "Capsule",
    [GT_TAG_FOREIGN] = "Foreign",
    [GT_TAG_FUTURE] = "Future",
    [GT_TAG_RREF] = "RRef",
  };

  return names[tag];
}

/* Disposing of a payload releases the values in it. Past a small depth those are queued for the
 * outermost release on the thread, which drops them one by one. */
static void
release (GtObject *object)
{
  static _Thread_local int depth;
  static _Thread_local GSList *queued;

  if (depth == MAX_RELEASE_DEPTH)
    {
      queued = g_slist_prepend (queued, object);
      return;
    }

  depth++;
  gt_unref (object);
  while (depth == 1 && queued != NULL)
    {
      object = queued->data;
      queued = g_slist_delete_link (queued, queued);
      gt_unref (object);
    }
  depth--;
}

void
gt_value_clear (GtValue *value)
{
  GtValue old = gt_value_move (value);

  if (!gt_value_is_inline (&old))
    release (old.object);
}

GArray *
gt_value_array_new (void)
{
  GArray *array = g_array_new (FALSE, FALSE, sizeof (GtValue));

  g_array_set_clear_func (array, (GDestroyNotify) gt_value_clear);
  return array;
}

gboolean
gt_value_check (const GtValue *value, GtTag tag, GError **error)
{
  if (value->tag != tag)
    /* Translators: both are names of types, such as “Tensor”. */
    return gt_fail (error, GT_ERROR_TYPE, _ ("expected %s, got %s"), gt_tag_name (tag),
                    gt_tag_name (value->tag));
  if (tag != GT_TAG_TENSOR && gt_value_is_null (value))
    /* Translators: %s is the name of a type, such as “Future”. */
    return gt_fail (error, GT_ERROR_UNDEFINED, _ ("the %s is null"), gt_tag_name (tag));
  return TRUE;
}

gconstpointer
gt_value_address (const GtValue *value)
{
  /* An application's object is one thing, however many times it was boxed. */
  if ((value->tag == GT_TAG_FOREIGN || value->tag == GT_TAG_RREF) && !gt_value_is_null (value))
    return g_value_peek_pointer (&value->foreign->held);
  return value->object;
}

gboolean
gt_value_is (const GtValue *a, const GtValue *b)
{
  if (a->tag != b->tag)
    return gt_value_is_nothing (a) && gt_value_is_nothing (b);

  switch (a->tag)
    {
    case GT_TAG_NONE:
      return TRUE;
    case GT_TAG_BOOL:
      return a->boolean == b->boolean;
    case GT_TAG_INT:
      return a->integer == b->integer;
    case GT_TAG_DOUBLE:
      return a->real == b->real;
    case GT_TAG_DEVICE:
      return a->device == b->device;
    default:
      return gt_value_address (a) == gt_value_address (b);
    }
}

gboolean
gt_value_is_same_identity (const GtValue *a, const GtValue *b)
{
  if (a->tag == GT_TAG_STRING && b->tag == GT_TAG_STRING)
    return g_str_equal (a->string->text, b->string->text);
  return gt_value_is (a, b);
}
