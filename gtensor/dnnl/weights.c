#include "gtensor/dnnl/weights.h"

#include "gtensor/core/derived.h"
#include "gtensor/dnnl/buffer.h"
#include "gtensor/dnnl/primitive.h"

typedef struct
{
  GtTensor *weight;
  GtInts sizes;
  GtDnnlLayout *layout;
} Recipe;

typedef struct
{
  GtObject object;
  GtDnnlLayout *layout;
  /* NULL if the weight's own elements have that layout. */
  GtTensor *elements;
} Packing;

static const GtTensor *
source_of (const GtTensor *weight)
{
  return gt_dnnl_is_tensor (weight) ? gt_dnnl_buffer (weight)->elements : weight;
}

static void
packing_dispose (GtObject *object)
{
  gt_unref (((Packing *) object)->layout);
  gt_unref (((Packing *) object)->elements);
}

static gboolean
has_layout (gconstpointer packing, gconstpointer recipe)
{
  return gt_dnnl_layout_equal (((const Packing *) packing)->layout,
                               ((const Recipe *) recipe)->layout);
}

static GtTensor *
reorder (const Recipe *recipe, GError **error)
{
  g_autoptr (GtTensor) elements = gt_dnnl_as_plain_input (recipe->weight, error);
  g_autoptr (GtDnnlLayout) plain =
      elements != NULL ? gt_dnnl_layout_new_plain (GT_FLOAT32, recipe->sizes, error) : NULL;

  return plain != NULL ? gt_dnnl_reorder (elements, plain, recipe->layout, error) : NULL;
}

static gpointer
pack (gconstpointer data, GError **error)
{
  static const GtObjectClass klass = { .dispose = packing_dispose };
  const Recipe *recipe = data;
  g_autoptr (GtTensor) elements = reorder (recipe, error);
  if (elements == NULL)
    return NULL;

  Packing *packing = gt_object_new (&klass, sizeof *packing);
  packing->layout = gt_ref (recipe->layout);
  packing->elements =
      elements->storage != source_of (recipe->weight)->storage ? g_steal_pointer (&elements) : NULL;
  if (packing->elements != NULL)
    gt_dnnl_count (weights_packed);
  return packing;
}

GtTensor *
gt_dnnl_pack_weights (GtTensor *weight, GtInts sizes, GtDnnlLayout *layout, GError **error)
{
  static const GtDerivation derivation = { has_layout, pack };
  Recipe recipe = { weight, sizes, layout };
  g_autoptr (GtObject) packing = gt_derive (&derivation, source_of (weight), &recipe, error);
  if (packing == NULL)
    return NULL;

  GtTensor *elements = ((Packing *) packing)->elements;
  return elements != NULL ? gt_ref (elements) : reorder (&recipe, error);
}
