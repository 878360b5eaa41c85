graft_library(GraftSupport RegionSet.cpp ScalarBuilder.cpp Storage.cpp Text.cpp)
