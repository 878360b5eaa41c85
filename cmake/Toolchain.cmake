# Picks clang 22 and ccache unless the user chose otherwise. Runs before project().

if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_C_COMPILER clang-22 REQUIRED)
  find_program(CMAKE_CXX_COMPILER clang++-22 REQUIRED)
endif()

find_program(GRAFT_CCACHE ccache)
if(GRAFT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this sloppiness ccache never caches users of a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${GRAFT_CCACHE})
endif()

set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug")
# No NDEBUG: the assertions in MLIR's headers are cheap, and catch our own bugs.
set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "Flags for Release builds")
