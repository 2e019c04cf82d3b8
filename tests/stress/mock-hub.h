/* A hub on loopback. Every repository has one commit with one file. */
#pragma once

#include "tests/support/support.h"

#define MOCK_COMMIT "0123456789012345678901234567890123456789"
#define MOCK_FILE "vocab.txt"
#define MOCK_CONTENT "[UNK]\n[CLS]\n[SEP]\n"

typedef struct
{
  GSocketListener *listener;
  GCancellable *stop;
  GThread *thread;
} MockHub;

static inline char *
mock_hub_answer (const char *request)
{
  g_autofree char *sum = g_compute_checksum_for_string (G_CHECKSUM_SHA256, MOCK_CONTENT, -1);

  if (strstr (request, "/revision/") != NULL)
    return g_strdup ("{\"sha\": \"" MOCK_COMMIT "\"}");
  if (strstr (request, "/tree/") == NULL)
    return g_strdup (MOCK_CONTENT);
  return g_strdup_printf (
      "[{\"type\": \"file\", \"path\": \"%s\", \"size\": %zu, \"lfs\": {\"oid\": \"%s\"}}]",
      MOCK_FILE, strlen (MOCK_CONTENT), sum);
}

/* A client that was cancelled hangs up at any point. */
static inline void
mock_hub_reply (GSocket *client)
{
  char request[4096] = "";

  for (gssize length = 0, count; strstr (request, "\r\n\r\n") == NULL; length += count)
    if ((count =
             g_socket_receive (client, request + length, sizeof request - 1 - length, NULL, NULL))
        <= 0)
      return;

  g_autofree char *body = mock_hub_answer (request);
  g_autofree char *reply = g_strdup_printf (
      "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s", strlen (body), body);
  g_socket_send (client, reply, strlen (reply), NULL, NULL);
}

static inline gpointer
mock_hub_serve (gpointer data)
{
  const MockHub *hub = data;
  GSocket *client;

  while ((client = g_socket_listener_accept_socket (hub->listener, NULL, hub->stop, NULL)) != NULL)
    {
      mock_hub_reply (client);
      g_object_unref (client);
    }
  return NULL;
}

static inline void
mock_hub_stop (gpointer data)
{
  g_autofree MockHub *hub = data;

  g_cancellable_cancel (hub->stop);
  g_thread_join (hub->thread);
  g_object_unref (hub->stop);
  g_object_unref (hub->listener);
}

/* It serves until the test ends. Gives its endpoint. */
static inline const char *
mock_hub_start (void)
{
  g_autoptr (GSocketAddress) any_port = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GSocketAddress) address = NULL;
  MockHub *hub = g_new (MockHub, 1);

  *hub = (MockHub){ g_socket_listener_new (), g_cancellable_new () };
  ok (g_socket_listener_add_address (hub->listener, any_port, G_SOCKET_TYPE_STREAM,
                                     G_SOCKET_PROTOCOL_TCP, NULL, &address, MUST));
  hub->thread = g_thread_new (NULL, mock_hub_serve, hub);
  g_test_queue_destroy (mock_hub_stop, hub);
  return keep_memory (g_strdup_printf (
      "http://127.0.0.1:%d", g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (address))));
}
