/* Loads and calls compiled Graft modules. Link with -lgraft_runtime.
 *
 * A function that can fail returns null on success, and otherwise an error that
 * the caller frees. Any function may be called from any thread, and one module
 * serves many calls at once. Freeing null does nothing.
 *
 * A struct that begins with `struct_size` may gain fields. Set that field to
 * the struct's sizeof and zero the rest, which selects every default. */

#ifndef GRAFT_RUNTIME_H
#define GRAFT_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GRAFT_RUNTIME_API __attribute__((visibility("default")))

/* Errors ------------------------------------------------------------------- */

typedef struct GraftError GraftError;

typedef enum GraftErrorCode {
  /* An input or an option is wrong. */
  GRAFT_ERROR_INVALID_ARGUMENT = 1,
  /* The module is unreadable, damaged, or made for another machine. */
  GRAFT_ERROR_INVALID_MODULE = 2,
  /* One of the graph's own checks failed, such as an index out of range. */
  GRAFT_ERROR_CHECK_FAILED = 3,
  GRAFT_ERROR_OUT_OF_MEMORY = 4,
  /* There is no suitable device, or the device failed. */
  GRAFT_ERROR_DEVICE = 5,
  GRAFT_ERROR_CANCELLED = 6,
  /* A fault in Graft or in the operating system. */
  GRAFT_ERROR_INTERNAL = 7
} GraftErrorCode;

GRAFT_RUNTIME_API GraftErrorCode graft_error_code(const GraftError *error);
/* Lives as long as the error. */
GRAFT_RUNTIME_API const char *graft_error_message(const GraftError *error);
GRAFT_RUNTIME_API void graft_error_free(GraftError *error);

/* Tensors ------------------------------------------------------------------ */

typedef enum GraftDType {
  GRAFT_DTYPE_INVALID = 0,
  /* One byte, 0 or 1. */
  GRAFT_DTYPE_BOOL = 1,
  GRAFT_DTYPE_INT8 = 2,
  GRAFT_DTYPE_INT16 = 3,
  GRAFT_DTYPE_INT32 = 4,
  GRAFT_DTYPE_INT64 = 5,
  GRAFT_DTYPE_UINT8 = 6,
  GRAFT_DTYPE_UINT16 = 7,
  GRAFT_DTYPE_UINT32 = 8,
  GRAFT_DTYPE_UINT64 = 9,
  GRAFT_DTYPE_FLOAT16 = 10,
  GRAFT_DTYPE_BFLOAT16 = 11,
  GRAFT_DTYPE_FLOAT32 = 12,
  GRAFT_DTYPE_FLOAT64 = 13,
  GRAFT_DTYPE_COMPLEX64 = 14,
  GRAFT_DTYPE_COMPLEX128 = 15
} GraftDType;

/* NumPy's name for the type, such as "float32". */
GRAFT_RUNTIME_API const char *graft_dtype_name(GraftDType dtype);
/* GRAFT_DTYPE_INVALID if no type has that name. */
GRAFT_RUNTIME_API GraftDType graft_dtype_from_name(const char *name);
GRAFT_RUNTIME_API size_t graft_dtype_bytes(GraftDType dtype);

/* A view of row-major elements with no gaps, aligned as C aligns their type. */
typedef struct GraftTensor {
  GraftDType dtype;
  size_t rank;
  const int64_t *sizes;
  const void *data;
} GraftTensor;

#define GRAFT_ANY_SIZE (-1)

/* What one port of a function, an input or an output, holds. */
typedef struct GraftTensorSpec {
  const char *name;
  GraftDType dtype;
  size_t rank;
  /* GRAFT_ANY_SIZE where the size is dynamic. */
  const int64_t *sizes;
} GraftTensorSpec;

/* Devices ------------------------------------------------------------------ */

/* A Vulkan device. It lives until the process ends, and may gain fields. */
typedef struct GraftDevice {
  const char *name;
  /* "discrete", "integrated", "virtual", "software" or "other". */
  const char *kind;
  uint64_t memory_bytes;
  /* Whether it has Vulkan 1.2 and a compute queue. */
  bool is_usable;
  /* Whether modules run on it unless they are told otherwise. */
  bool is_default;
} GraftDevice;

/* Devices are numbered from 0, and `device` receives null past the last one.
 * Loads Vulkan, and fails if there is no driver. */
GRAFT_RUNTIME_API GraftError *graft_find_device(size_t number,
                                                const GraftDevice **device);

/* Modules ------------------------------------------------------------------ */

typedef struct GraftModule GraftModule;

typedef enum GraftTarget {
  GRAFT_TARGET_CPU = 0,
  GRAFT_TARGET_VULKAN = 1
} GraftTarget;

typedef struct GraftLoadOptions {
  size_t struct_size;
  /* The most threads that one call uses, its caller's included. By default,
   * GRAFT_NUM_THREADS, or else as many as the process may run at once. */
  size_t threads;
  /* A Vulkan device's number, counting from 0. By default, the most capable
   * device. CPU modules ignore it. */
  const size_t *device;
} GraftLoadOptions;

/* A module is native code: load only what you would trust as a library.
 * `options` may be null. The file is mapped, so while the module lives it may
 * be removed or replaced by a rename, but not overwritten. */
GRAFT_RUNTIME_API GraftError *
graft_module_load_file(const char *path, const GraftLoadOptions *options,
                       GraftModule **module);
/* Copies the bytes. */
GRAFT_RUNTIME_API GraftError *
graft_module_load_memory(const void *data, size_t bytes,
                         const GraftLoadOptions *options, GraftModule **module);
/* No call of the module may be running. Its results stay valid. */
GRAFT_RUNTIME_API void graft_module_free(GraftModule *module);

GRAFT_RUNTIME_API GraftTarget graft_module_target(const GraftModule *module);
GRAFT_RUNTIME_API size_t graft_module_threads(const GraftModule *module);
/* The contents of the module's file. */
GRAFT_RUNTIME_API const void *graft_module_contents(const GraftModule *module,
                                                    size_t *bytes);
/* Opens the module's device and uploads its weights, which the first call does
 * otherwise. `name`, unless null, receives the device's name, or "cpu". */
GRAFT_RUNTIME_API GraftError *graft_module_open_device(GraftModule *module,
                                                       const char **name);
/* Restarts the graph's random ops, so that the same calls in the same order
 * draw the same numbers. Ops that the graph gives a seed keep it, and the rest
 * take this one. A module that was just loaded has a seed from the system. */
GRAFT_RUNTIME_API void graft_module_seed(GraftModule *module, uint64_t seed);

/* Variables ---------------------------------------------------------------- */

/* A loaded module has its own copy of each variable that its functions assign,
 * which starts at the saved value. Calls that assign take turns, and change the
 * variables only if they succeed. Other calls never wait, and see the variables
 * as the last such call left them. */

GRAFT_RUNTIME_API size_t graft_module_variable_count(const GraftModule *module);
/* Null if `index` is out of range. */
GRAFT_RUNTIME_API const GraftTensorSpec *
graft_module_variable(const GraftModule *module, size_t index);
/* Gives the variables their saved values again. It takes its turn as a call
 * does. */
GRAFT_RUNTIME_API GraftError *graft_module_reset_variables(GraftModule *module);

/* Functions, which live as long as their module ---------------------------- */

typedef struct GraftFunction GraftFunction;

GRAFT_RUNTIME_API size_t graft_module_function_count(const GraftModule *module);
/* Null if `index` is out of range. */
GRAFT_RUNTIME_API const GraftFunction *
graft_module_function(const GraftModule *module, size_t index);
/* A null `name` asks for the module's only function. */
GRAFT_RUNTIME_API GraftError *
graft_module_find_function(const GraftModule *module, const char *name,
                           const GraftFunction **function);

GRAFT_RUNTIME_API const char *
graft_function_name(const GraftFunction *function);
GRAFT_RUNTIME_API size_t
graft_function_input_count(const GraftFunction *function);
GRAFT_RUNTIME_API size_t
graft_function_output_count(const GraftFunction *function);
/* Null if `index` is out of range. */
GRAFT_RUNTIME_API const GraftTensorSpec *
graft_function_input(const GraftFunction *function, size_t index);
GRAFT_RUNTIME_API const GraftTensorSpec *
graft_function_output(const GraftFunction *function, size_t index);
/* Finds an input's position. As in TensorFlow, "x" and "x:0" are one name. */
GRAFT_RUNTIME_API GraftError *
graft_function_find_input(const GraftFunction *function, const char *name,
                          size_t *index);

/* A model that takes serialized Examples compiles to a function that takes the
 * features that it parses from them. This describes one. It may gain fields. */
typedef struct GraftFeature {
  const char *key;
  /* "fixed" or "padded" for one input; "sparse" for its indices, values and
   * dense shape; "ragged" for its values and row splits. */
  const char *layout;
  size_t first_input;
  /* How many Examples a call takes, or GRAFT_ANY_SIZE. */
  int64_t batch_size;
  /* A vector: the default if it is fixed, or else the padding. Its data is null
   * if there is none. */
  GraftTensor fill;
} GraftFeature;

/* Null if `index` is out of range. */
GRAFT_RUNTIME_API const GraftFeature *
graft_function_feature(const GraftFunction *function, size_t index);

/* Calls -------------------------------------------------------------------- */

/* Ends the calls that were given it, at their next loop trip. Setting and
 * clearing are safe in a signal handler. */
typedef struct GraftCancelFlag GraftCancelFlag;

/* Null if memory is exhausted. */
GRAFT_RUNTIME_API GraftCancelFlag *graft_cancel_flag_create(void);
GRAFT_RUNTIME_API void graft_cancel_flag_set(GraftCancelFlag *flag);
GRAFT_RUNTIME_API void graft_cancel_flag_clear(GraftCancelFlag *flag);
GRAFT_RUNTIME_API void graft_cancel_flag_free(GraftCancelFlag *flag);

/* What one call did. */
typedef struct GraftStatistics {
  size_t struct_size;
  /* Buffers used, on the host and on the device. */
  uint64_t allocations;
  /* Times that no pooled memory fitted, and the system or driver was asked. */
  uint64_t system_allocations;
  /* CPU kernels whose work was offered to other threads. */
  uint64_t parallel_kernels;
  /* Kernels run on the device. */
  uint64_t dispatches;
  uint64_t submissions;
  /* Times that the host waited for the device's results. */
  uint64_t host_waits;
  uint64_t uploaded_bytes;
  uint64_t downloaded_bytes;
  /* Times that the host paused because it was far ahead of the device, or to
   * get memory back from it. */
  uint64_t queue_waits;
  /* Submissions of a command buffer that was recorded earlier. */
  uint64_t reused_submissions;
  /* Places within a submission where commands wait for earlier ones. */
  uint64_t barriers;
  /* Kernels run on the host. A CPU module's smallest kernels are compiled into
   * the code around them, and are neither counted nor timed. */
  uint64_t host_kernels;
} GraftStatistics;

/* One run of one kernel. */
typedef struct GraftKernelTime {
  /* Lives as long as the module, and may be empty. */
  const char *node;
  bool on_device;
  double seconds;
} GraftKernelTime;

typedef void (*GraftProfiler)(void *data, const GraftKernelTime *time);

/* A tensor that belongs to the caller, and shares memory with no other. */
typedef struct GraftResult GraftResult;

typedef struct GraftCallOptions {
  size_t struct_size;
  const GraftCancelFlag *cancel;
  /* Filled in whether or not the call succeeds. */
  GraftStatistics *statistics;
  /* Hears of each kernel, on the calling thread, before the call returns. The
   * device then runs one kernel at a time. */
  GraftProfiler profiler;
  void *profiler_data;
  /* Lets a Vulkan module leave its results on the device. */
  bool keep_on_device;
  /* Null, or a place for each input. Where that is not null, the input is that
   * result of an earlier call, of any module, and its GraftTensor is ignored.
   * A result that is on this module's device is used where it is. */
  const GraftResult *const *input_results;
} GraftCallOptions;

/* Borrows `inputs` until it returns, and never writes to them. `results` has a
 * place for each output, all null after a failure. `options` may be null. */
GRAFT_RUNTIME_API GraftError *
graft_call(const GraftFunction *function, const GraftTensor *inputs,
           size_t input_count, GraftResult **results, size_t result_count,
           const GraftCallOptions *options);

/* Both live as long as the result. The data is aligned to 64 bytes. After a
 * call with `keep_on_device` it may be null: use graft_result_read. */
GRAFT_RUNTIME_API const GraftTensor *
graft_result_tensor(const GraftResult *result);
GRAFT_RUNTIME_API void *graft_result_mutable_data(GraftResult *result);
/* Copies the elements to `destination`, wherever they are. */
GRAFT_RUNTIME_API GraftError *graft_result_read(const GraftResult *result,
                                                void *destination);
/* The module's later calls reuse the memory. */
GRAFT_RUNTIME_API void graft_result_free(GraftResult *result);

#ifdef __cplusplus
}
#endif

#endif /* GRAFT_RUNTIME_H */
