#include "gtensor/base/allocator.h"
#include "tests/support/support.h"

#define MIB ((gsize) 1 << 20)

static void
test_alignment_and_accounting (void)
{
  const gsize sizes[] = { 0, 1, 100, 70000, 9 * MIB };

  for (gsize i = 0; i < G_N_ELEMENTS (sizes); i++)
    {
      char *data = ok (gt_alloc (sizes[i], MUST));

      g_assert_cmpuint ((guintptr) data % GT_ALIGNMENT, ==, 0);
      memset (data, 1, sizes[i]);
      g_assert_cmpuint (gt_allocator_get_used_bytes (), >=, sizes[i]);
      g_assert_cmpuint (gt_allocator_get_used_bytes (), <=, sizes[i] + sizes[i] / 8);
      gt_free (data);
      g_assert_cmpuint (gt_allocator_get_used_bytes (), ==, 0);
    }
}

static void
test_reuse (void)
{
  gpointer first = ok (gt_alloc (MIB, MUST));
  guintptr address = (guintptr) first;

  gt_free (first);
  gt_autofree gpointer second = ok (gt_alloc (MIB - 100, MUST));
  g_assert_cmpuint ((guintptr) second, ==, address);
}

static void
test_cache_is_bounded (void)
{
  for (gsize size = MIB; size < 400 * MIB; size += size / 5)
    {
      gt_free (ok (gt_alloc (size, MUST)));
      g_assert_cmpuint (gt_allocator_get_cached_bytes (), <=, GT_CACHE_MAX_BYTES);
    }
  g_assert_cmpuint (gt_allocator_get_cached_bytes (), >, 0);
  gt_allocator_trim ();
  g_assert_cmpuint (gt_allocator_get_cached_bytes (), ==, 0);
}

static void
test_too_large (void)
{
  assert_fails (gt_alloc (G_MAXSIZE - 8, &error), NO_MEMORY, "cannot allocate");
  assert_fails (gt_alloc ((gsize) 1 << 60, &error), NO_MEMORY, "1152921504606846976 bytes");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/allocator/alignment-and-accounting", test_alignment_and_accounting);
  g_test_add_func ("/allocator/reuse", test_reuse);
  g_test_add_func ("/allocator/cache-is-bounded", test_cache_is_bounded);
  g_test_add_func ("/allocator/too-large", test_too_large);
  return g_test_run ();
}
