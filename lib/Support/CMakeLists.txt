graft_library(GraftSupport Text.cpp)
