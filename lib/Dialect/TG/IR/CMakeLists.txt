graft_library(GraftTG TGDialect.cpp)
