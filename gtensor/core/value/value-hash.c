#include "gtensor/core/value/value-hash.h"

#include "gtensor/base/error.h"
#include "gtensor/core/value/container.h"
#include "gtensor/core/value/payloads.h"

static gboolean
is_hashable (GtTag tag)
{
  return tag <= GT_TAG_TUPLE;
}

gboolean
gt_tag_check_hashable (GtTag tag, GError **error)
{
  return is_hashable (tag)
         || gt_fail (error, GT_ERROR_TYPE, _ ("%s has no hash"), gt_tag_name (tag));
}

static guint64
double_bits (double real)
{
  guint64 bits = 0;

  /* The two zeros are equal, so they share their bits. */
  if (real != 0)
    memcpy (&bits, &real, sizeof bits);
  return bits;
}

static guint64
payload_bits (const GtValue *value)
{
  switch (value->tag)
    {
    case GT_TAG_BOOL:
      return value->boolean;
    case GT_TAG_INT:
      return value->integer;
    case GT_TAG_DOUBLE:
      return double_bits (value->real);
    case GT_TAG_DEVICE:
      return value->device;
    case GT_TAG_COMPLEX:
      return gt_hash_combine (0, double_bits (value->number->parts[0]))
             ^ double_bits (value->number->parts[1]);
    case GT_TAG_STRING:
      return value->string->hash;
    case GT_TAG_ENUM:
      return gt_hash_combine (g_str_hash (value->member->type_name),
                              g_str_hash (value->member->name));
    case GT_TAG_TUPLE:
      return value->tuple->hash;
    default:
      return (guintptr) value->object;
    }
}

GtTag
gt_value_try_hash (const GtValue *value, guint *hash)
{
  if (!is_hashable (value->tag))
    return value->tag;
  if (value->tag == GT_TAG_TUPLE && value->tuple->unhashable != GT_TAG_ANY)
    return value->tuple->unhashable;

  *hash = gt_value_is_nothing (value) ? 0 : gt_hash_combine (value->tag, payload_bits (value));
  return GT_TAG_ANY;
}
