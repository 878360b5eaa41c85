find_package(Protobuf REQUIRED)
protobuf_generate_cpp(schema_sources schema_headers graft_graph.proto)
add_library(GraftSchema STATIC ${schema_sources} ${schema_headers})
target_include_directories(GraftSchema SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(GraftSchema PUBLIC protobuf::libprotobuf)
target_compile_options(GraftSchema PRIVATE -w)

graft_library(GraftImport
  AttributeImporter.cpp
  GraphFile.cpp
  ImportGraphDef.cpp
  LINKS
  GraftOpTable
  GraftSchema
  GraftSupport
)
