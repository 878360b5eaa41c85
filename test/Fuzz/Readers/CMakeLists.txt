# libFuzzer targets for Graft's readers, which scripts/fuzz-readers builds and
# runs. Each has its own instrumented copy of the sources that read.

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
set(run ${PROJECT_SOURCE_DIR}/tools/graft-run)
set(runtime ${PROJECT_SOURCE_DIR}/runtime/lib)

# graft_instrument(<name> [<source>...] [TARGETS <target whose sources to take>...])
function(graft_instrument name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" TARGETS)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${arg_UNPARSED_ARGUMENTS})
  foreach(target IN LISTS arg_TARGETS)
    get_target_property(folder ${target} SOURCE_DIR)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    list(TRANSFORM sources PREPEND ${folder}/)
    target_sources(${name} PRIVATE ${sources})
    target_include_directories(${name} PUBLIC ${folder} $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  endforeach()
  target_compile_options(${name} PRIVATE ${sanitizers} -O1 -gline-tables-only
                         PUBLIC -Wno-missing-field-initializers)
  # clang-tidy sees these sources in their own targets.
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# graft_fuzzer(<reader> <source> <library>...)
function(graft_fuzzer reader source)
  add_executable(fuzz-${reader} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz-${reader} PRIVATE ${ARGN})
  target_link_options(fuzz-${reader} PRIVATE ${sanitizers})
endfunction()

find_package(Protobuf REQUIRED)
add_library(FuzzedMessages OBJECT EXCLUDE_FROM_ALL MessageMutator.cpp)
target_link_libraries(FuzzedMessages PUBLIC protobuf::libprotobuf)

graft_instrument(FuzzedImport ${PROJECT_SOURCE_DIR}/lib/Support/Text.cpp
  TARGETS GraftImport GraftOpTable)
target_link_libraries(FuzzedImport PUBLIC
  GraftCompilerFlags GraftSchema GraftSupport GraftTG ${GRAFT_ISAL} ${GRAFT_SNAPPY})
target_precompile_headers(FuzzedImport PRIVATE <mlir/IR/Builders.h> <mlir/IR/BuiltinOps.h>
  <mlir/Interfaces/FunctionInterfaces.h> <google/protobuf/generated_message_reflection.h>)
add_dependencies(FuzzedImport GraftGenerated)

add_library(FuzzedModels OBJECT EXCLUDE_FROM_ALL Models.cpp)
target_link_libraries(FuzzedModels PUBLIC FuzzedImport)
graft_fuzzer(graphdef FuzzGraphDef.cpp FuzzedModels FuzzedMessages)
graft_fuzzer(saved-model FuzzSavedModel.cpp FuzzedModels FuzzedMessages)
graft_fuzzer(checkpoint FuzzCheckpoint.cpp FuzzedModels FuzzedMessages)

graft_instrument(FuzzedNpy ${run}/Array.cpp ${run}/Npy.cpp)
target_include_directories(FuzzedNpy PUBLIC ${run})
target_link_libraries(FuzzedNpy PUBLIC graft_runtime)
graft_fuzzer(npy FuzzNpy.cpp FuzzedNpy)

if(GRAFT_RECORDS)
  set(records ${runtime}/../records)
  set(sources Error Example Image Input Packer Parser Reader Schema Source Types)
  list(TRANSFORM sources REPLACE .+ ${records}/lib/\\0.cpp)
  graft_instrument(FuzzedRecords ${sources})
  target_include_directories(FuzzedRecords PUBLIC ${records}/include ${records}/lib PRIVATE ${runtime})
  get_target_property(libraries graft_records LINK_LIBRARIES)
  target_link_libraries(FuzzedRecords PUBLIC ${libraries})
  graft_fuzzer(tfrecord FuzzTFRecord.cpp FuzzedRecords)
  graft_fuzzer(example FuzzExample.cpp FuzzedRecords FuzzedMessages)
endif()

graft_instrument(FuzzedModule ${runtime}/Error.cpp ${runtime}/Machine.cpp ${runtime}/ModuleFile.cpp)
target_include_directories(FuzzedModule PUBLIC ${runtime} ${runtime}/../include)
graft_fuzzer(module FuzzModule.cpp FuzzedModule)
