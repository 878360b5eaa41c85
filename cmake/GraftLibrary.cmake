# How the compiler's sources are generated and built.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "Graft's compiler is built with clang 22, which scripts/demo installs. "
                      "The runtime alone builds with any compiler, given -DGRAFT_RUNTIME_ONLY=ON.")
endif()

# Everything that TableGen writes. All compiler sources wait for it.
add_custom_target(GraftGenerated)

# graft_tablegen(<file.td> <output> <mlir-tblgen flag>...)
function(graft_tablegen source output)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${path}
    COMMAND mlir-tblgen ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/include
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${source}
    DEPFILE ${path}.d)
  file(RELATIVE_PATH name ${PROJECT_BINARY_DIR} ${path})
  string(MAKE_C_IDENTIFIER ${name} name)
  add_custom_target(${name} DEPENDS ${path})
  add_dependencies(GraftGenerated ${name})
endfunction()

# graft_tablegen_pair(<file.td> <stem> <kind> <flag>...) writes <stem>.h.inc and
# <stem>.cpp.inc with -gen-<kind>-decls and -gen-<kind>-defs.
function(graft_tablegen_pair source stem kind)
  graft_tablegen(${source} ${stem}.h.inc -gen-${kind}-decls ${ARGN})
  graft_tablegen(${source} ${stem}.cpp.inc -gen-${kind}-defs ${ARGN})
endfunction()

# The flags of the precompiled header, which its users must repeat exactly.
add_library(GraftCompilerFlags INTERFACE)
target_compile_options(GraftCompilerFlags INTERFACE "SHELL:-Xclang -fno-pch-timestamp")
target_include_directories(GraftCompilerFlags INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/runtime/include)
target_include_directories(GraftCompilerFlags SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(GraftCompilerFlags INTERFACE GraftUpstream)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(GraftPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(GraftPrecompiled PRIVATE GraftCompilerFlags)
target_precompile_headers(GraftPrecompiled PRIVATE ${PROJECT_SOURCE_DIR}/lib/Precompiled.h)

function(graft_use_mlir target)
  target_link_libraries(${target} PRIVATE GraftCompilerFlags)
  target_precompile_headers(${target} REUSE_FROM GraftPrecompiled)
  add_dependencies(${target} GraftGenerated)
endfunction()

# graft_library(<name> <source>... [LINKS <library>...])
function(graft_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINKS)
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  graft_use_mlir(${name})
  target_link_libraries(${name} PUBLIC ${arg_LINKS})
endfunction()
