add_executable(graft-records Json.cpp Survey.cpp graft-records.cpp)
target_link_libraries(graft-records PRIVATE graft_records)
