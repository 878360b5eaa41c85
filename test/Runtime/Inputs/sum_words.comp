#version 450
layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Total { float total; };
layout(binding = 1) readonly buffer Words { uint words[40]; };

void main() {
  uint sum = 0;
  for (int i = 0; i < 40; ++i)
    sum += words[i];
  total = float(sum);
}
