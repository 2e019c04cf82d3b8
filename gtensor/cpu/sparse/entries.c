#include "gtensor/cpu/sparse/entries.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/sparse/key-sort.h"
#include "gtensor/cpu/sparse/sparse-kernel.h"

/* With more dense elements than this per value, coalescing first takes less memory than a dense
 * accumulator in double precision. */
#define MAX_ELEMENTS_PER_VALUE 8

void
gt_entries_clear (GtEntries *entries)
{
  gt_free (entries->keys);
  gt_unref (entries->values);
}

static gint64 *
new_integers (gint64 count, GError **error)
{
  return gt_alloc (count * sizeof (gint64), error);
}

static void
replace_keys (GtEntries *entries, gint64 *keys, gint64 count)
{
  gt_free (entries->keys);
  entries->keys = keys;
  entries->count = count;
}

static GtInts
block_sizes (const GtEntries *entries)
{
  return (GtInts){ entries->shape.sizes + entries->sparse_dim,
                   entries->shape.rank - entries->sparse_dim };
}

static gboolean
split_blocks (GtEntries *entries, int sparse_dim, GError **error)
{
  gint64 pieces =
      gt_ints_product ((GtInts){ block_sizes (entries).values, sparse_dim - entries->sparse_dim });
  gint64 *keys = new_integers (entries->count * pieces, error);
  if (keys == NULL)
    return FALSE;

  for (gint64 i = 0; i < entries->count; i++)
    for (gint64 piece = 0; piece < pieces; piece++)
      keys[i * pieces + piece] = entries->keys[i] * pieces + piece;
  replace_keys (entries, keys, entries->count * pieces);
  entries->sparse_dim = sparse_dim;
  return TRUE;
}

gboolean
gt_entries_read (GtEntries *entries, const GtTensor *sparse, int sparse_dim, GError **error)
{
  gt_shape_init (&entries->shape, gt_tensor_sizes (sparse));
  entries->sparse_dim = gt_sparse_dim (sparse);
  entries->count = gt_sparse_nnz (sparse);
  entries->keys = new_integers (entries->count, error);
  if (entries->keys == NULL || !gt_sparse_read_keys (sparse, entries->keys, error))
    return FALSE;

  entries->values = gt_cpu_contiguous (sparse->parts[GT_SPARSE_VALUES], sparse->dtype, error);
  return entries->values != NULL
         && (sparse_dim <= entries->sparse_dim || split_blocks (entries, sparse_dim, error));
}

/* Counts the bytes that are set and, unless @places is NULL, lists them. */
static gint64
find_set (const guint8 *mask, gint64 length, gint64 *places)
{
  gint64 count = 0;

  for (gint64 start = 0; start < length; start += sizeof (guint64))
    {
      gint64 end = MIN (start + (gint64) sizeof (guint64), length);
      guint64 word = 1;

      if (end - start == sizeof word)
        memcpy (&word, mask + start, sizeof word);
      for (gint64 i = start; word != 0 && i < end; i++)
        if (mask[i] != 0)
          {
            if (places != NULL)
              places[count] = i;
            count++;
          }
    }
  return count;
}

gboolean
gt_entries_find (GtEntries *entries, GtTensor *dense, GError **error)
{
  g_autoptr (GtTensor) elements = gt_cpu_contiguous (dense, dense->dtype, error);
  g_autoptr (GtTensor) mask = elements != NULL ? gt_cpu_clone (elements, GT_BOOL, error) : NULL;
  if (mask == NULL)
    return FALSE;

  gt_shape_init (&entries->shape, gt_tensor_sizes (dense));
  entries->sparse_dim = dense->rank;
  entries->count = find_set (gt_tensor_data (mask), mask->numel, NULL);
  if ((entries->keys = new_integers (entries->count, error)) == NULL
      || (entries->values = gt_tensor_new (dense->dtype, GT_INTS (entries->count), error)) == NULL)
    return FALSE;

  const char *from = gt_tensor_data (elements);
  char *to = gt_tensor_data (entries->values);
  gint64 size = gt_dtype_size (dense->dtype);
  find_set (gt_tensor_data (mask), mask->numel, entries->keys);
  for (gint64 i = 0; i < entries->count; i++)
    memcpy (to + i * size, from + entries->keys[i] * size, size);
  return TRUE;
}

/* Entries are added one by one, so floats need a wide sum to match a pairwise one. */
static GtDType
widest_like (GtDType dtype)
{
  switch (gt_dtype_category (dtype))
    {
    case GT_CATEGORY_FLOAT:
      return GT_FLOAT64;
    case GT_CATEGORY_COMPLEX:
      return GT_COMPLEX128;
    default:
      return dtype;
    }
}

/* A new tensor of @sizes, in which each entry's block is added to the one that @places names. */
static GtTensor *
accumulate (const GtEntries *entries, const gint64 *places, GtInts sizes, gboolean has_duplicates,
            GError **error)
{
  GtDType sum_dtype =
      (has_duplicates ? widest_like : gt_dtype_for_compute) (entries->values->dtype);
  g_autoptr (GtTensor) values = gt_cpu_contiguous (entries->values, sum_dtype, error);
  g_autoptr (GtTensor) sums = values != NULL ? gt_tensor_new (sum_dtype, sizes, error) : NULL;
  if (sums == NULL)
    return NULL;

  gt_cpu_fill_int (sums, 0);
  GT_ISA_SELECT (gt_kernel_sparse)
      ->scatter_add[sum_dtype](gt_tensor_data (sums), places, gt_tensor_data (values),
                               entries->count, gt_ints_product (block_sizes (entries)));
  return gt_cpu_contiguous (sums, entries->values->dtype, error);
}

/* The values as @count blocks, with each entry's at its place. */
static GtTensor *
move_values (const GtEntries *entries, const gint64 *places, gint64 count, GError **error)
{
  return accumulate (entries, places, GT_INTS (count, gt_ints_product (block_sizes (entries))),
                     count < entries->count, error);
}

gboolean
gt_entries_merge (GtEntries *entries, GError **error)
{
  if (gt_keys_increase (entries->keys, entries->count))
    return TRUE;

  gt_autofree GtSortedKey *sorted = gt_keys_sort (entries->keys, entries->count, error);
  gt_autofree gint64 *places = sorted != NULL ? new_integers (entries->count, error) : NULL;
  if (places == NULL)
    return FALSE;

  gint64 count = 0;
  for (gint64 i = 0; i < entries->count; i++)
    {
      count += i == 0 || sorted[i].key != sorted[i - 1].key;
      entries->keys[count - 1] = sorted[i].key;
      places[sorted[i].position] = count - 1;
    }
  if (!gt_replace (&entries->values, move_values (entries, places, count, error)))
    return FALSE;
  entries->count = count;
  return TRUE;
}

gboolean
gt_entries_cast (GtEntries *entries, GtDType dtype, GError **error)
{
  return entries->values->dtype == dtype
         || (gt_entries_merge (entries, error)
             && gt_replace (&entries->values, gt_cpu_clone (entries->values, dtype, error)));
}

gboolean
gt_entries_drop_zeros (GtEntries *entries, GError **error)
{
  g_auto (GtEntries) kept = { 0 };

  if (!gt_entries_find (&kept, entries->values, error))
    return FALSE;
  for (gint64 i = 0; i < kept.count; i++)
    entries->keys[i] = entries->keys[kept.keys[i]];
  entries->count = kept.count;
  return gt_replace (&entries->values, g_steal_pointer (&kept.values));
}

static void
join (gpointer to, gconstpointer first, gsize first_bytes, gconstpointer second, gsize second_bytes)
{
  memcpy (to, first, first_bytes);
  memcpy ((char *) to + first_bytes, second, second_bytes);
}

gboolean
gt_entries_append (GtEntries *entries, const GtEntries *other, GError **error)
{
  GtTensor *first = entries->values;
  GtTensor *second = other->values;
  g_autoptr (GtTensor) values =
      gt_tensor_new (first->dtype, GT_INTS (first->numel + second->numel), error);
  gint64 *keys = values != NULL ? new_integers (entries->count + other->count, error) : NULL;
  if (keys == NULL)
    return FALSE;

  join (keys, entries->keys, entries->count * sizeof *keys, other->keys,
        other->count * sizeof *keys);
  join (gt_tensor_data (values), gt_tensor_data (first), gt_tensor_n_bytes (first),
        gt_tensor_data (second), gt_tensor_n_bytes (second));
  replace_keys (entries, keys, entries->count + other->count);
  return gt_replace (&entries->values, g_steal_pointer (&values));
}

/* Gives the entries @shape. A step along old dimension d adds @weights[d] to a new key. */
static void
rekey (GtEntries *entries, const GtShape *shape, const gint64 *weights)
{
  for (gint64 i = 0; i < entries->count && entries->sparse_dim > 0; i++)
    {
      gint64 rest = entries->keys[i];
      gint64 key = 0;

      for (int d = entries->sparse_dim - 1; d > 0; d--)
        {
          key += rest % entries->shape.sizes[d] * weights[d];
          rest /= entries->shape.sizes[d];
        }
      entries->keys[i] = key + rest * weights[0];
    }
  entries->shape = *shape;
}

void
gt_entries_transpose (GtEntries *entries, int dim0, int dim1)
{
  GtShape shape = entries->shape;
  gint64 weights[GT_MAX_RANK];

  shape.sizes[dim0] = entries->shape.sizes[dim1];
  shape.sizes[dim1] = entries->shape.sizes[dim0];
  gt_default_strides ((GtInts){ shape.sizes, entries->sparse_dim }, weights);

  gint64 weight0 = weights[dim0];
  weights[dim0] = weights[dim1];
  weights[dim1] = weight0;
  rekey (entries, &shape, weights);
}

void
gt_entries_collapse (GtEntries *entries, GtDimSet dims)
{
  GtShape shape = entries->shape;
  gint64 weights[GT_MAX_RANK] = { 0 };
  gint64 weight = 1;

  for (int d = entries->sparse_dim - 1; d >= 0; d--)
    if (dims & 1U << d)
      shape.sizes[d] = 1;
    else
      {
        weights[d] = weight;
        weight *= shape.sizes[d];
      }
  rekey (entries, &shape, weights);
}

GtTensor *
gt_entries_to_dense (GtEntries *entries, GError **error)
{
  GtInts sizes = gt_shape_sizes (&entries->shape);
  GtDType dtype = entries->values->dtype;

  if (widest_like (dtype) != dtype
      && gt_ints_product (sizes) / MAX_ELEMENTS_PER_VALUE > entries->values->numel
      && !gt_entries_merge (entries, error))
    return NULL;
  return accumulate (entries, entries->keys, sizes,
                     !gt_keys_increase (entries->keys, entries->count), error);
}

/* The values as the part of a sparse tensor, in memory that no other tensor has. */
static GtTensor *
values_as_part (const GtEntries *entries, GError **error)
{
  GtTensor *values = entries->values;
  g_autoptr (GtTensor) own = gt_tensor_is_private (values) && values->offset == 0
                                 ? gt_ref (values)
                                 : gt_cpu_clone (values, values->dtype, error);
  if (own == NULL)
    return NULL;

  GtInts block = block_sizes (entries);
  gint64 sizes[GT_MAX_RANK + 1] = { entries->count };
  memcpy (sizes + 1, block.values, block.length * sizeof *sizes);
  return gt_tensor_new_on_storage (own->storage, own->dtype, (GtInts){ sizes, block.length + 1 },
                                   error);
}

static GtTensor *
to_coo (const GtEntries *entries, GError **error)
{
  gint64 count = entries->count;
  g_autoptr (GtTensor) indices =
      gt_tensor_new (GT_INT64, GT_INTS (entries->sparse_dim, count), error);
  g_autoptr (GtTensor) values = indices != NULL ? values_as_part (entries, error) : NULL;
  if (values == NULL)
    return NULL;

  gint64 *coordinates = gt_tensor_data (indices);
  for (gint64 i = 0; i < count && entries->sparse_dim > 0; i++)
    {
      gint64 rest = entries->keys[i];

      for (int d = entries->sparse_dim - 1; d > 0; d--)
        {
          gint64 size = entries->shape.sizes[d];

          coordinates[d * count + i] = rest % size;
          rest /= size;
        }
      coordinates[i] = rest;
    }
  return gt_tensor_new_sparse (GT_TENSOR_COO, gt_shape_sizes (&entries->shape),
                               (GtTensor *[]){ values, indices, NULL }, error);
}

/* A counting sort by row, which gives each entry its place. */
static void
group_by_row (const GtEntries *entries, gint64 *pointers, gint64 *columns, gint64 *places)
{
  gint64 n_rows = entries->shape.sizes[0];
  gint64 n_columns = entries->shape.sizes[1];
  /* Each starts at its row's first place, and so ends as the next row's pointer. */
  gint64 *next = pointers + 1;

  memset (pointers, 0, (n_rows + 1) * sizeof *pointers);
  for (gint64 i = 0; i < entries->count; i++)
    {
      places[i] = entries->keys[i] / n_columns;
      next[places[i]]++;
    }
  for (gint64 row = 0, start = 0; row < n_rows; row++)
    {
      gint64 length = next[row];

      next[row] = start;
      start += length;
    }
  for (gint64 i = 0; i < entries->count; i++)
    {
      gint64 row = places[i];

      places[i] = next[row]++;
      columns[places[i]] = entries->keys[i] - row * n_columns;
    }
}

static GtTensor *
to_csr (GtEntries *entries, GError **error)
{
  g_autoptr (GtTensor) pointers =
      gt_tensor_new (GT_INT64, GT_INTS (entries->shape.sizes[0] + 1), error);
  g_autoptr (GtTensor) columns =
      pointers != NULL ? gt_tensor_new (GT_INT64, GT_INTS (entries->count), error) : NULL;
  gt_autofree gint64 *places = columns != NULL ? new_integers (entries->count, error) : NULL;
  if (places == NULL)
    return NULL;

  group_by_row (entries, gt_tensor_data (pointers), gt_tensor_data (columns), places);
  if (!gt_keys_increase (entries->keys, entries->count)
      && !gt_replace (&entries->values, move_values (entries, places, entries->count, error)))
    return NULL;
  g_autoptr (GtTensor) values = values_as_part (entries, error);
  if (values == NULL)
    return NULL;
  return gt_tensor_new_sparse (GT_TENSOR_CSR, gt_shape_sizes (&entries->shape),
                               (GtTensor *[]){ values, columns, pointers }, error);
}

GtTensor *
gt_entries_to_sparse (GtEntries *entries, GtTensorKind kind, GError **error)
{
  return kind == GT_TENSOR_COO ? to_coo (entries, error) : to_csr (entries, error);
}
