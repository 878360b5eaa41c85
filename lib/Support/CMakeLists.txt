graft_library(GraftSupport ScalarBuilder.cpp Storage.cpp Text.cpp)
