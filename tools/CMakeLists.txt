foreach(tool graft-compile graft-opt graft-translate)
  add_executable(${tool} ${tool}.cpp)
  target_link_libraries(${tool} PRIVATE graft_compiler)
endforeach()
