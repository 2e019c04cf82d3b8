/* GET requests to the hub, and to wherever it redirects them. */
#pragma once

#include "gtensor/io/hub/module.h"

#include <libsoup/soup.h>

struct GtHubClient
{
  const GtHubRepository *repository;
  /* Its path ends in a slash. */
  GUri *endpoint;
  GMainContext *context;
  SoupSession *session;
};

GtHubClient *gt_http_open (const GtHubRepository *repository, GError **error);
void gt_http_close (GtHubClient *client);

typedef struct
{
  SoupMessage *message;
  GInputStream *body;
} GtReply;

void gt_reply_clear (GtReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtReply, gt_reply_clear)

/* Asks for the bytes from @offset on, and fails unless the status is a success. @url may be
 * relative to the endpoint. */
gboolean gt_http_get (GtHubClient *client, const char *url, guint64 offset, GtReply *reply,
                      GError **error);

/* As g_input_stream_read(). A failure is one that gt_http_should_retry() knows. */
gssize gt_http_read (GtHubClient *client, GtReply *reply, void *buffer, gsize size, GError **error);

/* A whole reply, with retries. Its size is taken from @budget, and must not exceed that. @next gets
 * the URL of the next page, or NULL. */
GBytes *gt_http_get_page (GtHubClient *client, const char *url, gsize *budget, char **next,
                          GError **error);

/* Counts a failure. If another attempt may help, it waits, clears @error and returns TRUE. */
gboolean gt_http_should_retry (GtHubClient *client, int *n_failures, GError **error);

/* A sleep that a cancel ends. */
gboolean gt_http_wait (GtHubClient *client, int milliseconds, GError **error);
