#include "tests/fuzz/models.h"

#include "gtensor/base/quota.h"
#include "gtensor/core/value/container.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/model/run.h"

#include <math.h>

/* These keep a run short. */
#define MAX_INPUT_ELEMENTS (1 << 14)
#define MAX_RUN_BYTES ((gsize) 24 << 20)
#define MAX_STEPS 500

#define SEQUENCE_LENGTH 3

static double
draw_element (GRand *rand, gboolean is_wild)
{
  static const double extremes[] = { NAN, INFINITY, -INFINITY, 0x1p31, -0x1p63, 1e30, 1e-40, -1 };

  if (is_wild && g_rand_int_range (rand, 0, 4) == 0)
    return extremes[g_rand_int_range (rand, 0, G_N_ELEMENTS (extremes))];
  return g_rand_int_range (rand, -2, 10) / 4.0;
}

/* Lays @sizes out in some order, with some dimensions reversed, stepped or broadcast. Returns the
 * elements that this takes. */
static gint64
draw_layout (GRand *rand, GtGeometry *view)
{
  gboolean is_plain = g_rand_boolean (rand);
  int rotation = is_plain ? 0 : g_rand_int_range (rand, 0, GT_MAX_RANK);
  gint64 room = 1;

  for (int i = view->rank - 1; i >= 0; i--)
    {
      int dim = (i + rotation) % view->rank;
      gint64 step = is_plain || g_rand_boolean (rand) ? 1 : g_rand_int_range (rand, -1, 3);
      gint64 reach = (view->sizes[dim] - 1) * ABS (step) * room;

      view->strides[dim] = step * room;
      view->offset += step < 0 ? reach : 0;
      room += reach;
    }
  return room;
}

/* NULL for sizes that are too large. */
static GtTensor *
make_tensor (const GtPort *port, gint64 free_size, GRand *rand)
{
  GtDType dtype = port->dtype != GT_DTYPE_NONE ? port->dtype : GT_FLOAT32;
  GtGeometry view = { .rank = port->rank >= 0 ? port->rank : 1 };
  GtInts sizes = { view.sizes, view.rank };

  for (int d = 0; d < view.rank; d++)
    view.sizes[d] = port->rank >= 0 && port->sizes[d] >= 0 ? port->sizes[d] : free_size;
  if (!gt_sizes_check (sizes, NULL) || gt_ints_product (sizes) > MAX_INPUT_ELEMENTS)
    return NULL;
  if (gt_ints_product (sizes) == 0)
    return gt_tensor_new (dtype, sizes, NULL);

  gint64 room = draw_layout (rand, &view);
  gboolean is_wild = g_rand_int_range (rand, 0, 4) == 0;
  g_autoptr (GtTensor) base = gt_tensor_new (dtype, GT_INTS (room), NULL);
  g_autofree double *values = g_new (double, room);
  for (gint64 i = 0; i < room; i++)
    values[i] = draw_element (rand, is_wild);
  gt_convert (gt_tensor_data (base), dtype, values, GT_FLOAT64, room);
  return gt_tensor_new_view (base, &view, NULL);
}

/* What cannot be made stays None. */
static void
make_input (const GtPort *port, gint64 free_size, GRand *rand, GtValue *input)
{
  if (port->is_optional && g_rand_boolean (rand))
    return;
  if (port->tag == GT_TAG_LIST)
    gt_value_new_list (GT_TAG_TENSOR, NULL, 0, input, NULL);
  for (int i = 0; i < (port->tag == GT_TAG_LIST ? SEQUENCE_LENGTH : 1); i++)
    {
      GtTensor *tensor = make_tensor (port, free_size, rand);
      g_auto (GtValue) item = tensor != NULL ? gt_value_take (GT_TAG_TENSOR, tensor) : GT_NONE;

      if (port->tag != GT_TAG_LIST)
        *input = gt_value_move (&item);
      else if (tensor != NULL)
        gt_list_append (input->list, &item, NULL);
    }
}

/* The producer's name is the seed, which a mutation may change apart from the graph. */
static void
make_inputs (const GtModel *model, gint64 free_size, GtValues *inputs)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (g_str_hash (model->producer_name));

  gt_values_init (inputs, model->inputs->len, NULL);
  for (guint i = 0; i < inputs->length; i++)
    make_input (gt_port_at (model->inputs, i), free_size, rand, &inputs->items[i]);
}

typedef struct
{
  GCancellable *cancellable;
  int n_steps;
} Watch;

static void
count_step (double fraction, gpointer data)
{
  Watch *watch = data;

  g_assert_true (fraction >= 0 && fraction <= 1);
  if (++watch->n_steps == MAX_STEPS)
    g_cancellable_cancel (watch->cancellable);
}

static gboolean
run (GtModel *model, const GtValues *inputs, GtValues *outputs, GError **error)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  GtProgress progress = { cancellable, count_step, &(Watch){ cancellable } };
  g_autoptr (GError) failure = NULL;

  gt_values_init (outputs, model->outputs->len, NULL);
  gt_quota_exchange (MAX_RUN_BYTES);
  gboolean has_run = gt_model_run (model, inputs->items, outputs->items, &progress, NULL, &failure);
  gt_quota_exchange (GT_NO_QUOTA);
  if (has_run)
    {
      g_assert_no_error (failure);
      return TRUE;
    }
  fuzz_check_error (failure);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
is_random (const GtGraph *graph)
{
  for (guint i = 0; i < graph->nodes->len; i++)
    {
      const GtNode *node = graph->nodes->pdata[i];
      guint position = 0;

      if (node->op->flags & GT_NODE_IS_RANDOM)
        return TRUE;
      for (const GtGraph *inner; (inner = gt_node_next_graph (node, &position)) != NULL;)
        if (is_random (inner))
          return TRUE;
    }
  return FALSE;
}

/* This also finds an operator that writes to an input or a weight. */
static void
assert_same (const GtValues *first, const GtValues *second)
{
  for (gsize i = 0; i < first->length; i++)
    {
      const GtTensor *a = gt_value_peek_tensor (&first->items[i]);
      const GtTensor *b = gt_value_peek_tensor (&second->items[i]);

      g_assert_cmpint (first->items[i].tag, ==, second->items[i].tag);
      if (a == NULL)
        continue;
      g_assert_true (a->dtype == b->dtype
                     && gt_ints_equal (gt_tensor_sizes (a), gt_tensor_sizes (b)));
      g_assert_cmpmem (gt_tensor_data (a), gt_tensor_n_bytes (a), gt_tensor_data (b),
                       gt_tensor_n_bytes (b));
    }
}

gboolean
fuzz_model (const void *data, gsize size, GError **error)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GtModel) model = gt_model_new_from_bytes (bytes, NULL, error);
  g_auto (GtValues) inputs = { 0 };
  g_auto (GtValues) other_inputs = { 0 };
  g_auto (GtValues) first = { 0 };
  g_auto (GtValues) second = { 0 };
  g_auto (GtValues) third = { 0 };

  if (model == NULL)
    return FALSE;
  make_inputs (model, 2, &inputs);
  if (!run (model, &inputs, &first, error))
    return FALSE;
  if (run (model, &inputs, &second, NULL) && !is_random (model->graph))
    assert_same (&first, &second);
  make_inputs (model, (gint64) (g_str_hash (model->producer_name) % 5), &other_inputs);
  run (model, &other_inputs, &third, NULL);
  return TRUE;
}
