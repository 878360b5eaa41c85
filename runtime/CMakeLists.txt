# libgraft_runtime.so. Nothing here may depend on LLVM, MLIR or protobuf.

find_package(Threads REQUIRED)
find_path(GRAFT_VOLK_DIR volk.c REQUIRED)
find_path(GRAFT_XXHASH_DIR xxhash.h REQUIRED)

add_library(graft_runtime SHARED
  lib/API.cpp
  lib/Arena.cpp
  lib/Buffer.cpp
  lib/Context.cpp
  lib/DType.cpp
  lib/Error.cpp
  lib/Fork.cpp
  lib/Function.cpp
  lib/List.cpp
  lib/ListCall.cpp
  lib/Machine.cpp
  lib/Module.cpp
  lib/ModuleFile.cpp
  lib/RandomStreams.cpp
  lib/Result.cpp
  lib/SharedObject.cpp
  lib/ThreadCount.cpp
  lib/ThreadPool.cpp
  lib/Variables.cpp
  lib/Vulkan/BufferPool.cpp
  lib/Vulkan/Device.cpp
  lib/Vulkan/Features.cpp
  lib/Vulkan/Hazards.cpp
  lib/Vulkan/Instance.cpp
  lib/Vulkan/Memory.cpp
  lib/Vulkan/Pipeline.cpp
  lib/Vulkan/PipelineCache.cpp
  lib/Vulkan/Program.cpp
  lib/Vulkan/Queue.cpp
  lib/Vulkan/Recording.cpp
  lib/Vulkan/Resident.cpp
  lib/Vulkan/Stream.cpp
  ${GRAFT_VOLK_DIR}/volk.c)
target_include_directories(graft_runtime
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE lib)
target_include_directories(graft_runtime SYSTEM PRIVATE ${GRAFT_VOLK_DIR} ${GRAFT_XXHASH_DIR})
set_target_properties(graft_runtime PROPERTIES
  C_VISIBILITY_PRESET hidden
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Generated code calls the runtime on every loop trip, so it is optimised in
# every build. Vulkan's structs are meant to be initialised in part.
target_compile_options(graft_runtime PRIVATE -O2 -Wno-missing-field-initializers)
target_link_libraries(graft_runtime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Workers run this library's code until the process ends, so it is never unloaded.
target_link_options(graft_runtime PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,defs,-z,nodelete)
