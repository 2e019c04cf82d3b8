#include "gtensor/model/fused/join.h"

#include "gtensor/cpu/convolution/images.h"
#include "gtensor/model/fused/layer.h"
#include "gtensor/model/onnx/apply.h"

gboolean
gt_join_take_place (GtStep *step, GtJoinPlace place, GtInts sizes, GtTensor **part, GError **error)
{
  GtTensor *given = gt_step_tensor (step, GT_LAYER_WHOLE);
  GtShape shape;

  gt_shape_init (&shape, sizes);
  shape.sizes[1] = place.total_channels;

  g_autoptr (GtTensor) whole =
      given != NULL ? gt_ref (given) : gt_images_new (GT_FLOAT32, gt_shape_sizes (&shape), error);
  if (whole == NULL)
    return FALSE;
  gt_step_give (step, 1, gt_ref (whole));
  if (whole->numel == 0 || !gt_ints_equal (gt_tensor_sizes (whole), gt_shape_sizes (&shape)))
    return TRUE;
  *part = gt_narrow (whole, 1, place.first_channel, sizes.values[1], error);
  return *part != NULL;
}

static gboolean
run (GtStep *step, GError **error)
{
  GtInts channels = gt_node_get_ints (step->node, "channels");
  GtTensor *whole = gt_step_tensor (step, (int) channels.length);
  g_autofree GtTensor **pieces = gt_step_list_tensors (step);
  gboolean fits = TRUE;
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (whole));
  for (gsize i = 0; i < channels.length; i++)
    {
      shape.sizes[1] = channels.values[i];
      fits &= pieces[i]->dtype == GT_FLOAT32
              && gt_ints_equal (gt_tensor_sizes (pieces[i]), gt_shape_sizes (&shape));
    }
  if (fits)
    return gt_images_join (whole, pieces, channels.length, error)
           && gt_step_give (step, 0, gt_ref (whole));

  GtNode concat = *step->node;
  concat.n_inputs--;
  return gt_onnx_find_op ("", "Concat")
      ->run (&(GtStep){ &concat, step->inputs, step->outputs, step->run }, error);
}

const GtNodeOp gt_fused_join = { "FusedConcat", .run = run };
