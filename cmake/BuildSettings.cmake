# Settings that the compiler and the runtime share.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# -fPIC everywhere, executables too, so that one precompiled header fits all.
add_compile_options(-fPIC -Wall -Wextra -Wno-unused-parameter
                    -ffunction-sections -fdata-sections)
# DT_RUNPATH in a library loaded before TensorFlow breaks `import tensorflow`.
add_link_options(LINKER:--as-needed,--gc-sections,--disable-new-dtags)

include(CheckLinkerFlag)
check_linker_flag(C -fuse-ld=lld GRAFT_HAS_LLD)
if(GRAFT_HAS_LLD)
  add_link_options(-fuse-ld=lld)
endif()

if(GRAFT_SANITIZE)
  if(NOT GRAFT_RUNTIME_ONLY)
    message(FATAL_ERROR "GRAFT_SANITIZE needs GRAFT_RUNTIME_ONLY: LLVM is not instrumented")
  endif()
  add_compile_options(-fsanitize=${GRAFT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -gline-tables-only)
  # The runtime is linked with -z defs, so it needs the sanitizers as a library.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir COMMAND_ERROR_IS_FATAL ANY
                  OUTPUT_VARIABLE sanitizer_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
  add_link_options(-fsanitize=${GRAFT_SANITIZE} -shared-libsan LINKER:-rpath,${sanitizer_folder})
endif()
