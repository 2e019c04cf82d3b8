/* The walk calls every function in the typelib with good and bad arguments. A call may give a
 * result or an error. A crash, a critical, a warning or a hang is a failure. */
#pragma once

#include "config.h"

#include "gtensor/gtensor.h"

#include <girepository.h>
#include <girffi.h>

#define NAMESPACE "GTensor"
#define MAX_PARAMS 20

typedef GIBaseInfo Info;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Info, g_base_info_unref)

typedef struct Sample Sample;
typedef struct Function Function;

/* types.c */

typedef enum
{
  FORM_SINGLE,
  FORM_ARRAY,
  FORM_PTR_ARRAY,
  FORM_TABLE,
  FORM_CALLBACK,
} Form;

typedef struct
{
  Form form;
  /* Of the value or its elements. Every integer is G_TYPE_INT64. 0 if the walk does not know it. */
  GType gtype;
  gboolean is_nullable;
  GITransfer transfer;
  /* For an array: the parameter that has its length, or -1. */
  int length_at;
  GICallableInfo *callback;
} Type;

typedef enum
{
  ROLE_INPUT,
  ROLE_OUTPUT,
  ROLE_LENGTH,
  ROLE_USER_DATA,
  ROLE_DESTROY,
  ROLE_READY_CALLBACK,
} Role;

typedef struct
{
  const char *name;
  Role role;
  Type type;
  gboolean is_caller_allocated;
  /* The samples that an input can be, and those of them that are TAME. */
  GPtrArray *pool, *tame;
} Param;

/* A function and a sample for each input. */
typedef struct
{
  const Function *function;
  const Sample *samples[MAX_PARAMS];
} Call;

/* What is learnt about a function. All processes share it. */
typedef struct
{
  /* A call that works, once its function is set. */
  Call baseline;
  guint n_flaws;
  gboolean has_product, has_worked, is_unsupported;
  int n_slow_calls, n_failures;
} Record;

struct Function
{
  const char *symbol;
  GIFunctionInvoker invoker;
  gboolean is_method, throws, is_async, is_finish;
  /* The instance comes first. */
  Param params[MAX_PARAMS];
  int n_params;
  Type result;
  Record *record;
};

/* Tells the name of a file from other strings. */
#define TYPE_PATH (path_get_type ())
GType path_get_type (void);

extern GPtrArray *functions;

void functions_load (void);
/* @first is the position of the first parameter that is not the instance. */
Type type_of_arg (GIArgInfo *arg, int first);
Type type_of_result (GICallableInfo *callable);
gpointer type_copy (GType gtype, gpointer value);
/* Gives @value up when the step ends. */
void type_keep (GType gtype, gpointer value);

/* samples.c */

typedef enum
{
  /* An ordinary value, from which baselines are made. */
  TAME = 1 << 0,
  /* So many elements that a right answer may take hours. */
  HEAVY = 1 << 1,
  /* A string that is not UTF-8, which a message may then quote. */
  MALFORMED = 1 << 2,
  /* It differs from another only in a property, which means nothing to a call that takes any
   * object. */
  TUNED = 1 << 3,
} Traits;

/* A recipe for an argument. Calls change their arguments, so each gets new ones. */
struct Sample
{
  const char *label;
  GType gtype;
  Traits traits;
  /* Gives a value that lasts until the step ends. Without it, the value is the constant. */
  gpointer (*make) (const Sample *sample);
  GIArgument constant;
  gconstpointer data;
  /* The sample that this one is made around. */
  const Sample *inner;
  /* One more than the rank, for a tensor that comes in several. */
  int shape_class;
};

extern GPtrArray *samples;

/* These copy @sample. Only those that are added go into pools by their type. */
Sample *sample_new (Sample sample);
Sample *sample_add (Sample sample);
GIArgument sample_make (const Sample *sample);
const Sample *sample_find_tame (GType gtype);
gpointer keep (gpointer value, GDestroyNotify destroy);
gpointer keep_object (gpointer object);
void drop_kept (void);

/* Makes the samples that the baselines so far allow, and gives each input its pool. */
void pools_fill (void);

/* plain.c, tasks.c, properties.c, tensors.c, values.c and actors.c */

void add_plain_samples (void);
/* Adds it as a GFile too. */
void add_path (Sample sample);
GBytes *new_wav (void);
void add_task_samples (void);
void add_property_samples (const Sample *loaded);
void prepare_hub (const char *cache);
void add_tensor_samples (void);
void add_value_samples (void);
void add_class_samples (void);
void add_callback_samples (GPtrArray *pool, GICallableInfo *callback);
/* An object whose virtual functions all give the first tame sample of their type. */
GObject *actor_new (GType gtype);

/* call.c */

typedef struct
{
  gboolean has_worked;
  /* Tells apart the checks that refuse a call. */
  guint refusal;
  /* The instance, and the object that came back or the first of a list. Either may be NULL. */
  gpointer instance, product;
} Outcome;

/* The objects that the step has passed so far. */
extern GPtrArray *passed_objects;

/* @instance, if given, stands for the first sample. Unless it @wants_all, the call asks for neither
 * an error nor optional outputs. */
Outcome call_run (const Call *call, gpointer instance, gboolean wants_all);
Traits call_get_traits (const Call *call);
char *call_to_string (const Call *call);

/* steps.c */

#define MAX_KNOWN_CALLS 48
#define MAX_TRAIL 5

/* Where the walk is. All processes share it, so a new worker goes on after the step that ended the
 * last one. */
typedef struct
{
  int pass;
  guint function, step, last_step;
  /* The calls to vary. */
  Call known[MAX_KNOWN_CALLS];
  guint refusals[MAX_KNOWN_CALLS];
  int n_known;
  /* The calls of this step, each on what the one before it made or changed. */
  Call trail[MAX_TRAIL];
  int trail_length;
  Traits traits;
  guint64 n_calls, n_results;
} Position;

typedef struct
{
  int seed, n_rounds;
  /* How many slow calls of a function are tried. */
  int patience;
} Settings;

extern Position *position;
extern Settings settings;

/* Each takes the step at the position, or says that the function has no more. */
typedef gboolean StepFunc (const Function *function);
StepFunc step_to_baseline, step_from_baseline;

/* limits.c */

#define EXIT_SLOW 77

void limits_impose (void);
void limits_restart_clock (void);
gpointer shared_new (gsize size);
