/* Calls the module of scale.pbtxt from C, and prints its totals. */

#include <graft/runtime.h>

#include <stdio.h>
#include <stdlib.h>

static void check(GraftError *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", graft_error_message(error));
  graft_error_free(error);
  exit(1);
}

int main(int argc, char **argv) {
  GraftModule *module;
  const GraftFunction *function;
  check(graft_module_load_file(argv[argc - 1], NULL, &module));
  check(graft_module_find_function(module, NULL, &function));

  const float x[] = {1, 2, 3, 4, 5, 6}, factor = 2;
  const int64_t sizes[] = {2, 3};
  const GraftTensor inputs[] = {{GRAFT_DTYPE_FLOAT32, 2, sizes, x},
                                {GRAFT_DTYPE_FLOAT32, 0, NULL, &factor}};
  GraftResult *results[2];
  check(graft_call(function, inputs, 2, results, 2, NULL));
  graft_module_free(module);

  const GraftTensor *total = graft_result_tensor(results[1]);
  for (int64_t i = 0; i < total->sizes[0]; ++i)
    printf("%g\n", ((const float *)total->data)[i]);
  graft_result_free(results[0]);
  graft_result_free(results[1]);
  return 0;
}
