graft_library(GraftCompiler
  Frontend.cpp
  Registration.cpp
  LINKS
  GraftImport
  GraftNodeTransforms
  GraftLegalize
  GraftTG
)

add_subdirectory(Driver)
