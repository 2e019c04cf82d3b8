#include "gtensor/modules/hub/http.h"

#include "gtensor/base/error.h"

#define MAX_REDIRECTS 10
#define MAX_ATTEMPTS 4
#define FIRST_RETRY_MILLISECONDS 200
#define SLEEP_MILLISECONDS 10
#define STATUS_TOO_MANY_REQUESTS 429

/* No message quotes a URL, which may hold a password or a signature. */
static GUri *
parse_url (GUri *base, const char *url, GError **error)
{
  g_autoptr (GUri) uri = g_uri_parse_relative (base, url, SOUP_HTTP_URI_FLAGS, NULL);
  const char *scheme = uri != NULL ? g_uri_get_scheme (uri) : "";
  gboolean is_secure = g_str_equal (scheme, "https");

  if ((!is_secure && !g_str_equal (scheme, "http")) || *(g_uri_get_host (uri) ?: "") == '\0')
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                         base == NULL ? _ ("the endpoint is no HTTP or HTTPS address")
                                      : _ ("the server redirects to no HTTP or HTTPS address"));
  else if (!is_secure && base != NULL && g_str_equal (g_uri_get_scheme (base), "https"))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                         _ ("the server redirects from HTTPS to HTTP"));
  else if (is_secure && !g_tls_backend_supports_tls (g_tls_backend_get_default ()))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                         _ ("HTTPS needs glib-networking, which is not installed"));
  else
    return g_steal_pointer (&uri);
  return NULL;
}

GtHubClient *
gt_http_open (const GtHubRepository *repository, GError **error)
{
  const GtHubOptions *options = repository->options;

  for (const char *at = options->token ?: ""; *at != '\0'; at++)
    if (!g_ascii_isgraph (*at))
      {
        g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                             _ ("the token has a character that no token has"));
        return NULL;
      }

  g_autofree char *url = g_build_path ("/", options->endpoint, "/", NULL);
  GUri *endpoint = parse_url (NULL, url, error);
  if (endpoint == NULL)
    return NULL;

  GtHubClient *client = g_new (GtHubClient, 1);
  *client = (GtHubClient){ repository, endpoint, g_main_context_new () };
  /* The session's sources stay off the app's main loop. The proxy resolver, which the app shares,
   * must hear of new settings there. */
  g_proxy_resolver_get_default ();
  g_main_context_push_thread_default (client->context);
  client->session =
      soup_session_new_with_options ("timeout", options->timeout, "user-agent", "gtensor", NULL);
  /* A range counts the bytes of the file, not of its compressed form. */
  soup_session_remove_feature_by_type (client->session, SOUP_TYPE_CONTENT_DECODER);
  return client;
}

void
gt_http_close (GtHubClient *client)
{
  g_object_unref (client->session);
  while (g_main_context_iteration (client->context, FALSE))
    continue;
  g_main_context_pop_thread_default (client->context);
  g_main_context_unref (client->context);
  g_uri_unref (client->endpoint);
  g_free (client);
}

void
gt_reply_clear (GtReply *reply)
{
  g_clear_object (&reply->body);
  g_clear_object (&reply->message);
}

static gboolean
is_same_origin (GUri *a, GUri *b)
{
  return g_str_equal (g_uri_get_scheme (a), g_uri_get_scheme (b))
         && g_ascii_strcasecmp (g_uri_get_host (a), g_uri_get_host (b)) == 0
         && g_uri_get_port (a) == g_uri_get_port (b);
}

static gboolean
send_request (GtHubClient *client, GUri *uri, guint64 offset, GtReply *reply, GError **error)
{
  const char *token = client->repository->options->token;

  gt_reply_clear (reply);
  reply->message = soup_message_new_from_uri (SOUP_METHOD_GET, uri);
  /* libsoup would take our headers along to any host. */
  soup_message_add_flags (reply->message, SOUP_MESSAGE_NO_REDIRECT);

  SoupMessageHeaders *headers = soup_message_get_request_headers (reply->message);
  if (token != NULL && *token != '\0' && is_same_origin (uri, client->endpoint))
    {
      g_autofree char *value = g_strconcat ("Bearer ", token, NULL);
      soup_message_headers_replace (headers, "Authorization", value);
    }
  if (offset > 0)
    soup_message_headers_set_range (headers, (goffset) offset, -1);

  reply->body =
      soup_session_send (client->session, reply->message, client->repository->cancellable, error);
  if (reply->body == NULL && !g_cancellable_is_cancelled (client->repository->cancellable))
    g_prefix_error (error, _ ("cannot reach %s: "), g_uri_get_host (uri));
  return reply->body != NULL;
}

static gboolean
check_status (guint status, GError **error)
{
  /* The hub answers 401 for a repository that does not exist, too. */
  if (status == SOUP_STATUS_UNAUTHORIZED || status == SOUP_STATUS_FORBIDDEN)
    return gt_hub_fail (error, G_IO_ERROR_PERMISSION_DENIED,
                        _ ("access is refused (HTTP %u): check the name; a gated or private "
                           "repository needs the token of an account that may read it"),
                        status);
  if (status == SOUP_STATUS_NOT_FOUND)
    return gt_hub_fail (error, G_IO_ERROR_NOT_FOUND,
                        _ ("the server has no such repository, revision or file (HTTP 404)"));

  gboolean is_busy = status == STATUS_TOO_MANY_REQUESTS || SOUP_STATUS_IS_SERVER_ERROR (status);
  return SOUP_STATUS_IS_SUCCESSFUL (status)
         || gt_hub_fail (error, is_busy ? G_IO_ERROR_BUSY : G_IO_ERROR_FAILED,
                         _ ("the server answers with HTTP %u"), status);
}

static const char *
get_header (GtReply *reply, const char *name)
{
  return soup_message_headers_get_one (soup_message_get_response_headers (reply->message), name);
}

gboolean
gt_http_get (GtHubClient *client, const char *url, guint64 offset, GtReply *reply, GError **error)
{
  for (int i = 0; i <= MAX_REDIRECTS; i++)
    {
      GUri *base = i == 0 ? client->endpoint : soup_message_get_uri (reply->message);
      g_autoptr (GUri) uri = parse_url (base, url, error);

      if (uri == NULL || !send_request (client, uri, offset, reply, error))
        return FALSE;

      guint status = soup_message_get_status (reply->message);
      url = get_header (reply, "Location");
      if (!SOUP_STATUS_IS_REDIRECTION (status) || url == NULL)
        return check_status (status, error);
    }
  return gt_hub_fail (error, G_IO_ERROR_TOO_MANY_LINKS, _ ("the server redirects too often"));
}

gssize
gt_http_read (GtHubClient *client, GtReply *reply, void *buffer, gsize size, GError **error)
{
  GCancellable *cancellable = client->repository->cancellable;
  g_autoptr (GError) cause = NULL;
  gssize n_read = g_input_stream_read (reply->body, buffer, size, cancellable, &cause);

  /* TCP, TLS and HTTP/2 each have their own errors for a lost connection. */
  if (n_read < 0 && !g_cancellable_set_error_if_cancelled (cancellable, error))
    g_set_error (error, G_IO_ERROR,
                 g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_TIMED_OUT)
                     ? G_IO_ERROR_TIMED_OUT
                     : G_IO_ERROR_PARTIAL_INPUT,
                 _ ("the transfer broke off: %s"), cause->message);
  return n_read;
}

static char *
find_next_page (GtReply *reply)
{
  g_autoptr (GRegex) regex = g_regex_new ("<([^<>]*)>; *rel=\"?next", G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match (regex, get_header (reply, "Link") ?: "", 0, &match)
             ? g_match_info_fetch (match, 1)
             : NULL;
}

static GBytes *
try_page (GtHubClient *client, const char *url, gsize *budget, char **next, GError **error)
{
  g_auto (GtReply) reply = { 0 };
  g_autoptr (GByteArray) page = g_byte_array_new ();
  guint8 buffer[8192];
  gssize n_read;

  if (!gt_http_get (client, url, 0, &reply, error))
    return NULL;
  while ((n_read = gt_http_read (client, &reply, buffer, sizeof buffer, error)) > 0)
    if (g_byte_array_append (page, buffer, n_read)->len > *budget)
      {
        g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                             _ ("the server’s reply is too long"));
        return NULL;
      }
  if (n_read < 0)
    return NULL;

  *budget -= page->len;
  if (next != NULL)
    *next = find_next_page (&reply);
  return g_byte_array_free_to_bytes (g_steal_pointer (&page));
}

GBytes *
gt_http_get_page (GtHubClient *client, const char *url, gsize *budget, char **next, GError **error)
{
  GError *cause = NULL;
  int n_failures = 0;

  do
    {
      GBytes *page = try_page (client, url, budget, next, &cause);
      if (page != NULL)
        return page;
    }
  while (gt_http_should_retry (client, &n_failures, &cause));
  g_propagate_error (error, cause);
  return NULL;
}

gboolean
gt_http_should_retry (GtHubClient *client, int *n_failures, GError **error)
{
  static const GIOErrorEnum passing[] = { G_IO_ERROR_TIMED_OUT, G_IO_ERROR_PARTIAL_INPUT,
                                          G_IO_ERROR_CONNECTION_CLOSED, G_IO_ERROR_BUSY };

  for (gsize i = 0; i < G_N_ELEMENTS (passing); i++)
    if (g_error_matches (*error, G_IO_ERROR, (int) passing[i]) && ++*n_failures < MAX_ATTEMPTS)
      {
        g_clear_error (error);
        return gt_http_wait (client, FIRST_RETRY_MILLISECONDS << (*n_failures - 1), error);
      }
  return FALSE;
}

gboolean
gt_http_wait (GtHubClient *client, int milliseconds, GError **error)
{
  for (; milliseconds > 0; milliseconds -= SLEEP_MILLISECONDS)
    {
      if (g_cancellable_set_error_if_cancelled (client->repository->cancellable, error))
        return FALSE;
      g_usleep (SLEEP_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
    }
  return TRUE;
}
