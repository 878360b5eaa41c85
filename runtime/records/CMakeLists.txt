# libgraft_records.so. Nothing here may depend on LLVM, MLIR or protobuf.

find_package(Threads REQUIRED)
foreach(library isal png turbojpeg z)
  find_library(GRAFT_${library}_LIBRARY ${library})
  if(NOT GRAFT_${library}_LIBRARY)
    message(FATAL_ERROR "Reading records needs lib${library}: install it, or set -DGRAFT_RECORDS=OFF")
  endif()
  list(APPEND libraries ${GRAFT_${library}_LIBRARY})
endforeach()

add_library(graft_records SHARED
  lib/Batcher.cpp
  lib/Epoch.cpp
  lib/Error.cpp
  lib/Example.cpp
  lib/Feed.cpp
  lib/Files.cpp
  lib/Image.cpp
  lib/Input.cpp
  lib/Loader.cpp
  lib/Packer.cpp
  lib/Parser.cpp
  lib/ReadAhead.cpp
  lib/Reader.cpp
  lib/Schema.cpp
  lib/Source.cpp
  lib/Types.cpp
  lib/Writer.cpp
  ../lib/ThreadCount.cpp)
target_include_directories(graft_records
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE ../lib)
target_include_directories(graft_records SYSTEM PRIVATE ${GRAFT_XXHASH_DIR})
set_target_properties(graft_records PROPERTIES
  CXX_VISIBILITY_PRESET default
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_features(graft_records PUBLIC cxx_std_20)
# Like the runtime, it is optimised in every build.
target_compile_options(graft_records PRIVATE -O2)
target_link_libraries(graft_records PUBLIC graft_runtime PRIVATE GraftFiles ${libraries} Threads::Threads)
target_link_options(graft_records PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,defs,-Bsymbolic-functions)
