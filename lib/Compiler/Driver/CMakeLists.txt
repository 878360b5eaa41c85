# libgraft_compiler.so. It exports only the C API, the bridge to Python and the
# tools' main functions, so that its MLIR stays apart from TensorFlow's in a
# process that loads both.

add_library(graft_compiler SHARED
  API.cpp
  Bridge/Attributes.cpp
  Bridge/Calls.cpp
  Bridge/EditorCalls.cpp
  Bridge/GraphCalls.cpp
  Bridge/Model.cpp
  Bridge/ModelCalls.cpp
  Compile.cpp
  CompileMain.cpp
  Flags.cpp
  OptMain.cpp
  Signals.cpp
  Tool.cpp
  TranslateMain.cpp
)
graft_use_mlir(graft_compiler)
target_include_directories(graft_compiler INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(graft_compiler PRIVATE GraftCompiler GraftFiles)
target_link_options(graft_compiler PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,defs)
set_target_properties(graft_compiler PROPERTIES
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_source_files_properties(Tool.cpp PROPERTIES
  COMPILE_DEFINITIONS GRAFT_VERSION="${PROJECT_VERSION}")

# Signals.cpp explains.
set(symbol _ZN4llvm3sys18RemoveFileOnSignalENS_9StringRefEPNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE)
target_link_options(graft_compiler PRIVATE LINKER:--wrap=${symbol})
set_source_files_properties(Signals.cpp PROPERTIES
  COMPILE_DEFINITIONS GRAFT_REMOVE_FILE_ON_SIGNAL="${symbol}")
