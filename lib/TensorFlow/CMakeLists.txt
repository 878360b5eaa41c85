graft_library(GraftOpTable OpTable.cpp LINKS GraftTG)
