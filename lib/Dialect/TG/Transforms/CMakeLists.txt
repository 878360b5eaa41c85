graft_library(GraftTGTransforms Expr.cpp ShapeRefinement.cpp LINKS GraftTG)
