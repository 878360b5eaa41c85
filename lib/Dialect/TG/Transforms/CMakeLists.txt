graft_library(GraftTGTransforms ShapeRefinement.cpp LINKS GraftTG)
