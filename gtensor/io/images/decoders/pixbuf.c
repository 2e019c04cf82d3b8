#include "gtensor/io/images/decoders/decoders.h"
#include "gtensor/io/images/image-container.h"

#define STEP_BYTES (64 << 10)

typedef struct
{
  gint64 max_pixels;
  gint64 n_pixels;
} Sizing;

static void
choose_size (GdkPixbufLoader *loader, int width, int height, Sizing *sizing)
{
  sizing->n_pixels = (gint64) width * height;
  if (sizing->n_pixels > GT_IMAGE_MAX_PIXELS)
    {
      GdkPixbufFormat *format = gdk_pixbuf_loader_get_format (loader);
      /* A size of 0 stops GdkPixbuf's own decoders. glycin ignores that, but does render a scalable
       * image at a small size. */
      int side = format != NULL && gdk_pixbuf_format_is_scalable (format) ? 1 : 0;

      gdk_pixbuf_loader_set_size (loader, side, side);
    }
  else if (gt_fit_sides (&width, &height, sizing->max_pixels))
    gdk_pixbuf_loader_set_size (loader, width, height);
}

/* glycin applies a colour profile unless it is invalid, so a byte of each signature is changed. */
static gboolean
feed (GdkPixbufLoader *loader, GBytes *contents, const GtProgress *progress, GError **error)
{
  gsize length;
  const guint8 *data = g_bytes_get_data (contents, &length);
  gsize signature = gt_image_find_profile (contents, 0);

  for (gsize done = 0, step; done < length; done += step)
    {
      gboolean is_signature = done == signature;

      step = is_signature ? 1 : MIN (signature - done, STEP_BYTES);
      if (!gt_progress_step (progress, (double) done / (double) length, error)
          || !gdk_pixbuf_loader_write (loader, is_signature ? (const guint8 *) "-" : data + done,
                                       step, error))
        return FALSE;
      if (is_signature)
        signature = gt_image_find_profile (contents, done + 1);
    }
  return TRUE;
}

gboolean
gt_pixbuf_check_format (GBytes *start, GError **error)
{
  g_autoptr (GdkPixbufLoader) loader = gdk_pixbuf_loader_new ();
  g_autoptr (GError) cause = NULL;

  g_signal_connect (loader, "size-prepared", G_CALLBACK (choose_size), &(Sizing){ 1 });
  gdk_pixbuf_loader_write_bytes (loader, start, &cause);
  gdk_pixbuf_loader_close (loader, NULL);
  return !g_error_matches (cause, GDK_PIXBUF_ERROR, GDK_PIXBUF_ERROR_UNKNOWN_TYPE)
         || gt_refuse_image (cause->message, error);
}

GdkPixbuf *
gt_decode_pixbuf (GBytes *contents, gint64 max_pixels, const GtProgress *progress, GError **error)
{
  g_autoptr (GdkPixbufLoader) loader = gdk_pixbuf_loader_new ();
  g_autoptr (GError) cause = NULL;
  Sizing sizing = { max_pixels };

  g_signal_connect (loader, "size-prepared", G_CALLBACK (choose_size), &sizing);
  gboolean is_written = feed (loader, contents, progress, &cause);
  gdk_pixbuf_loader_close (loader, is_written ? &cause : NULL);

  if (!gt_progress_step (progress, 1, error) || !gt_check_pixel_limit (sizing.n_pixels, error))
    return NULL;
  if (g_error_matches (cause, GDK_PIXBUF_ERROR, GDK_PIXBUF_ERROR_INSUFFICIENT_MEMORY))
    return gt_fail_null (error, GT_ERROR_NO_MEMORY, "%s", cause->message);
  if (cause != NULL || gdk_pixbuf_loader_get_pixbuf (loader) == NULL)
    {
      gt_refuse_image (cause != NULL ? cause->message : _ ("the file has no pixels"), error);
      return NULL;
    }

  GdkPixbuf *upright =
      gdk_pixbuf_apply_embedded_orientation (gdk_pixbuf_loader_get_pixbuf (loader));
  if (upright == NULL)
    return gt_fail_null (error, GT_ERROR_NO_MEMORY,
                         _ ("not enough memory to turn the image upright"));
  return upright;
}
