/* The contract between generated code and the runtime. It is part of the module
 * format: append to these structs, and never reorder them. Every field is eight
 * bytes wide, so the layout is the same on every 64-bit target.
 *
 * Internal: programs that run modules include graft/runtime.h. */

#ifndef GRAFT_ABI_H
#define GRAFT_ABI_H

#include <stdint.h>

#define GRAFT_ABI_VERSION 4
/* The one symbol that a module's code exports, a GraftProgram. */
#define GRAFT_PROGRAM_SYMBOL "graft_program"

/* Row-major elements without a shape. A bool is one byte, 0 or 1. The runtime
 * keeps more fields behind these. */
typedef struct GraftBuffer {
  /* The host's copy. Null for a buffer that lives on the device alone. */
  void *data;
  /* Generated code increments this in line, and decrements through `release`.
   * Inputs and constants are borrowed: it is written for them too, so each call
   * has its own GraftBuffer for them, which starts at 1. */
  int64_t references;
} GraftBuffer;

typedef struct GraftContext GraftContext;

/* Runs the work items [begin, end) of a CPU kernel. */
typedef void (*GraftTask)(void *arguments, int64_t begin, int64_t end);

/* What generated code may ask of the runtime. A service that fails records why
 * in the context and returns null or non-zero; the caller then returns 1 at
 * once, and the runtime reclaims every buffer of the call. */
typedef struct GraftServices {
  /* Host memory aligned to 64 bytes, with one reference. `bytes` may be 0, and
   * is INT64_MAX where the true size overflows. */
  GraftBuffer *(*allocate)(GraftContext *, int64_t bytes);
  /* The same, on the device alone. */
  GraftBuffer *(*allocate_on_device)(GraftContext *, int64_t bytes);
  void (*release)(GraftContext *, GraftBuffer *);
  /* Runs a kernel of `node`: covers [0, count) with calls of `task`, on as many
   * threads as pay, given that a thread is worth waking for `grain` items.
   * Returns when all are done. */
  void (*parallel_for)(GraftContext *, const char *node, GraftTask task,
                       void *arguments, int64_t count, int64_t grain);
  /* Queues shader number `shader` for `invocations` invocations, after all
   * earlier dispatches that it depends on. `work` estimates their scalar
   * operations in total. Buffers without a device copy are uploaded first, and
   * are never written again. `node` lives as long as the module. */
  int64_t (*dispatch)(GraftContext *, const char *node, int64_t shader,
                      GraftBuffer *const *buffers, const uint32_t *words,
                      int64_t invocations, int64_t work);
  /* Copies bytes of a buffer whose `data` is null, waiting for the device. */
  int64_t (*read)(GraftContext *, GraftBuffer *, int64_t offset, int64_t bytes,
                  void *destination);
  /* Records that `node` failed. Each {} in `format` stands for the next value.
   * {%3f} stands for a tensor: its number of elements, then the first 3 of
   * them, as the bits of a float (f), double (d), int64 (i), uint64 (u) or bool
   * (b). `node` is plain text, and may be empty. */
  void (*fail)(GraftContext *, const char *node, const char *format,
               const int64_t *values);
  /* Adds `count` to the module's counter for a random stream, which any number
   * may name. Stores the counter's earlier value, then the module's seed. */
  int64_t (*draw)(GraftContext *, int64_t stream, int64_t count,
                  uint64_t *drawn);
  /* Trades a reference for a host buffer of `bytes` that nothing else refers
   * to, and that starts with the same contents. Buffers have room to spare, so
   * a run of claims that each ask for a little more takes amortised constant
   * time. */
  GraftBuffer *(*claim)(GraftContext *, GraftBuffer *, int64_t bytes);
  /* The same, on the device alone. */
  GraftBuffer *(*claim_on_device)(GraftContext *, GraftBuffer *, int64_t bytes);
  /* A new reference to a buffer with the same contents whose `data` is set. */
  GraftBuffer *(*fetch)(GraftContext *, GraftBuffer *);
  /* Runs a GraftListOperation of list_abi.h for `node`. */
  int64_t (*use_list)(GraftContext *, int64_t operation, const char *node,
                      GraftBuffer *const *buffers, const int64_t *words,
                      GraftBuffer **results, int64_t *result_words);
} GraftServices;

/* One call's state. The runtime keeps more fields behind these. */
struct GraftContext {
  const GraftServices *services;
  /* One buffer for each of GraftProgram.constants. */
  GraftBuffer *const *constants;
  /* Polled on loop back edges. Once it is non-zero, the function returns 1
   * without calling `fail`. */
  const int64_t *cancelled;
};

/* In a module with shaders, a larger input may live on the device alone. */
#define GRAFT_MAX_SMALL_BYTES 256

/* `input_sizes` holds all the dimensions of all inputs, one after another, and
 * the runtime has checked them against the signature. `result_sizes` is filled
 * in the same way. Each result carries a reference, and may be an input, a
 * constant or another result. The variables that the function reads follow its
 * inputs, and those that it assigns follow its results. Returns 0, or 1 after a
 * failure. */
typedef int64_t (*GraftEntry)(GraftContext *, GraftBuffer *const *inputs,
                              const int64_t *input_sizes, GraftBuffer **results,
                              int64_t *result_sizes);

typedef struct GraftPort {
  const char *name;
  /* NumPy's name for the element type, such as "float32" or "bool". */
  const char *dtype;
  int64_t rank;
  /* -1 where any size fits. */
  const int64_t *sizes;
} GraftPort;

typedef struct GraftFunctionRecord {
  const char *name;
  GraftEntry entry;
  int64_t input_count;
  const GraftPort *inputs;
  int64_t result_count;
  const GraftPort *results;
  /* Positions in GraftProgram.variables. */
  int64_t read_count;
  const int64_t *reads;
  int64_t write_count;
  const int64_t *writes;
} GraftFunctionRecord;

/* A range of the module's weights. Offsets are multiples of 64. */
typedef struct GraftConstant {
  int64_t offset;
  int64_t bytes;
} GraftConstant;

/* A tensor that lasts from one call to the next. */
typedef struct GraftVariable {
  GraftPort port;
  const int64_t *initial_sizes;
  GraftConstant initial_value;
} GraftVariable;

/* More scalar words than this do not fit every device's push constants. */
#define GRAFT_MAX_PUSH_WORDS 32
/* A dispatch's error buffer is 32-bit words, all 0 until its check fails. The
 * invocation that first sets word 1 stores anything but 0 in word 0, then the
 * message's values as int64, low word first, from word 2. */
#define GRAFT_ERROR_WORDS 32

/* A compute shader, SPIR-V 1.3 for Vulkan 1.2, whose entry point is "main". Its
 * storage buffers are in set 0: the dispatch's buffers from binding 0, then the
 * words if there are more than GRAFT_MAX_PUSH_WORDS (push constants otherwise),
 * then the error buffer if `error_format` is set. Each is bound at a multiple
 * of 16 bytes, with its size rounded up to one. The shader stays within that.
 *
 * An invocation's number is (group.y * groups.x + group.x) * workgroup_size +
 * local.x, and the shader ignores numbers past its own count. */
typedef struct GraftShader {
  /* The first node that uses the shader. */
  const char *node;
  const uint32_t *code;
  int64_t code_bytes;
  int64_t workgroup_size;
  /* The memory that a workgroup shares. */
  int64_t shared_bytes;
  int64_t buffer_count;
  /* The last this many buffers are written, and may be read too. */
  int64_t written_count;
  int64_t word_count;
  /* As for `fail`. Null if the shader checks nothing. */
  const char *error_format;
} GraftShader;

/* As GraftFeature in runtime.h. */
typedef struct GraftFeatureRecord {
  /* A position in GraftProgram.functions. */
  int64_t function;
  const char *key;
  const char *layout;
  int64_t first_input;
  int64_t batch_size;
  /* The values have the type of the input, and are null if there are none. */
  int64_t fill_count;
  const void *fill;
} GraftFeatureRecord;

typedef struct GraftProgram {
  int64_t abi_version;
  int64_t function_count;
  const GraftFunctionRecord *functions;
  int64_t constant_count;
  const GraftConstant *constants;
  int64_t shader_count;
  const GraftShader *shaders;
  int64_t variable_count;
  const GraftVariable *variables;
  int64_t feature_count;
  const GraftFeatureRecord *features;
} GraftProgram;

#endif /* GRAFT_ABI_H */
