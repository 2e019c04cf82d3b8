/* A stable MSD radix sort. A part of keys-template.h.
 *
 * A deal is one distribution pass: it scatters keys into buckets that divide the range between the
 * lowest and the highest. A short array gets about one bucket per key, and overfull buckets are
 * dealt again. Every key is then near its final position, which vector comparisons with its
 * neighbours give exactly.
 *
 * The keys of floats grow like logarithms, which would put most data in a few buckets, so their
 * first deal splits by value. Any later one splits by key, which bounds the depth. */
#pragma once

#include "gtensor/cpu/simd/vector.h"
#include "gtensor/cpu/sort/kernels/keys-codec.h"

/* A key is compared with this many on each side, which sorts a bucket of one more. */
#define REACH 7
/* Keys that are prepared at once, in the first-level cache. */
#define CHUNK 512
#define CACHE_LINE 64

#define VECTOR_KEYS ((int) (VECTOR_BYTES / sizeof (Key)))

typedef VECTOR_OF (Key, VECTOR_BYTES) Keys;

/* A float that rises with the key, in either direction of sorting. */
static inline Real
real_of (Key key)
{
  Key bits = key < 0 ? key ^ KEY_MAX : key;
  Real value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

static GtKeySplit
choose_split (GtKeyBounds bounds, int max_buckets, gboolean by_value)
{
  UnsignedKey range = (UnsignedKey) bounds.highest - (UnsignedKey) bounds.lowest;

  if (by_value)
    {
      Real scale = max_buckets / (real_of (bounds.highest) - real_of (bounds.lowest));

      if (isnormal (scale))
        return (GtKeySplit){ max_buckets, 0, bounds.lowest, scale };
    }

  int shift = MAX (__builtin_clzll (max_buckets) - __builtin_clzll (range | 1), 0);
  shift += range >> shift >= (UnsignedKey) max_buckets;
  return (GtKeySplit){ (int) (range >> shift) + 1, shift, bounds.lowest, 0 };
}

static void
find_buckets (guint16 *restrict buckets, const Key *restrict keys, gint64 count, GtKeySplit split)
{
  if (split.scale == 0)
    {
      for (gint64 i = 0; i < count; i++)
        buckets[i] = ((UnsignedKey) keys[i] - (UnsignedKey) split.lowest) >> split.shift;
      return;
    }

  /* Each step rounds monotonically, so the buckets keep the order. */
  Real origin = real_of (split.lowest);
  for (gint64 i = 0; i < count; i++)
    {
      int bucket = (int) ((real_of (keys[i]) - origin) * (Real) split.scale);

      buckets[i] = MIN (bucket, split.n_buckets - 1);
    }
}

typedef struct
{
  Key keys[CHUNK];
  guint16 buckets[CHUNK];
} Chunk;

/* Returns how many keys it loaded. */
static gint64
load_chunk (Chunk *chunk, const GtKeySource *source, gint64 first, const GtKeySplit *split)
{
  gint64 count = MIN (CHUNK, source->count - first);

  encode (chunk->keys, &(GtKeySource){ (const Key *) source->data + first, count, source->order });
  find_buckets (chunk->buckets, chunk->keys, count, *split);
  return count;
}

static void
count_buckets (gint64 *restrict sizes, const GtKeySource *source, const GtKeySplit *split)
{
  Chunk chunk;

  for (gint64 first = 0; first < source->count; first += CHUNK)
    {
      gint64 count = load_chunk (&chunk, source, first, split);

#pragma GCC unroll 4
      for (gint64 i = 0; i < count; i++)
        sizes[chunk.buckets[i]]++;
    }
}

/* The processor's prefetcher follows far fewer streams than there are buckets. */
static inline void
prefetch_next_line (gconstpointer address)
{
  __builtin_prefetch ((gconstpointer) ((guintptr) address + CACHE_LINE), 1, 2);
}

static void
distribute (GtKeyed to, gint64 *restrict places, const GtKeySource *source, const gint64 *indices,
            gint64 first_index, const GtKeySplit *split)
{
  Key *keys = to.keys;
  Chunk chunk;

  for (gint64 first = 0; first < source->count; first += CHUNK)
    {
      gint64 count = load_chunk (&chunk, source, first, split);

#pragma GCC unroll 2
      for (gint64 i = 0; i < count; i++)
        {
          gint64 place = places[chunk.buckets[i]]++;

          keys[place] = chunk.keys[i];
          prefetch_next_line (&keys[place]);
          if (to.indices == NULL)
            continue;
          to.indices[place] = indices != NULL ? indices[first + i] : first_index + first + i;
          prefetch_next_line (&to.indices[place]);
        }
    }
}

typedef struct
{
  guint16 begin;
  guint16 count;
} Range;

G_STATIC_ASSERT (GT_MAX_SHORT_SORT <= G_MAXUINT16);

typedef struct
{
  Key *keys;
  gint64 *indices;
  /* Where they are dealt to. The keys have space for sentinels on both sides. */
  Key *dealt_keys;
  gint64 *dealt_indices;
  guint16 *buckets;
  guint16 *places;
  /* Buckets that must be dealt again. They never overlap, which bounds their number. */
  Range *crowded;
  int n_crowded;
} ShortSort;

static void
place_buckets (ShortSort *sort, Range range, const GtKeySplit *split)
{
  guint16 *restrict places = sort->places;
  const guint16 *restrict buckets = sort->buckets;
  guint limit = gt_key_split_is_exact (split) ? G_MAXUINT : REACH + 1;
  guint place = range.begin;

  memset (places, 0, split->n_buckets * sizeof *places);
#pragma GCC unroll 4
  for (gint64 i = 0; i < range.count; i++)
    places[buckets[i]]++;
#pragma GCC unroll 4
  for (gint64 bucket = 0, n_buckets = split->n_buckets; bucket < n_buckets; bucket++)
    {
      guint size = places[bucket];

      if (G_UNLIKELY (size > limit))
        sort->crowded[sort->n_crowded++] = (Range){ place, size };
      places[bucket] = place;
      place += size;
    }
}

static void
deal (ShortSort *sort, Range range, GtKeyBounds bounds, gboolean by_value)
{
  GtKeySplit split = choose_split (bounds, range.count, by_value);
  const Key *keys = sort->keys + range.begin;

  find_buckets (sort->buckets, keys, range.count, split);
  place_buckets (sort, range, &split);

  ShortSort work = *sort;
#pragma GCC unroll 4
  for (gint64 i = 0; i < range.count; i++)
    {
      gint64 place = work.places[work.buckets[i]]++;

      work.dealt_keys[place] = keys[i];
      if (work.indices != NULL)
        work.dealt_indices[place] = work.indices[range.begin + i];
    }
}

static void
copy_range (GtKeyed to, GtKeyed from, Range range)
{
  memcpy ((Key *) to.keys + range.begin, (Key *) from.keys + range.begin,
          range.count * sizeof (Key));
  if (to.indices != NULL && from.indices != NULL)
    memcpy (to.indices + range.begin, from.indices + range.begin, range.count * sizeof (gint64));
}

/* A key moves up past the lower ones that follow it, and down past the higher ones before it. */
static void
settle (ShortSort sort, gint64 count)
{
  for (int i = 0; i < REACH; i++)
    sort.dealt_keys[-1 - i] = KEY_MIN;
  for (int i = 0; i < REACH + VECTOR_KEYS; i++)
    sort.dealt_keys[count + i] = KEY_MAX;

  for (gint64 first = 0; first < count; first += CHUNK)
    {
      const Key *dealt = sort.dealt_keys + first;
      gint64 length = MIN (CHUNK, count - first);
      Key moves[CHUNK];

      for (gint64 i = 0; i < length; i += VECTOR_KEYS)
        {
          Keys keys = *(const Keys *) &dealt[i];
          Keys move = { 0 };

          /* A comparison that holds gives -1. */
          for (int gap = 1; gap <= REACH; gap++)
            move +=
                (*(const Keys *) &dealt[i - gap] > keys) - (*(const Keys *) &dealt[i + gap] < keys);
          memcpy (&moves[i], &move, sizeof move);
        }
#pragma GCC unroll 4
      for (gint64 i = 0; i < length; i++)
        {
          gint64 place = first + i + moves[i];

          sort.keys[place] = dealt[i];
          if (sort.indices != NULL)
            sort.indices[place] = sort.dealt_indices[first + i];
        }
    }
}

static void
sort_short (GtKeyed items, gint64 count, gboolean by_value, gpointer scratch)
{
  GtKeyBounds bounds = bound (&(GtKeySource){ items.keys, count, GT_PLAIN_KEYS });
  if (bounds.lowest >= bounds.highest)
    return;

  ShortSort sort = { .keys = items.keys, .indices = items.indices, .dealt_indices = scratch };
  sort.dealt_keys = (Key *) (sort.dealt_indices + count) + REACH;
  sort.buckets = (guint16 *) (sort.dealt_keys + count + REACH + VECTOR_KEYS);
  sort.places = sort.buckets + count;
  sort.crowded = (Range *) (sort.places + count);

  GtKeyed dealt = { sort.dealt_keys, sort.dealt_indices };
  if (count <= REACH + 1)
    copy_range (dealt, items, (Range){ 0, count });
  else
    deal (&sort, (Range){ 0, count }, bounds, by_value);

  while (sort.n_crowded > 0)
    {
      Range range = sort.crowded[--sort.n_crowded];

      bounds = bound (&(GtKeySource){ sort.dealt_keys + range.begin, range.count, GT_PLAIN_KEYS });
      if (bounds.lowest == bounds.highest)
        continue;
      copy_range (items, dealt, range);
      deal (&sort, range, bounds, FALSE);
    }
  settle (sort, count);
}
