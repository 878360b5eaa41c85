# The package `graft`. The build leaves it importable in build/python, and
# cmake/Wheel.cmake packs it.

if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind QUIET CONFIG)
endif()
if(NOT nanobind_FOUND)
  message(STATUS "Not building the Python package: it needs Python 3.11's headers and nanobind")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/graft)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/graft
  graft/*.py graft/*.pyi)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/graft/${source} ${package}/${source} SYMBOLIC)
endforeach()

# The cost of a call should not depend on how the compiler was built.
add_compile_options(-O2)

# Separate extensions, so that running a module never loads the compiler.
nanobind_add_module(_runtime NB_SUPPRESS_WARNINGS
  native/Interrupt.cpp native/Runtime.cpp native/Unlocked.cpp)
target_link_libraries(_runtime PRIVATE GraftFiles graft_runtime ${CMAKE_DL_LIBS})
nanobind_add_module(_compiler NB_SUPPRESS_WARNINGS
  native/Bridge.cpp native/Compiler.cpp native/Unlocked.cpp)
target_include_directories(_compiler PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(_compiler PRIVATE graft_compiler)

set(extensions _runtime _compiler)
if(GRAFT_RECORDS)
  nanobind_add_module(_records NB_SUPPRESS_WARNINGS native/Records.cpp native/Unlocked.cpp)
  target_link_libraries(_records PRIVATE graft_records)
  list(APPEND extensions _records)
endif()
set_target_properties(${extensions} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
set(GRAFT_EXTENSIONS ${extensions} PARENT_SCOPE)
