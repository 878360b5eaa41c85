graft_library(GraftCompiler
  Backend.cpp
  Describe.cpp
  Frontend.cpp
  ModuleWriter.cpp
  Registration.cpp
  Report.cpp
  VariablePorts.cpp
  LINKS
  GraftConversion
  GraftImport
  GraftNodeTransforms
  GraftLegalize
  GraftTarget
  GraftTG
)

add_subdirectory(Driver)
