add_executable(graft-opt graft-opt.cpp)
graft_use_mlir(graft-opt)
target_link_libraries(graft-opt PRIVATE GraftCompiler)

add_executable(graft-translate graft-translate.cpp)
graft_use_mlir(graft-translate)
target_link_libraries(graft-translate PRIVATE GraftDrawing GraftExport GraftImport GraftLegalize)

add_executable(graft-compile graft-compile.cpp)
target_link_libraries(graft-compile PRIVATE graft_compiler)
