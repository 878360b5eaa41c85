#version 450
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) writeonly buffer Picked { float picked; };
layout(binding = 2) buffer Errors { int errors[]; };
layout(push_constant) uniform Words { int index; int count; };

void main() {
  if (index >= 0 && index < count) {
    picked = values[index];
  } else if (atomicCompSwap(errors[0], 0, 2) == 0) {
    errors[2] = index;
    errors[3] = index >> 31;
    errors[4] = count;
    errors[5] = 0;
  }
}
