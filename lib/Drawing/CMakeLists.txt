graft_library(GraftDrawing
  Collapse.cpp
  Dot.cpp
  Survey.cpp
  Words.cpp
  LINKS
  GraftEditing
)
