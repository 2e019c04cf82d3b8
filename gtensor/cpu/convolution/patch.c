#include "gtensor/cpu/convolution/patch.h"

#include "gtensor/base/allocator.h"

enum
{
  PLANES,
  LINES,
  COLUMNS
};

void
gt_slide_init (GtSlide *slide, const GtWindow *window, const GtTensor *image, const GtTensor *grid,
               gint64 max_box_places)
{
  GtWindow *wide = &slide->window;

  *slide =
      (GtSlide){ .window.rank = GT_MAX_WINDOW_RANK, .n_pixels = 1, .n_places = 1, .n_taps = 1 };
  for (int d = 0; d < GT_MAX_WINDOW_RANK; d++)
    {
      gint64 given = d - (GT_MAX_WINDOW_RANK - window->rank);

      wide->kernel[d] = given < 0 ? 1 : window->kernel[given];
      wide->stride[d] = given < 0 ? 1 : window->stride[given];
      wide->dilation[d] = given < 0 ? 1 : window->dilation[given];
      wide->padding_before[d] = given < 0 ? 0 : window->padding_before[given];
      slide->image[d] = given < 0 ? 1 : image->sizes[given + 2];
      slide->grid[d] = given < 0 ? 1 : grid->sizes[given + 2];
      slide->n_pixels *= slide->image[d];
      slide->n_places *= slide->grid[d];
      slide->n_taps *= wide->kernel[d];
    }

  slide->box_columns = MIN (slide->grid[COLUMNS], max_box_places);
  slide->box_lines = MIN (slide->grid[LINES], max_box_places / slide->box_columns);
  slide->n_boxes = slide->grid[PLANES] * gt_ceil_div (slide->grid[LINES], slide->box_lines)
                   * gt_ceil_div (slide->grid[COLUMNS], slide->box_columns);
}

GtBox
gt_slide_box (const GtSlide *slide, gint64 index)
{
  const gint64 limits[] = { 1, slide->box_lines, slide->box_columns };
  GtBox box = { .n_places = 1 };
  gint64 stride = 1;

  for (int d = COLUMNS; d >= PLANES; d--)
    {
      gint64 count = gt_ceil_div (slide->grid[d], limits[d]);

      box.first[d] = index % count * limits[d];
      box.sizes[d] = MIN (limits[d], slide->grid[d] - box.first[d]);
      box.offset += box.first[d] * stride;
      box.n_places *= box.sizes[d];
      stride *= slide->grid[d];
      index /= count;
    }
  return box;
}

gboolean
gt_slide_patch (const GtSlide *slide, const GtBox *box, gint64 tap, GtPatch *patch)
{
  const GtWindow *window = &slide->window;
  gint64 counts[GT_MAX_WINDOW_RANK];
  gint64 place_stride = 1;
  gint64 pixel_stride = 1;

  patch->places.offset = patch->pixels.offset = 0;
  for (int d = COLUMNS; d >= PLANES; d--)
    {
      gint64 stride = window->stride[d];
      gint64 first_pixel = box->first[d] * stride + tap % window->kernel[d] * window->dilation[d]
                           - window->padding_before[d];
      gint64 begin = gt_ceil_div (MAX (-first_pixel, 0), stride);
      gint64 end = gt_ceil_div (MAX (slide->image[d] - first_pixel, 0), stride);

      counts[d] = MIN (end, box->sizes[d]) - begin;
      if (counts[d] <= 0)
        return FALSE;
      patch->places.offset += begin * place_stride;
      patch->pixels.offset += (first_pixel + begin * stride) * pixel_stride;
      place_stride *= box->sizes[d];
      pixel_stride *= slide->image[d];
      tap /= window->kernel[d];
    }

  patch->columns = counts[COLUMNS];
  patch->lines = counts[LINES];
  patch->places.step = 1;
  patch->places.line_stride = box->sizes[COLUMNS];
  patch->pixels.step = window->stride[COLUMNS];
  patch->pixels.line_stride = window->stride[LINES] * slide->image[COLUMNS];
  return TRUE;
}
