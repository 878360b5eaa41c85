graft_library(GraftSupport Limits.cpp RegionSet.cpp ScalarBuilder.cpp Storage.cpp Text.cpp)
