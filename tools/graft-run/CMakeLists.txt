add_executable(graft-run
  Array.cpp
  Element.cpp
  Files.cpp
  Inputs.cpp
  Literal.cpp
  Npy.cpp
  Options.cpp
  Print.cpp
  Profile.cpp
  Run.cpp
  graft-run.cpp)
target_link_libraries(graft-run PRIVATE GraftFiles graft_runtime)
if(GRAFT_RECORDS)
  target_sources(graft-run PRIVATE Progress.cpp Records.cpp Sink.cpp)
  target_link_libraries(graft-run PRIVATE graft_records)
else()
  target_sources(graft-run PRIVATE NoRecords.cpp)
endif()
target_compile_options(graft-run PRIVATE -Wno-missing-field-initializers)
