add_subdirectory(Dialect/TG/IR)
add_subdirectory(TensorFlow/Transforms)
