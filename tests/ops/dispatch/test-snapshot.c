#include "gtensor/base/allocator.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/ops/dispatch/snapshot.h"
#include "gtensor/ops/operators.h"
#include "tests/stress/sanitizer.h"
#include "tests/support/values.h"

#define N_WRITERS 2
#define PART_LENGTH 100000

/* Asserts that taking it copies nothing. */
static GtSnapshot *
share (GTensor *tensor)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (tensor);
  gsize before = gt_allocator_get_used_bytes ();
  GtSnapshot *snapshot = ok (gt_snapshot_new (core, MUST));

  g_assert_cmpuint (gt_allocator_get_used_bytes (), ==, before);
  g_test_queue_destroy (gt_unref, snapshot);
  return snapshot;
}

static void
assert_holds (GtSnapshot *snapshot, const double *values, gsize n_values)
{
  g_autoptr (GtTensor) tensor = ok (gt_snapshot_get (snapshot, MUST));

  assert_values (tensor, values, n_values);
}

static void
write_in_place (GTensor *tensor)
{
  ok (g_tensor_add_out (tensor, tensor, tensor, MUST));
}

static void
write_through_a_view (GTensor *tensor)
{
  ok (g_tensor_zero (keep (g_tensor_narrow (tensor, 0, 1, 1, MUST)), MUST));
}

static void
move_the_memory (GTensor *tensor)
{
  ok (g_tensor_resize (tensor, LIST (1 << 20), MUST));
  ok (g_tensor_zero (tensor, MUST));
}

static void
write_through_an_export (GTensor *tensor)
{
  g_autoptr (GBytes) bytes = ok (g_tensor_export_bytes (tensor, NULL, MUST));

  memset ((gpointer) g_bytes_get_data (bytes, NULL), 0, g_bytes_get_size (bytes));
}

static void
test_writes (void)
{
  void (*const writers[]) (GTensor *) = { write_in_place, write_through_a_view, move_the_memory,
                                          write_through_an_export, g_tensor_release };

  for (gsize i = 0; i < G_N_ELEMENTS (writers); i++)
    {
      GTensor *tensor = VECTOR (1, 2, 3);
      GtSnapshot *first = share (tensor), *second = share (tensor);

      writers[i](tensor);
      assert_holds (first, DOUBLES (1, 2, 3));
      assert_holds (second, DOUBLES (1, 2, 3));
    }
}

static void
test_unseen_writes (void)
{
  float memory[] = { 1, 2, 3 };
  g_autoptr (GTensor) tensor =
      ok (g_tensor_new_from_memory (memory, LIST (3), G_TENSOR_DTYPE_FLOAT32, NULL, NULL, MUST));
  g_autoptr (GtTensor) core = gt_tensor_unwrap (tensor);
  g_autoptr (GtSnapshot) snapshot = ok (gt_snapshot_new (core, MUST));

  memory[1] = 0;
  assert_holds (snapshot, DOUBLES (1, 2, 3));
}

static void
test_sparse (void)
{
  GTensor *indices = keep (g_tensor_new_from_ints (LIST (2, 0), LIST (1, 2), 0, MUST));
  GTensor *values = VECTOR (5, 7);
  GtSnapshot *snapshot =
      share ((GTensor *) keep (g_sparse_coo_tensor_new (indices, values, LIST (3), MUST)));

  ok (g_tensor_zero (indices, MUST));
  ok (g_tensor_zero (values, MUST));
  assert_holds (snapshot, DOUBLES (7, 0, 5));
}

static void
test_dnnl (void)
{
  skip_without_dnnl ();

  GTensor *tensor = keep (g_tensor_to_dnnl (VECTOR (1, 2, 3), MUST));
  GtSnapshot *snapshot = share (tensor);
  ok (g_tensor_zero (tensor, MUST));
  assert_holds (snapshot, DOUBLES (1, 2, 3));
}

static void
test_a_write_between_pieces (void)
{
  GTensor *matrix = keep (g_tensor_reshape (VECTOR (1, 2, 3, 4, 5, 6), LIST (2, 3), MUST));
  GtSnapshot *snapshot = share (keep (g_tensor_transpose (matrix, 0, 1, MUST)));
  g_autoptr (GtTensor) whole = ok (gt_snapshot_open (snapshot, MUST));

  for (int row = 0; row < 3; row++)
    {
      g_autoptr (GtTensor) piece = ok (gt_narrow (whole, 0, row, 1, MUST));
      g_autoptr (GtTensor) read = ok (gt_snapshot_read (snapshot, piece, 2 * (gint64) row, MUST));

      ok (g_tensor_zero (matrix, MUST));
      assert_values (read, DOUBLES (1 + row, 4 + row));
    }
}

static gpointer
zero (gpointer tensor)
{
  g_assert_true (g_tensor_zero (tensor, NULL));
  return NULL;
}

/* Each thread writes a part of its own, so they need no lock. */
static void
test_threads (void)
{
  for (int round = 0; round < 50; round++)
    {
      g_autoptr (GTensor) tensor = ok (g_tensor_ones (
          LIST (N_WRITERS, PART_LENGTH), G_TENSOR_DTYPE_FLOAT32, G_TENSOR_LAYOUT_STRIDED, MUST));
      GtSnapshot *snapshot = share (tensor);
      GThread *threads[N_WRITERS];

      for (int i = 0; i < N_WRITERS; i++)
        threads[i] = g_thread_new (NULL, zero, keep (g_tensor_select (tensor, 0, i, MUST)));
      g_autoptr (GtTensor) held = ok (gt_snapshot_get (snapshot, MUST));
      for (int i = 0; i < N_WRITERS; i++)
        g_thread_join (threads[i]);

      g_autoptr (GtTensor) sum = ok (gt_sum (held, GT_NO_INTS, FALSE, MUST));
      assert_values (sum, DOUBLES (N_WRITERS * PART_LENGTH));
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/snapshot/writes", test_writes);
  g_test_add_func ("/snapshot/unseen-writes", test_unseen_writes);
  g_test_add_func ("/snapshot/sparse", test_sparse);
  g_test_add_func ("/snapshot/dnnl", test_dnnl);
  g_test_add_func ("/snapshot/a-write-between-pieces", test_a_write_between_pieces);
  g_test_add_func ("/snapshot/threads", test_threads);
  return g_test_run ();
}
