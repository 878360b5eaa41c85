# Picks clang 22 and ccache where they are installed, unless the user chose
# otherwise. Runs before project().

if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(GRAFT_CLANG clang-22)
  find_program(GRAFT_CLANGXX clang++-22)
  if(GRAFT_CLANG AND GRAFT_CLANGXX)
    set(CMAKE_C_COMPILER ${GRAFT_CLANG} CACHE FILEPATH "The C compiler")
    set(CMAKE_CXX_COMPILER ${GRAFT_CLANGXX} CACHE FILEPATH "The C++ compiler")
  endif()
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
