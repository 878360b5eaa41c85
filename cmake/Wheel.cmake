# The install component "wheel": the package's native files, all that they load,
# the licences of what they hold, and a command for each tool.

if(NOT TARGET _runtime)
  message(FATAL_ERROR "The Python package needs Python's headers: install python3-dev")
endif()

set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
set(library_folder graft/${CMAKE_INSTALL_LIBDIR})

set_target_properties(${GRAFT_EXTENSIONS} PROPERTIES INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
install(TARGETS ${GRAFT_EXTENSIONS} LIBRARY DESTINATION graft ${in_wheel})
# A wheel cannot hold a link, and would get a second copy in its place.
install(TARGETS ${GRAFT_LIBRARIES} LIBRARY DESTINATION ${library_folder} ${in_wheel} NAMELINK_SKIP)
install(TARGETS ${GRAFT_TOOLS} RUNTIME DESTINATION graft/bin ${in_wheel})
foreach(tool IN LISTS GRAFT_TOOLS)
  configure_file(cmake/launcher.py.in launchers/${tool} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/launchers/${tool} DESTINATION ${SKBUILD_SCRIPTS_DIR} ${in_wheel})
endforeach()

set(native_targets ${GRAFT_EXTENSIONS} ${GRAFT_LIBRARIES} ${GRAFT_TOOLS})
add_custom_target(graft_wheel DEPENDS ${native_targets})
list(TRANSFORM native_targets REPLACE .+ "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE native_files)

# One file of each package whose code is compiled or linked into ours.
get_target_property(llvm LLVMSupport LOCATION)
get_target_property(mlir MLIRIR LOCATION)
find_file(GRAFT_SPIRV_TOOLS_HEADER spirv-tools/libspirv.h REQUIRED)
find_file(GRAFT_VULKAN_HEADER vulkan/vulkan_core.h REQUIRED)
set(embedded_files
  ${llvm} ${mlir} ${GRAFT_LLD_ELF} ${GRAFT_SPIRV_TOOLS_HEADER}
  ${GRAFT_VOLK_DIR}/volk.c ${GRAFT_VULKAN_HEADER} ${GRAFT_XXHASH_DIR}/xxhash.h)

install(CODE "
  set(native_files \"${native_files}\")
  set(embedded_files \"${embedded_files}\")
  set(nanobind_folder \"${nanobind_DIR}/..\")
  set(library_folder \"\${CMAKE_INSTALL_PREFIX}/${library_folder}\")
  set(licence_folder \"${SKBUILD_METADATA_DIR}/licenses/bundled\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake\")"
  ${in_wheel})
