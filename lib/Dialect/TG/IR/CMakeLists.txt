graft_library(GraftTG NodeOps.cpp TGDialect.cpp)
