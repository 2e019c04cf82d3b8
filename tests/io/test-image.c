#include "tests/support/support.h"

#include <gdk-pixbuf/gdk-pixbuf.h>

/* Two rows of one pixel, so that an RGB row needs padding. */
static const char *
write_png (gboolean has_alpha, gsize missing_bytes)
{
  static const guint8 pixels[] = { 255, 0, 0, 9, 10, 20, 30, 40 };
  g_autoptr (GdkPixbuf) pixbuf =
      gdk_pixbuf_new_from_data (pixels, GDK_COLORSPACE_RGB, has_alpha, 8, 1, 2, 4, NULL, NULL);
  g_autofree char *data = NULL;
  gsize length;

  ok (gdk_pixbuf_save_to_buffer (pixbuf, &data, &length, "png", MUST, NULL));
  return write_file ("misnamed.JPG", data, length - missing_bytes);
}

static void
test_modes (void)
{
  for (int has_alpha = FALSE; has_alpha <= TRUE; has_alpha++)
    {
      const char *path = write_png (has_alpha, 0);
      g_autoptr (GTensor) rgb =
          ok (g_tensor_new_from_image_file (path, G_TENSOR_IMAGE_MODE_RGB, MUST));
      g_autoptr (GTensor) gray =
          ok (g_tensor_new_from_image_file (path, G_TENSOR_IMAGE_MODE_GRAY, MUST));
      g_autoptr (GTensor) rgba =
          ok (g_tensor_new_from_image_file (path, G_TENSOR_IMAGE_MODE_RGBA, MUST));

      g_assert_cmpint (g_tensor_get_size (rgb, 0, NULL), ==, 2);
      assert_elements (rgb, DOUBLES (255, 0, 0, 10, 20, 30));
      assert_elements (gray, DOUBLES (76, 18));
      assert_elements (rgba,
                       DOUBLES (255, 0, 0, has_alpha ? 9 : 255, 10, 20, 30, has_alpha ? 40 : 255));
    }
}

static void
assert_refused (const char *path, const char *text)
{
  assert_fails (g_tensor_new_from_image_file (path, G_TENSOR_IMAGE_MODE_RGB, &error), INVALID_FILE,
                text);
}

static void
test_bad_files (void)
{
  assert_refused (write_file ("notes.png", "just text", 9), "notes.png: not a readable image");
  for (gsize missing = 1; missing < 60; missing++)
    assert_refused (write_png (FALSE, missing), "truncated");
  assert_refused (write_file ("empty.png", "", 0), "empty.png: not a readable image");
  assert_fails (g_tensor_new_from_image_file (write_png (FALSE, 0), (GTensorImageMode) 3, &error),
                ARGUMENT, "mode");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/image/modes", test_modes);
  g_test_add_func ("/image/bad-files", test_bad_files);
  return g_test_run ();
}
