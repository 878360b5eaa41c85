graft_library(GraftCompiler
  Backend.cpp
  Frontend.cpp
  ModuleWriter.cpp
  Registration.cpp
  Report.cpp
  LINKS
  GraftConversion
  GraftImport
  GraftNodeTransforms
  GraftLegalize
  GraftTarget
  GraftTG
)

add_subdirectory(Driver)
