graft_library(GraftCompiler
  Registration.cpp
  LINKS
  GraftTG
)
