#include "gtensor/io/files/source.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/threads.h"
#include "gtensor/io/files/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* Without O_NONBLOCK, opening a pipe would wait for a writer. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK)
/* The least that is worth reading on another thread. */
#define GRAIN_BYTES (256 << 10)

#define RESOURCE_PREFIX "resource://"

#define MILLISECOND G_GINT64_CONSTANT (1000000)
#define SECOND (1000 * MILLISECOND)

static void
source_dispose (GtObject *object)
{
  GtSource *source = (GtSource *) object;

  if (source->descriptor >= 0)
    close (source->descriptor);
  g_bytes_unref (source->head);
  g_bytes_unref (source->contents);
  g_bytes_unref (source->anchor);
  g_free (source->path);
}

static GtSource *
source_new (void)
{
  static const GtObjectClass source_class = { .dispose = source_dispose };
  GtSource *source = gt_object_new0 (&source_class, sizeof *source);

  source->descriptor = -1;
  return source;
}

/* Takes @contents. NULL gives NULL. */
static GtSource *
source_new_in_memory (GBytes *contents, gboolean is_shared, GtStorageFlags flags)
{
  if (contents == NULL)
    return NULL;

  GtSource *source = source_new ();
  source->n_bytes = g_bytes_get_size (contents);
  source->head = g_bytes_new_from_bytes (contents, 0, MIN (source->n_bytes, GT_SOURCE_HEAD_BYTES));
  source->contents = contents;
  source->is_shared = is_shared;
  source->flags = flags;
  return source;
}

GtSource *
gt_source_new_from_bytes (GBytes *bytes)
{
  return source_new_in_memory (g_bytes_ref (bytes), TRUE, GT_STORAGE_READ_ONLY);
}

static GtSource *
open_local (GFile *file, GError **error)
{
  g_autoptr (GtSource) source = source_new ();

  source->path = g_file_get_path (file);
  source->descriptor = open (source->path, OPEN_FLAGS);
  if (source->descriptor < 0 || fstat (source->descriptor, &source->status) != 0)
    gt_fail_with_errno (errno, error);
  else if (!S_ISREG (source->status.st_mode))
    gt_fail_not_regular (error);
  else
    {
      source->n_bytes = source->status.st_size;
      return g_steal_pointer (&source);
    }
  return NULL;
}

static void
unmap (gpointer data)
{
  g_autofree struct iovec *mapping = data;

  munmap (mapping->iov_base, mapping->iov_len);
}

/* GMappedFile would have the kernel reserve memory for writes to every page, which fails for a file
 * that is larger than the memory. */
static GBytes *
map (const GtSource *source, int protection, GError **error)
{
  if (source->n_bytes == 0)
    return g_bytes_new (NULL, 0);

  gpointer data =
      mmap (NULL, source->n_bytes, protection, MAP_PRIVATE | MAP_NORESERVE, source->descriptor, 0);
  if (data == MAP_FAILED)
    {
      gt_fail_with_errno (errno, error);
      return NULL;
    }
  struct iovec mapping = { data, source->n_bytes };
  return g_bytes_new_with_free_func (data, source->n_bytes, unmap,
                                     g_memdup2 (&mapping, sizeof mapping));
}

GtSource *
gt_source_map (GFile *file, GError **error)
{
  g_autoptr (GtSource) local = open_local (file, error);

  return local != NULL ? source_new_in_memory (map (local, PROT_READ | PROT_WRITE, error), TRUE, 0)
                       : NULL;
}

static gint64
count_nanoseconds (struct timespec time)
{
  return CLAMP (time.tv_sec, 0, G_MAXINT64 / SECOND / 2) * SECOND + time.tv_nsec;
}

/* A write in the same tick of the file system's clock as the last one would not show. Most tick
 * with the kernel, every few milliseconds; exFAT does every 10, and FAT every 2 seconds. */
static gboolean
wait_for_next_tick (const struct stat *status, const GtProgress *progress, GError **error)
{
  gint64 fraction = status->st_ctim.tv_nsec;
  gint64 tick = fraction == 0                        ? 2 * SECOND
                : fraction % (10 * MILLISECOND) == 0 ? 10 * MILLISECOND
                                                     : 1;

  for (struct timespec now; gt_progress_step (progress, 0, error); g_usleep (250))
    {
      clock_gettime (CLOCK_REALTIME_COARSE, &now);

      gint64 age = count_nanoseconds (now) - count_nanoseconds (status->st_mtim);
      /* A time far in the future comes from another clock, so waiting would not help. */
      if (age >= tick || age < -20 * MILLISECOND)
        return TRUE;
    }
  return FALSE;
}

static GBytes *
read_stream (GInputStream *stream, gsize expected, const GtProgress *progress, GError **error)
{
  GCancellable *cancellable = gt_progress_get_cancellable (progress);
  /* One extra byte lets the end of the file be seen without growing the buffer. */
  g_autoptr (GtStorage) buffer = gt_storage_new (expected + 1, error);
  gsize length = 0;

  while (buffer != NULL)
    {
      if (!gt_progress_step (progress, (double) length / (double) MAX (expected, length + 1), error)
          || (length == buffer->n_bytes && !gt_storage_reserve (buffer, 2 * length, error)))
        break;

      gssize n_read = g_input_stream_read (stream, buffer->data + length,
                                           MIN (buffer->n_bytes - length, GT_IO_STEP_BYTES),
                                           cancellable, error);
      if (n_read < 0)
        break;
      if (n_read == 0)
        return g_bytes_new_with_free_func (buffer->data, length, gt_unref, gt_ref (buffer));
      length += n_read;
    }
  return NULL;
}

static GBytes *
fetch (GFile *file, const GtProgress *progress, GError **error)
{
  GCancellable *cancellable = gt_progress_get_cancellable (progress);
  g_autoptr (GFileInputStream) stream = g_file_read (file, cancellable, error);
  if (stream == NULL)
    return NULL;

  g_autoptr (GFileInfo) info = g_file_query_info (file, G_FILE_ATTRIBUTE_STANDARD_SIZE,
                                                  G_FILE_QUERY_INFO_NONE, cancellable, NULL);
  guint64 size =
      info != NULL ? g_file_info_get_attribute_uint64 (info, G_FILE_ATTRIBUTE_STANDARD_SIZE) : 0;
  return read_stream (G_INPUT_STREAM (stream), MIN (size, G_MAXSSIZE), progress, error);
}

/* The bytes of a resource that is not compressed, where they lie. NULL for any other file. */
static GBytes *
peek_resource (GFile *file)
{
  g_autofree char *uri = g_file_get_uri (file);
  g_autofree char *path = g_str_has_prefix (uri, RESOURCE_PREFIX)
                              ? g_uri_unescape_string (uri + strlen (RESOURCE_PREFIX), NULL)
                              : NULL;
  guint32 flags;

  return path != NULL && g_resources_get_info (path, 0, NULL, &flags, NULL)
                 && !(flags & G_RESOURCE_FLAGS_COMPRESSED)
             ? g_resources_lookup_data (path, 0, NULL)
             : NULL;
}

GtSource *
gt_source_open (GFile *file, const GtProgress *progress, GError **error)
{
  if (!gt_progress_step (progress, 0, error))
    return NULL;
  if (!gt_file_is_local (file))
    {
      GBytes *resource = peek_resource (file);

      return source_new_in_memory (resource != NULL ? resource : fetch (file, progress, error),
                                   FALSE, 0);
    }

  g_autoptr (GtSource) source = open_local (file, error);
  if (source == NULL || !wait_for_next_tick (&source->status, progress, error))
    return NULL;

  char head[GT_SOURCE_HEAD_BYTES];
  GtExtent extent = { 0, MIN (source->n_bytes, sizeof head) };
  if (!gt_source_read (source, extent, head, NULL, error))
    return NULL;
  source->head = g_bytes_new (head, extent.n_bytes);

  if (gt_descriptor_is_scarce (source->descriptor)
      && (source->anchor = map (source, PROT_READ, NULL)) != NULL)
    {
      close (source->descriptor);
      source->descriptor = -1;
    }
  return g_steal_pointer (&source);
}

static gboolean
is_same_file (const struct stat *a, const struct stat *b)
{
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static gboolean
is_same_time (struct timespec a, struct timespec b)
{
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static gboolean
has_changed (const GtSource *source, int descriptor)
{
  const struct stat *then = &source->status;
  struct stat now;

  if (fstat (descriptor, &now) != 0 || !is_same_file (&now, then) || now.st_size != then->st_size
      || !is_same_time (now.st_mtim, then->st_mtim))
    return TRUE;

  /* A writer such as “cp -p” restores the mtime. The ctime still shows the write, unless a change
   * of name, links or permissions accounts for it. */
  return !is_same_time (now.st_ctim, then->st_ctim) && stat (source->path, &now) == 0
         && is_same_file (&now, then) && now.st_nlink == then->st_nlink
         && now.st_mode == then->st_mode && now.st_uid == then->st_uid
         && now.st_gid == then->st_gid;
}

/* Opens a file that only its anchor mapping holds, under its current name. Sets -1 if it was
 * deleted. */
static gboolean
reopen (const GtSource *source, int *descriptor, GError **error)
{
  gsize start = (gsize) g_bytes_get_data (source->anchor, NULL);
  gsize end = start + gt_round_up ((gint64) source->n_bytes, sysconf (_SC_PAGESIZE));
  g_autofree char *link = g_strdup_printf ("/proc/self/map_files/%zx-%zx", start, end);
  g_autofree char *name = g_file_read_link (link, NULL);
  struct stat status;

  *descriptor = open (name != NULL ? name : source->path, OPEN_FLAGS);
  if (*descriptor < 0)
    return errno == ENOENT || gt_fail_with_errno (errno, error);
  if (fstat (*descriptor, &status) == 0 && !is_same_file (&status, &source->status))
    {
      close (*descriptor);
      *descriptor = -1;
    }
  return TRUE;
}

typedef struct
{
  const GtSource *source;
  int descriptor;
  gsize offset;
  char *buffer;
  /* An errno, or EOF. */
  _Atomic int failure;
} Reading;

static gssize
read_some (const Reading *reading, gsize offset, char *buffer, gsize n_bytes)
{
  const GtSource *source = reading->source;

  if (reading->descriptor >= 0)
    return pread (reading->descriptor, buffer, n_bytes, (off_t) offset);
  if (source->contents != NULL)
    {
      memcpy (buffer, g_bytes_get_region (source->contents, 1, offset, n_bytes), n_bytes);
      return (gssize) n_bytes;
    }

  /* This fails where memcpy() would raise SIGBUS. */
  struct iovec from = { (char *) g_bytes_get_region (source->anchor, 1, offset, n_bytes), n_bytes };
  return process_vm_readv (getpid (), &(struct iovec){ buffer, n_bytes }, 1, &from, 1, 0);
}

static void
read_range (gint64 begin, gint64 end, int thread, gpointer data)
{
  Reading *reading = data;

  while (begin < end && reading->failure == 0)
    {
      gssize n_read =
          read_some (reading, reading->offset + begin, reading->buffer + begin, end - begin);

      if (n_read > 0)
        begin += n_read;
      else if (n_read == 0 || errno != EINTR)
        reading->failure = n_read == 0 ? EOF : errno;
    }
}

static gboolean
read_in_steps (Reading *reading, gsize n_bytes, const GtProgress *progress, GError **error)
{
  int n_threads = gt_threads_for ((gint64) n_bytes, GRAIN_BYTES);

  for (gsize n_done = 0, step; n_done < n_bytes && reading->failure == 0; n_done += step)
    {
      if (!gt_progress_step (progress, (double) n_done / (double) n_bytes, error))
        return FALSE;
      step = MIN (n_bytes - n_done, MAX (n_threads * GT_HUGE_PAGE_SIZE, GT_IO_STEP_BYTES));
      gt_parallel_for ((gint64) step, n_threads, read_range, reading);
      reading->offset += step;
      reading->buffer += step;
    }

  /* Last, since a write changes the time before it changes the data. */
  if (reading->failure == EOF
      || (reading->descriptor >= 0 && has_changed (reading->source, reading->descriptor)))
    return gt_fail (error, GT_ERROR_INVALID_FILE, _ ("the file has changed since it was opened"));
  return reading->failure == 0 || gt_fail_with_errno (reading->failure, error);
}

static gboolean
check_extent (const GtSource *source, GtExtent extent, GError **error)
{
  return (extent.offset <= source->n_bytes && extent.n_bytes <= source->n_bytes - extent.offset)
         || gt_fail (error, GT_ERROR_INVALID_FILE, _ ("the file is truncated"));
}

gboolean
gt_source_read (GtSource *source, GtExtent extent, gpointer buffer, const GtProgress *progress,
                GError **error)
{
  Reading reading = { source, source->descriptor, extent.offset, buffer };

  if (!check_extent (source, extent, error)
      || (source->anchor != NULL && !reopen (source, &reading.descriptor, error)))
    return FALSE;

  gboolean is_read = read_in_steps (&reading, extent.n_bytes, progress, error);
  if (reading.descriptor != source->descriptor)
    close (reading.descriptor);
  return is_read;
}

gboolean
gt_source_check (GtSource *source, GError **error)
{
  return gt_source_read (source, (GtExtent){ 0 }, NULL, NULL, error);
}

GtStorage *
gt_source_read_storage (GtSource *source, GtExtent extent, const GtProgress *progress,
                        GError **error)
{
  g_autoptr (GtStorage) storage =
      check_extent (source, extent, error) ? gt_storage_new (extent.n_bytes, error) : NULL;

  if (storage == NULL)
    return NULL;
  gt_prefault (storage->data, extent.n_bytes);
  return gt_source_read (source, extent, storage->data, progress, error)
             ? g_steal_pointer (&storage)
             : NULL;
}

GBytes *
gt_source_read_bytes (GtSource *source, GtExtent extent, const GtProgress *progress, GError **error)
{
  GtStorage *storage = gt_source_read_storage (source, extent, progress, error);

  return storage != NULL
             ? g_bytes_new_with_free_func (storage->data, extent.n_bytes, gt_unref, storage)
             : NULL;
}
