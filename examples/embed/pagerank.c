/* Calls the module that graft-compile makes of ../pagerank.pbtxt. */

#include <graft/runtime.h>

#include <stdio.h>
#include <stdlib.h>

static void check(GraftError *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", graft_error_message(error));
  graft_error_free(error);
  exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: pagerank MODULE\n");
    return EXIT_FAILURE;
  }
  GraftModule *module;
  const GraftFunction *function;
  check(graft_module_load_file(argv[1], NULL, &module));
  check(graft_module_find_function(module, NULL, &function));

  /* Row i says which pages page i links to. */
  const float links[3][3] = {{0, 1, 1}, {0, 0, 1}, {1, 0, 0}};
  const int64_t sizes[] = {3, 3};
  const float tolerance = 1e-6f;
  const GraftTensor inputs[] = {{GRAFT_DTYPE_FLOAT32, 2, sizes, links},
                                {GRAFT_DTYPE_FLOAT32, 0, NULL, &tolerance}};
  GraftResult *results[2];
  check(graft_call(function, inputs, 2, results, 2, NULL));
  graft_module_free(module); /* Results outlive their module. */

  const GraftTensor *rank = graft_result_tensor(results[0]);
  for (int page = 0; page < rank->sizes[1]; ++page)
    printf("page %d: %.3f\n", page, ((const float *)rank->data)[page]);
  graft_result_free(results[0]);
  graft_result_free(results[1]);
  return EXIT_SUCCESS;
}
