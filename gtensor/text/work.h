/* One call's progress and first error, and arrays that grow without aborting.
 *
 * The error is sticky: after it, loops end at their next check, and further errors are dropped. So
 * the parts of a tokenizer return nothing, and only the outermost call looks for a failure. */
#pragma once

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/progress.h"

typedef struct
{
  const GtProgress *progress;
  /* What the next poll reports. */
  double fraction;
  /* The checks that are left until that poll. */
  int countdown;
  GError *error;
} GtWork;

gboolean gt_work_poll (GtWork *work);

/* FALSE after an error or a cancel. It is cheap enough to call for each character. */
static inline gboolean
gt_work_continues (GtWork *work)
{
  return G_LIKELY (--work->countdown > 0) || gt_work_poll (work);
}

/* Where a failing call should put its error. */
static inline GError **
gt_work_error (GtWork *work)
{
  work->countdown = 0;
  return work->error == NULL ? &work->error : NULL;
}

#define gt_work_fail(work, code, ...)                                                              \
  g_set_error (gt_work_error (work), gt_error_quark (), code, __VA_ARGS__)
#define gt_work_fail_invalid(work, ...) gt_work_fail (work, GT_ERROR_INVALID_FILE, __VA_ARGS__)

/* For tables far larger than any model's, which could take many times a file's size in memory. */
#define gt_work_fail_too_large(work) gt_work_fail_invalid (work, _ ("the vocabulary is too large"))

/* Hands over the error, if there is one. */
gboolean gt_work_finish (GtWork *work, GError **error);

/* Starts zeroed. Free its items with gt_free(). */
#define GT_ARRAY(Item)                                                                             \
  struct                                                                                           \
  {                                                                                                \
    Item *items;                                                                                   \
    gsize length, capacity;                                                                        \
  }

/* Both yield FALSE if memory is short, and leave the array as it was. */
#define gt_array_reserve(array, count, work)                                                       \
  (G_LIKELY ((count) <= (array)->capacity)                                                         \
   || ((array)->items = gt_array_grow ((array)->items, &(array)->capacity, count,                  \
                                       sizeof *(array)->items, work),                              \
       (count) <= (array)->capacity))
#define gt_array_append(array, item, work)                                                         \
  ({                                                                                               \
    gboolean fits_ = gt_array_reserve (array, (array)->length + 1, work);                          \
    if (fits_)                                                                                     \
      (array)->items[(array)->length++] = item;                                                    \
    fits_;                                                                                         \
  })

gpointer gt_array_grow (gpointer items, gsize *capacity, gsize count, gsize size, GtWork *work);
