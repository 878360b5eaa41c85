cmake_minimum_required(VERSION 3.25)
include(cmake/Toolchain.cmake)
# MLIR's package files fail to load unless C is enabled.
project(Graft VERSION 0.1.0 LANGUAGES C CXX)

option(GRAFT_RUNTIME_ONLY "Build only the runtime and graft-run, which need no LLVM" OFF)

include(cmake/BuildSettings.cmake)
add_subdirectory(runtime)
add_subdirectory(tools/graft-run)
if(NOT GRAFT_RUNTIME_ONLY)
  include(cmake/StaticMLIR.cmake)
  include(cmake/GraftLibrary.cmake)
  add_subdirectory(include/graft)
  add_subdirectory(lib)
  add_subdirectory(tools)
  add_subdirectory(python)
  add_subdirectory(test)
endif()

include(cmake/Install.cmake)
if(SKBUILD)
  include(cmake/Wheel.cmake)
endif()
