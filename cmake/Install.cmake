# What `cmake --install` gives: the tools, the libraries and their C headers,
# the CMake package Graft, and files for pkg-config.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(GRAFT_TOOLS "")
set(GRAFT_LIBRARIES "")

# Every path is relative, so an installation may be moved.
file(RELATIVE_PATH libraries_from_tools ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH headers_from_libraries
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

function(graft_install_tool tool)
  set_target_properties(${tool} PROPERTIES INSTALL_RPATH $ORIGIN/${libraries_from_tools})
  install(TARGETS ${tool} EXPORT Graft)
  list(APPEND GRAFT_TOOLS ${tool})
  return(PROPAGATE GRAFT_TOOLS)
endfunction()

# Installs libgraft_<name>.so, which is Graft::<name> to CMake and graft-<name> to pkg-config.
function(graft_install_library name header description)
  set(library graft_${name})
  set_target_properties(${library} PROPERTIES
    EXPORT_NAME ${name} INSTALL_RPATH $ORIGIN SOVERSION 0)
  install(TARGETS ${library} EXPORT Graft INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

  cmake_path(GET header PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/${folder})

  configure_file(cmake/graft.pc.in graft-${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/graft-${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  list(APPEND GRAFT_LIBRARIES ${library})
  return(PROPAGATE GRAFT_LIBRARIES)
endfunction()

graft_install_library(runtime runtime/include/graft/runtime.h "Loads and calls Graft's modules")
graft_install_tool(graft-run)
if(GRAFT_RECORDS)
  graft_install_library(records runtime/records/include/graft/records.h "Reads and writes TFRecord files")
  install(DIRECTORY runtime/records/include/graft/records DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/graft)
  graft_install_tool(graft-records)
endif()
if(NOT GRAFT_RUNTIME_ONLY)
  graft_install_library(compiler include/graft-c/compiler.h "Compiles TensorFlow graphs")
  graft_install_tool(graft-compile)
  graft_install_tool(graft-opt)
  graft_install_tool(graft-translate)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Graft)
install(EXPORT Graft NAMESPACE Graft:: FILE GraftConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(GraftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/GraftConfigVersion.cmake DESTINATION ${package_folder})
install(FILES LICENSE.TXT TYPE DOC)
