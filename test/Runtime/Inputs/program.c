/* A module's code as the compiler would write it, with a function for each duty
 * of the runtime. Most take a float32 vector x and an int64 n. */

#include "graft/abi.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "add.h"
#include "gather.h"
#include "sum_words.h"

#define FUNCTION(name)                                                         \
  static int64_t name(GraftContext *context, GraftBuffer *const *inputs,       \
                      const int64_t *input_sizes, GraftBuffer **results,       \
                      int64_t *result_sizes)
#define CALL(service, ...) context->services->service(context, __VA_ARGS__)
#define X inputs[0]
#define LENGTH input_sizes[0]
#define N (*(const int64_t *)inputs[1]->data)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { ADD, GATHER, SUM_WORDS };

static GraftBuffer *retain(GraftBuffer *buffer) {
  ++buffer->references;
  return buffer;
}

/* Adds 1 to x, n times, in a new buffer on each trip. */
FUNCTION(count_up) {
  GraftBuffer *current = retain(X);
  for (int64_t trip = 0; trip < N; ++trip) {
    if (__atomic_load_n(context->cancelled, __ATOMIC_RELAXED))
      return 1;
    GraftBuffer *next = CALL(allocate, LENGTH * 4);
    if (!next)
      return 1;
    for (int64_t i = 0; i < LENGTH; ++i)
      ((float *)next->data)[i] = ((float *)current->data)[i] + 1;
    CALL(release, current);
    current = next;
  }
  results[0] = current;
  result_sizes[0] = LENGTH;
  return 0;
}

/* Counts up from the variable, and assigns the result to it. */
FUNCTION(advance) {
  GraftBuffer *const start[] = {inputs[2], inputs[1]};
  if (count_up(context, start, &input_sizes[1], results, result_sizes))
    return 1;
  results[1] = retain(results[0]);
  result_sizes[1] = result_sizes[0];
  return 0;
}

/* Returns the variable. */
FUNCTION(peek) {
  results[0] = retain(inputs[2]);
  result_sizes[0] = input_sizes[1];
  return 0;
}

/* Returns x, the constant, and one new buffer twice. */
FUNCTION(aliases) {
  GraftBuffer *fresh = CALL(allocate, 4);
  if (!fresh)
    return 1;
  *(float *)fresh->data = fmodf((float)N, 4);
  results[0] = retain(X);
  results[1] = retain(context->constants[1]);
  results[2] = fresh;
  results[3] = retain(fresh);
  result_sizes[0] = LENGTH;
  result_sizes[1] = 2;
  result_sizes[2] = result_sizes[3] = 1;
  return 0;
}

/* Fails while it holds n bytes and a constant. */
FUNCTION(hold_and_fail) {
  retain(context->constants[1]);
  if (CALL(allocate, N))
    CALL(fail, "100%{}", "{} is not in [0, {})", (int64_t[]){-N, LENGTH});
  return 1;
}

/* Fills ever larger buffers, one at a time, up to n bytes. */
FUNCTION(grow) {
  for (int64_t bytes = 1; bytes <= N; bytes += bytes / 8 + 1) {
    GraftBuffer *buffer = CALL(allocate, bytes);
    if (!buffer)
      return 1;
    memset(buffer->data, 1, bytes);
    CALL(release, buffer);
  }
  results[0] = retain(X);
  result_sizes[0] = LENGTH;
  return 0;
}

typedef struct Halving {
  const float *from;
  float *to;
  atomic_int arrivals;
  int wanted;
} Halving;

/* Accumulates, so an item that runs twice shows. */
static void halve_items(void *arguments, int64_t begin, int64_t end) {
  Halving *halving = arguments;
  atomic_fetch_add(&halving->arrivals, 1);
  time_t start = time(NULL);
  while (atomic_load(&halving->arrivals) < halving->wanted) {
    if (time(NULL) - start > 20)
      return;
    usleep(100);
  }
  for (int64_t i = begin; i < end; ++i)
    halving->to[i] += halving->from[i] / 2;
}

static int64_t run_halving(GraftContext *context, GraftBuffer *input,
                           int64_t length, int64_t grain, int threads,
                           GraftBuffer **result) {
  *result = CALL(allocate, length * 4);
  if (!*result)
    return 1;
  memset((*result)->data, 0, length * 4);
  Halving halving = {input->data, (*result)->data, 0, threads};
  CALL(parallel_for, "halve", halve_items, &halving, length, grain);
  return 0;
}

/* Halves x with a grain of n. */
FUNCTION(halve) {
  result_sizes[0] = LENGTH;
  return run_halving(context, X, LENGTH, N, 1, results);
}

/* Halves x, but only if n threads take part at once. */
FUNCTION(halve_together) {
  result_sizes[0] = LENGTH;
  return run_halving(context, X, LENGTH, 1, (int)N, results);
}

/* Consumes a reference to lhs. */
static GraftBuffer *add(GraftContext *context, GraftBuffer *lhs, int64_t length,
                        GraftBuffer *rhs, uint32_t rhs_length) {
  GraftBuffer *sum = CALL(allocate_on_device, length * 4);
  if (!sum || CALL(dispatch, "add", ADD, (GraftBuffer *[]){lhs, rhs, sum},
                   (uint32_t[]){length, rhs_length}, length, length))
    return NULL;
  CALL(release, lhs);
  return sum;
}

/* Adds the constant to x on the device, n times. */
FUNCTION(device_loop) {
  results[0] = retain(X);
  for (int64_t trip = 0; trip < N && results[0]; ++trip) {
    if (__atomic_load_n(context->cancelled, __ATOMIC_RELAXED))
      return 1;
    results[0] = add(context, results[0], LENGTH, context->constants[1], 2);
  }
  result_sizes[0] = LENGTH;
  return !results[0];
}

/* Adds the constant to the variable n times, and returns x. */
FUNCTION(device_advance) {
  GraftBuffer *const start[] = {inputs[2], inputs[1]};
  results[0] = retain(X);
  result_sizes[0] = LENGTH;
  return device_loop(context, start, &input_sizes[1], &results[1],
                     &result_sizes[1]);
}

/* Assigns x to the variable. */
FUNCTION(assign) {
  for (int result = 0; result < 2; ++result) {
    results[result] = retain(X);
    result_sizes[result] = LENGTH;
  }
  return 0;
}

/* Adds the constant to x into each of n buffers, and returns the last. */
FUNCTION(device_fan_out) {
  for (int64_t count = 0; count < N; ++count)
    if (!(results[0] =
              add(context, retain(X), LENGTH, context->constants[1], 2)))
      return 1;
  result_sizes[0] = LENGTH;
  return 0;
}

/* Adds the constant to x twice, and claims that each takes n operations. */
FUNCTION(device_heavy) {
  GraftBuffer *sum = CALL(allocate_on_device, LENGTH * 4);
  results[0] = CALL(allocate_on_device, LENGTH * 4);
  result_sizes[0] = LENGTH;
  GraftBuffer *constant = context->constants[1];
  const uint32_t words[] = {LENGTH, 2};
  return !sum || !results[0] ||
         CALL(dispatch, "first", ADD, (GraftBuffer *[]){X, constant, sum},
              words, LENGTH, N) ||
         CALL(dispatch, "second", ADD,
              (GraftBuffer *[]){sum, constant, results[0]}, words, LENGTH, N);
}

/* Adds a host buffer that holds n to x, reads the last sum back, and returns
 * it. */
FUNCTION(device_read) {
  GraftBuffer *addend = CALL(allocate, 4);
  if (!addend)
    return 1;
  *(float *)addend->data = (float)N;
  GraftBuffer *sum = add(context, retain(X), LENGTH, addend, 1);
  if (!sum)
    return 1;
  CALL(release, addend);
  results[0] = CALL(allocate, 4);
  if (!results[0] || CALL(read, sum, (LENGTH - 1) * 4, 4, results[0]->data))
    return 1;
  CALL(release, sum);
  result_sizes[0] = 1;
  return 0;
}

/* Returns x[n], which the device checks. */
FUNCTION(device_gather) {
  results[0] = CALL(allocate_on_device, 4);
  result_sizes[0] = 1;
  return !results[0] ||
         CALL(dispatch, "gather", GATHER, (GraftBuffer *[]){X, results[0]},
              (uint32_t[]){N, LENGTH}, 1, 1);
}

FUNCTION(device_gather_then_fail) {
  if (!device_gather(context, inputs, input_sizes, results, result_sizes))
    CALL(fail, "", "the host failed", NULL);
  return 1;
}

/* Sums 40 words of n, which are too many to push. */
FUNCTION(device_words) {
  uint32_t words[40];
  for (size_t i = 0; i < COUNT(words); ++i)
    words[i] = N;
  results[0] = CALL(allocate_on_device, 4);
  result_sizes[0] = 1;
  return !results[0] || CALL(dispatch, "sum", SUM_WORDS, results, words, 1, 40);
}

/* Asks for n bytes on the device. */
FUNCTION(device_allocate) {
  results[0] = CALL(allocate_on_device, N);
  result_sizes[0] = 0;
  return !results[0];
}

static const int64_t any[] = {-1};
static const int64_t rows_of_three[] = {-1, 3};
static const GraftPort x_and_n[] = {{"x:0", "float32", 1, any},
                                    {"n:0", "int64", 0}};
static const GraftPort matrix_and_n[] = {{"m:0", "float32", 2, rows_of_three},
                                         {"n:0", "int64", 0}};
static const GraftPort vectors[] = {{"a:0", "float32", 1, any},
                                    {"b:0", "float32", 1, any},
                                    {"c:0", "float32", 1, any},
                                    {"d:0", "float32", 1, any}};

static const int64_t first[] = {0};

#define RECORD(name, result_count)                                             \
  {#name, name, 2, x_and_n, result_count, vectors}
static const GraftFunctionRecord functions[] = {
    RECORD(count_up, 1),
    RECORD(aliases, 4),
    RECORD(hold_and_fail, 1),
    RECORD(grow, 1),
    RECORD(halve, 1),
    RECORD(halve_together, 1),
    RECORD(device_loop, 1),
    RECORD(device_fan_out, 1),
    RECORD(device_heavy, 1),
    RECORD(device_read, 1),
    RECORD(device_gather, 1),
    RECORD(device_gather_then_fail, 1),
    RECORD(device_words, 1),
    RECORD(device_allocate, 1),
    {"advance", advance, 2, x_and_n, 1, vectors, 1, first, 1, first},
    {"device_advance", device_advance, 2, x_and_n, 1, vectors, 1, first, 1,
     first},
    {"assign", assign, 2, x_and_n, 1, vectors, 0, NULL, 1, first},
    {"peek", peek, 2, x_and_n, 1, vectors, 1, first},
    {"matrix", count_up, 2, matrix_and_n, 1, vectors},
};

static const GraftConstant constants[] = {{0, 0}, {64, 8}};

static const int64_t two[] = {2};
static const GraftVariable variables[] = {
    {{"v", "float32", 1, any}, two, {64, 8}}};

static const GraftShader shaders[] = {
    [ADD] = {"add", add_code, sizeof(add_code), 16, 0, 3, 1, 2},
    [GATHER] = {"gather", gather_code, sizeof(gather_code), 1, 0, 2, 1, 2,
                "index {} is not in [0, {})"},
    [SUM_WORDS] = {"sum", sum_words_code, sizeof(sum_words_code), 1, 0, 1, 1,
                   40},
};

const GraftProgram graft_program = {
    GRAFT_ABI_VERSION, COUNT(functions), functions,
    COUNT(constants),  constants,        COUNT(shaders),
    shaders,           COUNT(variables), variables};
