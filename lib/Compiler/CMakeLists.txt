graft_library(GraftCompiler
  Registration.cpp
  LINKS
  GraftNodeTransforms
  GraftLegalize
  GraftTG
)
