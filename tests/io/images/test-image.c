#include "gtensor/base/allocator.h"
#include "gtensor/io/images/image-container.h"
#include "tests/io/files.h"
#include "tests/io/listener.h"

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
  assert_fails (g_tensor_new_from_image_file (write_png (FALSE, 0), (GTensorImageMode) 6, &error),
                ARGUMENT, "mode");
}

#define TEXT(text) text, sizeof (text) - 1

static gboolean
has_loader (const char *name)
{
  g_autoptr (GSList) formats = gdk_pixbuf_get_formats ();

  for (GSList *each = formats; each != NULL; each = each->next)
    if (g_str_equal (keep_memory (gdk_pixbuf_format_get_name (each->data)), name))
      return TRUE;
  return FALSE;
}

/* Each is a black and a white pixel, and needs its last byte. */
static void
test_every_truncation (void)
{
  static const struct
  {
    const char *data;
    gsize length;
  } files[] = {
    { TEXT ("P1 # 9 9\n2 1\n10\n") },
    { TEXT ("P2\r\n2 1\r\n9\r\n0 9\n") },
    { TEXT ("P3 2 1 1 0 0 0 1 1 1 ") },
    { TEXT ("P4 2 1 \x80") },
    { TEXT ("P5 2 1 65535 \0\0\xff\xff") },
    { TEXT ("P6 2 1 255 \0\0\0\xff\xff\xff") },
    /* With the top row first. */
    { TEXT ("BM\x3e\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0\2\0\0\0\xff\xff\xff\xff\1\0\x18\0"
            "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
            "\0\0\0\xff\xff\xff\0\0") },
    /* In run-length code. */
    { TEXT ("BM\x44\0\0\0\0\0\0\0\x3e\0\0\0\x28\0\0\0\2\0\0\0\1\0\0\0\1\0\x08\0"
            "\1\0\0\0\6\0\0\0\0\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0"
            "\0\0\0\0\xff\xff\xff\0\1\0\1\1\0\1") },
    /* With the oldest header. */
    { TEXT ("BM\x22\0\0\0\0\0\0\0\x1a\0\0\0\x0c\0\0\0\2\0\1\0\1\0\x18\0"
            "\0\0\0\xff\xff\xff\0\0") },
  };

  if (!has_loader ("pnm") || !has_loader ("bmp"))
    {
      g_test_skip ("GdkPixbuf lacks the loaders for PNM and BMP");
      return;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    {
      const char *path = write_file ("whole", files[i].data, files[i].length);

      assert_elements (keep (g_tensor_new_from_image_file (path, G_TENSOR_IMAGE_MODE_GRAY, MUST)),
                       DOUBLES (0, 255));
      for (gsize length = 2; length < files[i].length; length++)
        assert_refused (write_file ("cut", files[i].data, length), "truncated");
    }
}

/* Only their headers are there, so no decoder could have told the size. */
static void
test_limit_comes_before_decoding (void)
{
  static const struct
  {
    const char *data;
    gsize length;
  } files[] = {
    /* After stray bytes, padding, and a thumbnail's frame inside another segment. */
    { TEXT ("\xff\xd8..\xff\xff\xe1\0\x0b\xff\xc0\0\0\x08\0\1\0\1"
            "\xff\xc2\0\x07\x08\x80\0\x20\1\xff\xda\xff\xd9") },
    { TEXT ("GIF89a\0\x80\1\x20") },
    { TEXT ("RIFF\0\0\0\0WEBPVP8X\x0a\0\0\0\0\0\0\0\xff\x7f\0\0\x20\0") },
    { TEXT ("\0\0\0\x0c"
            "ftypavif\0\0\0\x14ispe\0\0\0\0\0\0\0\1\0\0\0\1"
            "\0\0\0\x14ispe\0\0\0\0\0\0\x80\0\0\0\x20\1") },
    { TEXT ("qoif\0\0\x80\0\0\0\x20\1") },
    { TEXT ("BM\0\0\0\0\0\0\0\0\x26\0\0\0\x28\0\0\0\0\x80\0\0\1\x20\0\0\1\0\x08\0"
            "\1\0\0\0\2\0\0\0\0\1") },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autoptr (GBytes) contents = g_bytes_new_static (files[i].data, files[i].length);

      g_assert_cmpuint (gt_image_count_pixels (contents), ==, (guint64) 0x8000 * 0x2001);
      assert_refused (write_file ("huge", files[i].data, files[i].length), "above the limit");
    }
}

#define PROFILE "mntrRGB XYZ 123456789012acsp"

static void
assert_profile_at (const char *data, gsize length, gsize start, gsize expected)
{
  g_autoptr (GBytes) contents = g_bytes_new_static (data, length);

  g_assert_cmpuint (gt_image_find_profile (contents, start), ==, expected);
}

static void
test_profiles_are_found (void)
{
  assert_profile_at (TEXT ("\xff\xd8" PROFILE PROFILE), 0, 26);
  assert_profile_at (TEXT ("\xff\xd8" PROFILE PROFILE), 27, 54);
  assert_profile_at (TEXT ("RIFF....WEBP....acsp" PROFILE), 0, 44);
  assert_profile_at (TEXT ("....ftyp" PROFILE), 0, 32);
  /* These are pixels. */
  assert_profile_at (TEXT ("P5 28 1 255 " PROFILE), 0, 40);
  assert_profile_at (TEXT ("BM" PROFILE), 0, 30);
}

static GTensor *
new_image (GtDType dtype, GtInts sizes)
{
  return keep_object (gt_tensor_wrap (tensor_range (dtype, sizes)));
}

static void
test_pixbufs (void)
{
  GTensor *image = new_image (GT_UINT8, GT_INTS (2, 3));
  gsize before = gt_allocator_get_used_bytes ();
  GdkPixbuf *pixbuf = ok (g_tensor_to_pixbuf (image, MUST));
  GdkPixbuf *corner = gdk_pixbuf_new_subpixbuf (pixbuf, 2, 0, 1, 2);
  GTensor *copy = ok (g_tensor_new_from_pixbuf (corner, G_TENSOR_IMAGE_MODE_RGBA, MUST));

  assert_fails (g_tensor_new_from_pixbuf (image, G_TENSOR_IMAGE_MODE_RGB, &error), TYPE,
                "not a GdkPixbuf");
  g_object_unref (corner);
  g_object_unref (pixbuf);
  assert_elements (copy, DOUBLES (2, 2, 2, 255, 5, 5, 5, 255));
  g_object_unref (copy);
  g_assert_cmpuint (gt_allocator_get_used_bytes (), ==, before);
}

static void
test_async (void)
{
  GFile *file = file_in (new_folder (), "a.PNG");
  GTensor *image = new_image (GT_UINT8, GT_INTS (1, 2, 4));
  Listener listener;

  g_tensor_save_image_to_gfile_async (image, file, G_TENSOR_IMAGE_FORMAT_AUTO, 0, NULL,
                                      HEARD_BY (&listener));
  g_tensor_release (image);
  g_assert_true (ok (g_tensor_save_image_to_gfile_finish (image, await (&listener), MUST)));

  g_tensor_save_image_to_gfile_async (image, file, G_TENSOR_IMAGE_FORMAT_AUTO, 0, NULL,
                                      HEARD_BY (&listener));
  assert_fails (g_tensor_save_image_to_gfile_finish (image, await (&listener), &error), UNDEFINED,
                "save_image");

  g_tensor_new_from_image_gfile_async (file, G_TENSOR_IMAGE_MODE_RGBA, 0, NULL,
                                       HEARD_BY (&listener));
  g_autoptr (GTensor) read = ok (g_tensor_new_from_image_gfile_finish (await (&listener), MUST));
  assert_elements (read, DOUBLES (0, 1, 2, 3, 4, 5, 6, 7));
}

static void
assert_shrinks (const char *name, GtInts sizes, gint64 max_pixels, gint64 height, gint64 width)
{
  GFile *file = file_in (new_folder (), name);
  GTensor *black =
      keep (g_tensor_expand (new_image (GT_UINT8, GT_INTS (1, 1)), sizes.values, 2, MUST));

  ok (g_tensor_save_image_to_gfile (black, file, G_TENSOR_IMAGE_FORMAT_AUTO, 0, NULL, MUST));
  GTensor *read =
      keep (g_tensor_new_from_image_gfile (file, G_TENSOR_IMAGE_MODE_RGB, max_pixels, NULL, MUST));
  g_assert_cmpint (g_tensor_get_size (read, 0, NULL), ==, height);
  g_assert_cmpint (g_tensor_get_size (read, 1, NULL), ==, width);
}

static void
test_shrinking (void)
{
  assert_shrinks ("a.jpg", GT_INTS (400, 600), 15000, 100, 150);
  assert_shrinks ("a.png", GT_INTS (400, 600), 1000, 25, 38);
  assert_shrinks ("a.png", GT_INTS (40, 60), 2400, 40, 60);
  assert_shrinks ("a.png", GT_INTS (40, 60), G_MAXINT64, 40, 60);
  assert_shrinks ("a.png", GT_INTS (400, 600), 1, 1, 1);
  assert_shrinks ("a.png", GT_INTS (1, 900), 9, 1, 9);
  assert_shrinks ("a.jpg", GT_INTS (900, 1), 9, 9, 1);
  assert_fails (g_tensor_new_from_image_gfile (file_in (new_folder (), "a.png"),
                                               G_TENSOR_IMAGE_MODE_RGB, -1, NULL, &error),
                ARGUMENT, "max_pixels");
}

#define assert_not_saved(image, name, quality, code, text)                                         \
  assert_fails (g_tensor_save_image_to_file (image, path_in (folder, name),                        \
                                             G_TENSOR_IMAGE_FORMAT_AUTO, quality, &error),         \
                code, text)

static void
test_bad_images (void)
{
  const char *folder = new_folder ();
  GTensor *pixel = new_image (GT_UINT8, GT_INTS (1, 1));

  assert_not_saved (new_image (GT_FLOAT32, GT_INTS (2, 2)), "a.png", 0, DTYPE, "not float32");
  assert_not_saved (new_image (GT_UINT8, GT_INTS (3, 5, 5)), "a.png", 0, SHAPE, "not [3, 5, 5]");
  assert_not_saved (new_image (GT_UINT8, GT_INTS (0, 5)), "a.png", 0, SHAPE, "not [0, 5]");
  assert_not_saved (new_image (GT_UINT8, GT_INTS (1, 1, 4)), "a.jpg", 0, SHAPE, "no alpha");
  assert_not_saved (keep (g_tensor_expand (pixel, LIST (1, 70000), MUST)), "a.jpg", 0, SHAPE,
                    "65500");
  assert_not_saved (keep (g_tensor_expand (pixel, LIST (70000, 70000), MUST)), "a.png", 0, SHAPE,
                    "limit");
  assert_not_saved (pixel, "a.jpg", 101, ARGUMENT, "not 101");
  assert_not_saved (pixel, "a.webp", 0, ARGUMENT, "a format must be given");
  g_assert_cmpstr (list_folder (folder), ==, "");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/image/modes", test_modes);
  g_test_add_func ("/image/bad-files", test_bad_files);
  g_test_add_func ("/image/every-truncation", test_every_truncation);
  g_test_add_func ("/image/limit-comes-before-decoding", test_limit_comes_before_decoding);
  g_test_add_func ("/image/profiles-are-found", test_profiles_are_found);
  g_test_add_func ("/image/pixbufs", test_pixbufs);
  g_test_add_func ("/image/async", test_async);
  g_test_add_func ("/image/shrinking", test_shrinking);
  g_test_add_func ("/image/bad-images", test_bad_images);
  return g_test_run ();
}
