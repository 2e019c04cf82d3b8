#include "gtensor/base/object.h"
#include "tests/support/support.h"

static int n_disposals;

static void
count_disposal (GtObject *object)
{
  n_disposals++;
}

static const GtObjectClass counting_class = { .dispose = count_disposal };

static void
test_counts (void)
{
  GtObject *object = gt_object_new (&counting_class, sizeof *object);

  g_assert_true (gt_is_unique (object));
  gt_ref (object);
  gt_weak_ref (object);
  g_assert_cmpuint (gt_use_count (object), ==, 2);
  g_assert_cmpuint (gt_weak_count (object), ==, 2);

  gt_unref (object);
  g_assert_true (gt_weak_lock (object));
  gt_unref (object);
  g_assert_cmpint (n_disposals, ==, 0);

  gt_unref (object);
  g_assert_cmpint (n_disposals, ==, 1);
  g_assert_cmpuint (gt_use_count (object), ==, 0);
  g_assert_cmpuint (gt_weak_count (object), ==, 1);
  g_assert_false (gt_weak_lock (object));
  gt_weak_unref (object);
}

static void
test_immortal (void)
{
  gt_unref (&gt_undefined_tensor);
  gt_ref (&gt_undefined_tensor);
  gt_weak_ref (&gt_undefined_tensor.object);
  g_assert_cmpuint (gt_use_count (&gt_undefined_tensor), ==, 0);
  g_assert_cmpuint (gt_weak_count (&gt_undefined_tensor.object), ==, 0);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/object/counts", test_counts);
  g_test_add_func ("/object/immortal", test_immortal);
  return g_test_run ();
}
