graft_library(GraftExport
  AttributeExporter.cpp
  BodyExporter.cpp
  ExportGraphDef.cpp
  LibraryExporter.cpp
  LINKS
  GraftImport
)
