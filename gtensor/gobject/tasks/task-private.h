/* What the classes of tasks share. */
#pragma once

#include "gtensor/gobject/job-private.h"
#include "gtensor/gobject/tasks/options-private.h"
#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/tasks/images/image-task.h"
#include "gtensor/tasks/text/text-task.h"

#define GT_TEXT_OPTION(field) (1 + offsetof (GtTextOptions, field))
#define GT_IMAGE_OPTION(field) (1 + offsetof (GtImageOptions, field))

void gt_text_task_install (gpointer klass, guint option, GParamSpec *spec);
void gt_image_task_install (gpointer klass, guint option, GParamSpec *spec);

/* These three take what they wrap. NULL gives NULL. */
gpointer gt_text_task_wrap (GType type, GtTextTask *core);
gpointer gt_image_task_wrap (GType type, GtImageTask *core);
GPtrArray *gt_predictions_wrap (GType type, GArray *predictions);

GtPrediction *gt_prediction_peek (gpointer self);

typedef enum
{
  GT_TEXT_EMBED,
  GT_TEXT_SCORE,
  GT_TEXT_CLASSIFY,
  GT_TEXT_RANK,
  GT_N_TEXT_METHODS
} GtTextMethod;

/* Borrowed, and otherwise as in GtTextCall. */
typedef struct
{
  const char *const *items;
  gsize length;
  const char *first;
} GtTexts;

/* The result is a GTensor, or an array of GTensorPredictions. */
gpointer gt_text_task_call (gpointer self, GtTextMethod method, GtTexts texts,
                            GCancellable *cancellable, GError **error);
void gt_text_task_start (gpointer self, GtTextMethod method, GtTexts texts,
                         const GtAsyncCall *call);
gpointer gt_text_task_finish (gpointer self, GtTextMethod method, GAsyncResult *result,
                              GError **error);

/* @image is a GTensor or a GFile. The result is the core's, and is not wrapped. */
gpointer gt_image_task_call (gpointer self, gpointer image, GCancellable *cancellable,
                             GError **error);
void gt_image_task_start (gpointer self, gpointer image, const GtAsyncCall *call);
gpointer gt_image_task_finish (gpointer self, GAsyncResult *result, GError **error);
