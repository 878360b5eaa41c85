add_subdirectory(Support)
add_subdirectory(Dialect/TG/IR)
add_subdirectory(TensorFlow)
add_subdirectory(Compiler)
