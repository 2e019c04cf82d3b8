/* What the classes that write text share. */
#pragma once

#include "gtensor/gobject/job-private.h"
#include "gtensor/gobject/relay-private.h"
#include "gtensor/gobject/tasks/g-tensor-generation-task.h"
#include "gtensor/gobject/tasks/options-private.h"
#include "gtensor/tasks/generation/generation.h"

#define GT_GENERATION_OPTION(field) (1 + offsetof (GtGenerationOptions, field))
/* The ids of other properties start here. */
#define GT_AFTER_GENERATION_OPTIONS (1 + sizeof (GtGenerationOptions))

/* For the options of a subclass. */
void gt_generation_task_get_option (GObject *self, guint id, GValue *value, GParamSpec *spec);
void gt_generation_task_set_option (GObject *self, guint id, const GValue *value, GParamSpec *spec);

/* While @self is made: it takes @core, or it follows the model and the options of @leader. */
void gt_generation_task_take_core (gpointer self, GtTextGenerator *core);
void gt_generation_task_follow (gpointer self, gpointer leader);

/* NULL if it was constructed bare. */
GtTextGenerator *gt_generation_task_peek (gpointer self);

/* Gives a zeroed @call its generator, and the options as they are now. */
gboolean gt_generation_task_prepare (gpointer self, GtGeneration *call, GError **error);

void gt_generation_task_emit_text (gpointer self, const char *text, GTensorMessage *reply);

GTensorMessage *gt_message_new (const char *role, const char *text);

/* About what a copy of its strings takes. */
gsize gt_message_get_size (GTensorMessage *self);

/* Both notify. */
void gt_message_add_text (GTensorMessage *self, const char *text);
void gt_message_end (GTensorMessage *self, const GtReplyInfo *info);

/* Takes @reply. NULL gives NULL. */
char *gt_message_to_text (GTensorMessage *reply);

/* A call that writes a reply, and streams it to the caller. */
typedef struct GtReplyRequest GtReplyRequest;

struct GtReplyRequest
{
  GtGeneration call;
  gboolean (*run) (GtGeneration *call, const GtProgress *progress, GError **error);
  /* Runs on the caller's side after the reply's last change, however that ended. May be NULL. */
  void (*settle) (GtReplyRequest *request);
  gpointer task;
  GTensorMessage *reply;
  GtRelay *relay;
};

/* The caller fills in the rest of the call, and the two functions. */
GtReplyRequest *gt_reply_request_new (gpointer task, GError **error);
void gt_reply_request_unref (gpointer request);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtReplyRequest, gt_reply_request_unref)

/* These two take the request. If that is NULL, the first gives NULL, and the second ends the call
 * with @error, which it takes. */
GTensorMessage *gt_reply_request_run (GtReplyRequest *request, GCancellable *cancellable,
                                      GError **error);
void gt_reply_request_start (gpointer task, GtReplyRequest *request, GError *error,
                             const GtAsyncCall *call);
GTensorMessage *gt_reply_request_finish (gpointer task, GAsyncResult *result, GError **error);
