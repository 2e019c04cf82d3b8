/* A real limit on memory, under which oneDNN, OpenMP and GLib can fail too. Each trial is a child
 * of a process in which the library has yet to start a thread or generate code. */
#include "config.h"

#include "gtensor/base/allocator.h"
#include "tests/stress/workloads.h"

#include <malloc.h>

#define MIB ((gsize) 1 << 20)
#define LARGE_TASK ((Task){ 1, 100, 100 })

#define skip_unless_limits_work()                                                                  \
  skip_if_emulated ("ignores a limit on the address space");                                       \
  if (IS_SANITIZED)                                                                                \
    {                                                                                              \
      g_test_skip ("a sanitizer cannot run under a limit on the address space");                   \
      return;                                                                                      \
    }

/* TRUE in the child, which has @n_bytes left and must end with _exit(). The parent waits for it. */
static gboolean
fork_with_headroom (gsize n_bytes)
{
  pid_t child = fork ();

  if (child == 0)
    {
      alarm (120);
      set_limit (RLIMIT_AS, measure_process (0) + n_bytes);
      return TRUE;
    }
  if (wait_for (child) != 0)
    g_error ("the child with %zu MiB to spare died", n_bytes / MIB);
  return FALSE;
}

static void
assert_no_memory (GError *taken)
{
  g_autoptr (GError) error = taken;

  g_assert_error (error, G_TENSOR_ERROR, G_TENSOR_ERROR_NO_MEMORY);
}

static void
sweep_headroom (Workload *workload, const Shared *shared)
{
  for (gsize room = 1; room < 200; room += g_test_slow () ? 1 : 2 + room / 4)
    if (fork_with_headroom (room * MIB))
      {
        GError *error = NULL;

        if (!workload (shared, LARGE_TASK, &error))
          {
            assert_no_memory (error);
            set_limit (RLIMIT_AS, RLIM_INFINITY);
            assert_works (workload, shared, LARGE_TASK);
          }
        _exit (0);
      }
}

/* GLib starts a thread for this type, and aborts if it cannot. The heap of that thread is spare
 * room for all that follows, so the tests that call this come last. */
static void
prepare_for_async_calls (void)
{
  g_type_ensure (G_TYPE_TASK);
  g_usleep (G_USEC_PER_SEC / 10);
}

static void
test_any_headroom (void)
{
  skip_unless_limits_work ();

  Shared shared = shared_new ();
  ok (gtensor_set_num_threads (4, MUST));
  for (gsize i = 0; i < G_N_ELEMENTS (workloads); i++)
    {
      if (workloads[i] == infer_async)
        prepare_for_async_calls ();
      g_test_message ("workload %zu", i);
      sweep_headroom (workloads[i], &shared);
    }
}

/* Makes tensors until that fails. */
static GPtrArray *
fill_memory (gint64 numel)
{
  GPtrArray *tensors = g_ptr_array_new_full (1 << 18, g_object_unref);
  GError *error = NULL;

  for (GTensor *tensor; (tensor = g_tensor_empty (LIST (numel), G_TENSOR_DTYPE_FLOAT32,
                                                  G_TENSOR_LAYOUT_STRIDED, &error))
                        != NULL;)
    g_ptr_array_add (tensors, tensor);
  assert_no_memory (error);
  g_assert_cmpuint (tensors->len, >, 0);
  return tensors;
}

static void
test_filling_up (void)
{
  skip_unless_limits_work ();

  Shared shared = shared_new ();
  prepare_for_async_calls ();
  ok (gtensor_set_num_threads (2, MUST));
  for (gint64 numel = 1; numel < 5000000; numel *= 40)
    if (fork_with_headroom (96 * MIB))
      {
        /* A thread's own arena would take 64 MiB of what is freed. */
        g_assert_true (mallopt (M_ARENA_MAX, 1));

        GPtrArray *tensors = fill_memory (numel);
        GError *error = NULL;

        for (gsize i = 0; i < G_N_ELEMENTS (workloads); i++)
          if (!workloads[i](&shared, LARGE_TASK, &error))
            assert_no_memory (g_steal_pointer (&error));
        g_ptr_array_unref (tensors);
        for (gsize i = 0; i < G_N_ELEMENTS (workloads); i++)
          assert_works (workloads[i], &shared, LARGE_TASK);
        _exit (0);
      }
}

/* All the scores would take 256 MiB. */
static void
test_attention_gradient (void)
{
  skip_unless_limits_work ();
  if (!fork_with_headroom (64 * MIB))
    return;

  ok (gtensor_set_num_threads (1, MUST));
  GTensor *x =
      ok (g_tensor_ones (LIST (8192, 8), G_TENSOR_DTYPE_FLOAT32, G_TENSOR_LAYOUT_STRIDED, MUST));
  ok (g_tensor_set_requires_grad (x, TRUE, MUST));
  ok (g_tensor_backward (ok (g_tensor_attention (x, x, x, NULL, FALSE, 0, MUST)), x, FALSE, MUST));
  /* Each value has the weight 1 / 8192 for each query, and equal values leave the scores no say. */
  assert_elements (ok (g_tensor_mean (g_tensor_get_grad (x), NULL, 0, FALSE, MUST)), DOUBLES (1));
  _exit (0);
}

static void
test_cache_is_given_up (void)
{
  skip_unless_limits_work ();
  if (!fork_with_headroom (128 * MIB))
    return;

  GTensor *many = keep (g_tensor_expand (VECTOR (1), LIST (8 * MIB), MUST));
  gsize length;

  gt_free (ok (gt_alloc (80 * MIB, MUST)));
  gt_free (ok (gt_alloc (96 * MIB, MUST)));
  g_assert_cmpuint (gt_allocator_get_cached_bytes (), ==, 96 * MIB);
  g_free (ok (g_tensor_to_doubles (many, &length, MUST)));
  _exit (0);
}

/* Each asks for little data, but for many structs or a copy from GLib's allocator. */
static void
test_many_small_things (void)
{
  skip_unless_limits_work ();

  const gsize length = 4000000;
  GTensor *many = keep (g_tensor_expand (VECTOR (1), LIST (length), MUST));
  g_autofree gint64 *zeros = g_new0 (gint64, length);
  g_autofree double *scales = ok (g_tensor_to_doubles (many, &(gsize){ 0 }, MUST));
  g_autoptr (GVariant) variant = g_variant_ref_sink (
      g_variant_new_fixed_array (G_VARIANT_TYPE_INT64, zeros, length, sizeof *zeros));
  GIValue *list = keep (g_ivalue_new_from_variant (variant, MUST));

  gtensor_trim_memory ();
  if (!fork_with_headroom (24 * MIB))
    return;
  assert_fails (g_tensor_unstack (many, 0, &error), NO_MEMORY, "cannot allocate");
  assert_fails (g_tensor_split (many, LIST (1), 0, &error), NO_MEMORY, "cannot allocate");
  assert_fails (g_tensor_quantizer_new_per_channel (scales, length, zeros, length, 0,
                                                    G_TENSOR_DTYPE_INT8, &error),
                NO_MEMORY, "cannot allocate");
  assert_fails (g_ivalue_new_from_variant (variant, &error), NO_MEMORY, "cannot allocate");
  assert_fails (g_ivalue_to_variant (list, &error), NO_MEMORY, "cannot allocate");
  assert_fails (g_ivalue_get_elements (list, &error), NO_MEMORY, "cannot allocate");
  assert_fails (g_ivalue_deepcopy (list, &error), NO_MEMORY, "no memory");
  _exit (0);
}

static GBytes *
new_long_model (int n_nodes)
{
  g_autoptr (GString) text = g_string_new ("in e0 float32 [1];");

  for (int i = 0; i < n_nodes; i++)
    g_string_append_printf (text, "e%d = Neg e%d;", i + 1, i);
  g_string_append_printf (text, "out e%d;", n_nodes);
  return pack_model (parse_model (text->str));
}

static GBytes *
new_long_archive (int n_tensors)
{
  g_autoptr (GString) text = g_string_new ("12345678{");

  for (int i = 0; i < n_tensors; i++)
    g_string_append_printf (text, "\"%d\":{\"dtype\":\"U8\",\"shape\":[0],\"data_offsets\":[0,0]},",
                            i);
  text->str[text->len - 1] = '}';
  memcpy (text->str, &(guint64){ GUINT64_TO_LE (text->len - 8) }, 8);
  return g_string_free_to_bytes (g_steal_pointer (&text));
}

/* Their parsers and graphs allocate through GLib. */
static void
test_long_files (void)
{
  skip_unless_limits_work ();

  g_autoptr (GBytes) model = new_long_model (40000);
  g_autoptr (GBytes) archive = new_long_archive (20000);

  /* Making them has left gaps in the heap. */
  for (gsize n_free = mallinfo2 ().fordblks; n_free > 256; n_free -= 256)
    keep_memory (g_malloc (192));
  for (gsize room = 1; room < 80; room += g_test_slow () ? 1 : 2 + room / 3)
    for (int is_model = 0; is_model < 2; is_model++)
      if (fork_with_headroom (room * MIB))
        {
          GError *error = NULL;

          if (is_model)
            g_tensor_model_new_from_bytes (model, &error);
          else
            g_tensor_archive_new_from_bytes (archive, &error);
          if (error != NULL || room == 1)
            assert_no_memory (error);
          _exit (0);
        }
}

static void
test_too_many_threads (void)
{
  skip_unless_limits_work ();

  Shared shared = shared_new ();
  if (!fork_with_headroom (256 * MIB))
    return;
  /* Their stacks would not fit, but the scratch memory for them does. */
  ok (gtensor_set_num_threads (64, MUST));
  assert_works (multiply, &shared, LARGE_TASK);
  _exit (0);
}

#ifdef GT_HAVE_LAPACK
/* OpenBLAS would hang or exit without room for its buffers. */
static void
test_lapack (void)
{
  skip_unless_limits_work ();

  for (gsize room = 32; room < 1200; room += g_test_slow () ? 16 : 100)
    if (fork_with_headroom (room * MIB))
      {
        GTensor *matrix = ok (g_tensor_eye (200, 200, 0, G_TENSOR_DTYPE_FLOAT64, MUST));
        GTensor *batch = ok (g_tensor_expand (matrix, LIST (4, 200, 200), MUST));
        GError *error = NULL;

        if (g_tensor_inv (matrix, &error) == NULL || g_tensor_inv (batch, &error) == NULL)
          assert_no_memory (error);
        _exit (0);
      }
}
#endif

int
main (int argc, char **argv)
{
  restart_without_slices (argv);
  test_init (&argc, &argv);
  g_test_add_func ("/memory-limit/attention-gradient", test_attention_gradient);
  g_test_add_func ("/memory-limit/cache-is-given-up", test_cache_is_given_up);
#ifdef GT_HAVE_LAPACK
  g_test_add_func ("/memory-limit/lapack", test_lapack);
#endif
  g_test_add_func ("/memory-limit/too-many-threads", test_too_many_threads);
  g_test_add_func ("/memory-limit/long-files", test_long_files);
  g_test_add_func ("/memory-limit/many-small-things", test_many_small_things);
  g_test_add_func ("/memory-limit/any-room", test_any_headroom);
  g_test_add_func ("/memory-limit/filling-up", test_filling_up);
  return g_test_run ();
}
