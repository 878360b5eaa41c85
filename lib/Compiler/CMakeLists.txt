graft_library(GraftCompiler
  Registration.cpp
  LINKS
  GraftNodeTransforms
  GraftTG
)
