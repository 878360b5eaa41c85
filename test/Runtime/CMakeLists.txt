# The runtime's tests need no compiler: their module is written by hand.

find_package(GTest QUIET CONFIG)
find_program(GRAFT_GLSLANG glslangValidator)
if(NOT GTest_FOUND OR NOT GRAFT_GLSLANG)
  message(STATUS "Not building the runtime's tests: they need GoogleTest and glslang")
  return()
endif()

foreach(shader add gather sum_words)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/${shader}.comp)
  add_custom_command(OUTPUT ${shader}.h
    COMMAND ${GRAFT_GLSLANG} --quiet --target-env vulkan1.1 --vn ${shader}_code -o ${shader}.h ${source}
    DEPENDS ${source})
  list(APPEND shaders ${shader}.h)
endforeach()

# Like generated code, it names no libraries.
add_library(GraftTestProgram MODULE Inputs/program.c ${shaders})
target_include_directories(GraftTestProgram PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
target_include_directories(GraftTestProgram SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(GraftTestProgram PRIVATE -Wno-missing-field-initializers)
target_link_options(GraftTestProgram PRIVATE -nostdlib)

add_library(GraftMockGPU SHARED MockGPU.cpp)
target_compile_options(GraftMockGPU PRIVATE -Wno-missing-field-initializers)
target_link_libraries(GraftMockGPU PRIVATE ${CMAKE_DL_LIBS})
file(GENERATE OUTPUT mock_gpu.json CONTENT [[{
  "file_format_version": "1.0.0",
  "ICD": {"library_path": "$<TARGET_FILE:GraftMockGPU>", "api_version": "1.2.0"}
}
]])

add_executable(graft-runtime-tests
  CallTest.cpp ElementTest.cpp Harness.cpp LoaderTest.cpp MemoryTest.cpp ThreadTest.cpp
  VariableTest.cpp VulkanDeviceTest.cpp VulkanFixture.cpp VulkanTest.cpp
  ${PROJECT_SOURCE_DIR}/tools/graft-run/Element.cpp)
target_include_directories(graft-runtime-tests PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_compile_definitions(graft-runtime-tests PRIVATE
  GRAFT_MOCK_GPU="${CMAKE_CURRENT_BINARY_DIR}/mock_gpu.json"
  GRAFT_TEST_PROGRAM="$<TARGET_FILE:GraftTestProgram>")
target_compile_options(graft-runtime-tests PRIVATE -O0 -Wno-missing-field-initializers)
target_precompile_headers(graft-runtime-tests PRIVATE <gmock/gmock.h>)
target_compile_options(graft-runtime-tests PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
target_link_libraries(graft-runtime-tests PRIVATE graft_runtime GraftMockGPU GTest::gmock_main)
add_dependencies(graft-runtime-tests GraftTestProgram)
