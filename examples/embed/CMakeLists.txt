cmake_minimum_required(VERSION 3.20)
project(PageRank LANGUAGES C)

find_package(Graft 0.1 REQUIRED)

add_executable(pagerank pagerank.c)
target_link_libraries(pagerank PRIVATE Graft::runtime)

# An installation of the runtime alone runs modules that were compiled elsewhere.
if(TARGET Graft::graft-compile)
  set(model ${CMAKE_CURRENT_SOURCE_DIR}/../pagerank.pbtxt)
  add_custom_command(OUTPUT pagerank.graft
    COMMAND Graft::graft-compile ${model} -o pagerank.graft
    DEPENDS ${model})
  add_custom_target(pagerank_module ALL DEPENDS pagerank.graft)
endif()
