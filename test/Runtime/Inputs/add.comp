#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Lhs { float lhs[]; };
layout(binding = 1) readonly buffer Rhs { float rhs[]; };
layout(binding = 2) writeonly buffer Sum { float sum[]; };
layout(push_constant) uniform Words { uint count; uint rhsCount; };

// Adds rhs, repeated as often as needed, to lhs.
void main() {
  uint i = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * 16 + gl_LocalInvocationID.x;
  if (i < count)
    sum[i] = lhs[i] + rhs[i % rhsCount];
}
