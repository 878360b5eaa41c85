add_executable(graft-opt graft-opt.cpp)
graft_use_mlir(graft-opt)
target_link_libraries(graft-opt PRIVATE GraftCompiler)
