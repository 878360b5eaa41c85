add_subdirectory(Dialect/TG/IR)
add_subdirectory(TensorFlow/Transforms)
add_subdirectory(Dialect/TG/Transforms)
add_subdirectory(TensorFlow/Legalize)
