graft_library(GraftOpTable OpTable.cpp Variables.cpp LINKS GraftTG)
add_subdirectory(Import)
add_subdirectory(Transforms)
add_subdirectory(Legalize)
