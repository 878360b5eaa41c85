find_package(Protobuf REQUIRED)
find_library(GRAFT_ISAL isal REQUIRED)
find_library(GRAFT_SNAPPY snappy REQUIRED)

protobuf_generate_cpp(schema_sources schema_headers graft_graph.proto graft_model.proto)
add_library(GraftSchema STATIC ${schema_sources} ${schema_headers})
target_include_directories(GraftSchema SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(GraftSchema PUBLIC protobuf::libprotobuf)
target_compile_options(GraftSchema PRIVATE -w)

graft_library(GraftImport
  AttributeImporter.cpp
  Checkpoint.cpp
  GraphFile.cpp
  ImportGraphDef.cpp
  ImportModel.cpp
  RestoreVariables.cpp
  SortedTable.cpp
  LINKS
  GraftOpTable
  GraftSchema
  GraftSupport
  ${GRAFT_ISAL}
  ${GRAFT_SNAPPY}
)
