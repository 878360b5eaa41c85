graft_library(GraftCompiler
  Frontend.cpp
  Registration.cpp
  LINKS
  GraftImport
  GraftNodeTransforms
  GraftLegalize
  GraftTG
)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/Backend.cpp)
  add_subdirectory(Driver)
endif()
