/* A value of any type in 16 bytes: a tag and a payload. */
#pragma once

#include "gtensor/core/generator.h"
#include "gtensor/core/tensor.h"

/* GTensorTag documents these and shares their values. */
typedef enum
{
  /* No value has this tag. As an element type it admits all. */
  GT_TAG_ANY,
  GT_TAG_NONE,
  GT_TAG_BOOL,
  GT_TAG_INT,
  GT_TAG_DOUBLE,
  GT_TAG_DEVICE,
  /* From here on the payload is a counted object. */
  GT_TAG_COMPLEX,
  GT_TAG_STRING,
  GT_TAG_ENUM,
  GT_TAG_TENSOR,
  GT_TAG_STORAGE,
  GT_TAG_TUPLE,
  GT_TAG_LIST,
  GT_TAG_DICT,
  GT_TAG_OBJECT,
  GT_TAG_GENERATOR,
  GT_TAG_QUANTIZER,
  GT_TAG_BLOB,
  GT_TAG_CAPSULE,
  GT_TAG_FOREIGN,
  GT_TAG_FUTURE,
  GT_TAG_RREF,
  GT_N_TAGS
} GtTag;

typedef struct
{
  GtTag tag;
  /* A pointer is never NULL: the undefined tensor stands for null under every tag. */
  union
  {
    gboolean boolean;
    gint64 integer;
    double real;
    GtDevice device;
    GtObject *object;
    struct GtComplex *number;
    struct GtString *string;
    struct GtEnum *member;
    GtTensor *tensor;
    GtStorage *storage;
    struct GtContainer *container; /* any of the next three */
    struct GtTuple *tuple;
    struct GtList *list;
    struct GtDict *dict; /* or an object */
    GtGenerator *generator;
    struct GtQuantizer *quantizer;
    struct GtBlob *blob;
    struct GtCapsule *capsule;
    struct GtForeign *foreign; /* or an RRef */
    struct GtFuture *future;
  };
} GtValue;

G_STATIC_ASSERT (sizeof (GtValue) <= 16);

#define GT_NONE ((GtValue){ .tag = GT_TAG_NONE })
#define GT_BOOL_VALUE(x) ((GtValue){ .tag = GT_TAG_BOOL, .boolean = (x) != FALSE })
#define GT_INT_VALUE(x) ((GtValue){ .tag = GT_TAG_INT, .integer = (x) })
#define GT_DOUBLE_VALUE(x) ((GtValue){ .tag = GT_TAG_DOUBLE, .real = (x) })
#define GT_DEVICE_VALUE(x) ((GtValue){ .tag = GT_TAG_DEVICE, .device = (x) })

const char *gt_tag_name (GtTag tag);

/* Takes @object, for which NULL gives a null value. */
static inline GtValue
gt_value_take (GtTag tag, gpointer object)
{
  return (GtValue){ .tag = tag, .object = object != NULL ? object : &gt_undefined_tensor.object };
}

static inline gboolean
gt_value_is_inline (const GtValue *value)
{
  return value->tag < GT_TAG_COMPLEX;
}

static inline gboolean
gt_value_is_null (const GtValue *value)
{
  return !gt_value_is_inline (value) && value->tensor == &gt_undefined_tensor;
}

/* None, or the undefined tensor, which is identical to it. */
static inline gboolean
gt_value_is_nothing (const GtValue *value)
{
  return value->tag == GT_TAG_NONE || (value->tag == GT_TAG_TENSOR && gt_value_is_null (value));
}

/* A container is never null. */
static inline gboolean
gt_value_is_container (const GtValue *value)
{
  return value->tag >= GT_TAG_TUPLE && value->tag <= GT_TAG_OBJECT;
}

/* Borrows the tensor without touching its count. NULL for any other tag. */
static inline GtTensor *
gt_value_peek_tensor (const GtValue *value)
{
  return value->tag == GT_TAG_TENSOR ? value->tensor : NULL;
}

/* Shares the payload. */
static inline GtValue
gt_value_copy (const GtValue *value)
{
  if (!gt_value_is_inline (value))
    gt_ref (value->object);
  return *value;
}

/* Leaves None. */
static inline GtValue
gt_value_move (GtValue *value)
{
  GtValue moved = *value;

  *value = GT_NONE;
  return moved;
}

/* Leaves None. It uses bounded stack however deep the value is. */
void gt_value_clear (GtValue *value);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtValue, gt_value_clear)

/* Takes @replacement. The old payload goes last, since its destructor may run any code. */
static inline void
gt_value_replace (GtValue *value, GtValue replacement)
{
  g_auto (GtValue) old = *value;

  *value = replacement;
}

/* An array of GtValue that owns them. */
GArray *gt_value_array_new (void);

static inline void
gt_value_array_add (GArray *array, GtValue taken)
{
  g_array_append_val (array, taken);
}

/* Fails unless @value has @tag and, unless it is a tensor, is not null. */
gboolean gt_value_check (const GtValue *value, GtTag tag, GError **error);

static inline guint
gt_value_use_count (const GtValue *value)
{
  return gt_value_is_inline (value) ? 1 : gt_use_count (value->object);
}

/* What identifies a payload that is not inline. */
gconstpointer gt_value_address (const GtValue *value);

/* Inline payloads by value, others by address. */
gboolean gt_value_is (const GtValue *a, const GtValue *b);

/* The same, with strings by content. */
gboolean gt_value_is_same_identity (const GtValue *a, const GtValue *b);
