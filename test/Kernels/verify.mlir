// RUN: graft-opt %s --split-input-file --verify-diagnostics

func.func @missing_index(%n: index, %x: f32) {
  // expected-error @+1 {{needs one index argument for each extent}}
  %y = kernel.generate [%n] -> !kernel.array<?xf32> {
    kernel.yield %x : f32
  }
  return
}

// -----

func.func @wrong_element(%x: f32) {
  // expected-error @+1 {{must yield its result's element type}}
  %y = kernel.generate [] -> !kernel.array<1xi32> {
    kernel.yield %x : f32
  }
  return
}

// -----

func.func @wrong_term(%n: index, %x: f32) {
  %y = kernel.generate [] -> !kernel.array<1xf64> {
    // expected-error @+1 {{must yield its result's element type}}
    %sum = kernel.reduce add [%n] -> f64 {
    ^bb0(%i: index):
      kernel.yield %x : f32
    }
    kernel.yield %sum : f64
  }
  return
}

// -----

func.func @missing_size(%a: !kernel.array<?xf32>, %i: index) {
  // expected-error @+1 {{needs one size for each index}}
  %x = kernel.load %a[%i, %i] in [%i] : !kernel.array<?xf32>
  return
}

// -----

func.func @too_few_elements(%x: f32) {
  // expected-error @+1 {{needs as many elements as its result holds}}
  %a = kernel.from_elements %x : (f32) -> !kernel.array<2xf32>
  return
}

// -----

func.func @mixed_elements(%x: f32, %i: i32) {
  // expected-error @+1 {{needs elements of its result's element type}}
  %a = kernel.from_elements %x, %i : (f32, i32) -> !kernel.array<2xf32>
  return
}

// -----

// expected-error @+1 {{an array has one dimension}}
func.func private @shaped_array(!kernel.array<2x3xf32>)

// -----

func.func @a_routine_without_its_memory(%n: index) {
  // expected-error @+1 {{needs three indices, then a memref for each result}}
  %a = kernel.routine [%n, %n, %n] cost %n counts [%n] -> !kernel.array<?xf32> {
  ^bb0(%outer: index, %step: index, %inner: index):
    kernel.yield
  }
  return
}
