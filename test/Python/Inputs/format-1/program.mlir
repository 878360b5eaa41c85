// The source of the modules here, which were compiled with --cpu=x86-64. Its
// functions use variables, lists, checks, threads, features and random streams.

tg.variable "total" : tensor<f32> = dense<0.5> : tensor<f32>
tg.variable "history" : tensor<?xf32> = dense<[1.0, 2.0]> : tensor<2xf32>

// Multiplies by a constant, in enough work to share among threads.
func.func @dense(%x: tensor<?x3xf32> {tg.name = "x"})
    -> (tensor<?x6xf32> {tg.name = "y"}, tensor<?xi64> {tg.name = "best"}) attributes {tg.entry} {
  %w = tg.constant dense<[[1., 2., 3., 4., 5., 6.], [0., -1., 0., 1., 0., -1.], [2., 0., -2., 0., 2., 0.]]>
      : tensor<3x6xf32>
  %y = tg.matmul %x, %w : tensor<?x3xf32>, tensor<3x6xf32> -> tensor<?x6xf32>
  %best = tg.arg_reduce max %y along 1 : tensor<?x6xf32> -> tensor<?xi64>
  return %y, %best : tensor<?x6xf32>, tensor<?xi64>
}

// Appends twice the tensor to itself, until its sum reaches the goal.
func.func @grow(%x: tensor<?xf32> {tg.name = "x"}, %goal: tensor<f32> {tg.name = "goal"})
    -> (tensor<?xf32> {tg.name = "grown"}) attributes {tg.entry} {
  %grown = tg.while (%v = %x : tensor<?xf32>) {
    %sum = tg.reduce sum %v along [0] : tensor<?xf32> -> tensor<f32>
    %more = tg.compare lt %sum, %goal : tensor<f32>, tensor<f32> -> tensor<i1>
    tg.condition %more : tensor<i1>
  } do {
    %twice = tg.add %v, %v : tensor<?xf32>
    %longer = tg.concat %v, %twice along 0 : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
    tg.yield %longer : tensor<?xf32>
  }
  return %grown : tensor<?xf32>
}

// Adds the chosen elements of 2 x to x, and gives the places of the two largest.
func.func @pick(%x: tensor<?xf32> {tg.name = "x"}, %ids: tensor<?xi32> {tg.name = "ids"})
    -> (tensor<?xf32> {tg.name = "y"}, tensor<2xi64> {tg.name = "top"}) attributes {tg.entry} {
  %two = tg.constant dense<2> : tensor<i64>
  %twice = tg.add %x, %x : tensor<?xf32>
  %picked = tg.gather %twice[%ids] along 0 : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32> loc("picked")
  %y = tg.scatter sum %x[%ids], %picked : tensor<?xf32>, tensor<?xi32>, tensor<?xf32> -> tensor<?xf32> loc("picked")
  %top = tg.top_k %y, %two : tensor<?xf32> -> tensor<2xi64>
  return %y, %top : tensor<?xf32>, tensor<2xi64>
}

func.func @record(%x: tensor<?xf32> {tg.name = "x"}, %total: tensor<f32> {tg.variable = "total"},
                  %history: tensor<?xf32> {tg.variable = "history"})
    -> (tensor<f32> {tg.name = "total"}, tensor<f32> {tg.variable = "total"},
        tensor<?xf32> {tg.variable = "history"}) attributes {tg.entry} {
  %zero = tg.constant dense<0.0> : tensor<f32>
  %sum = tg.reduce sum %x along [0] : tensor<?xf32> -> tensor<f32>
  %ok = tg.compare ge %sum, %zero : tensor<f32>, tensor<f32> -> tensor<i1>
  tg.assert %ok, "the sum {} is negative" [%sum : tensor<f32>] loc("guard")
  %new = tg.add %total, %sum : tensor<f32>
  %longer = tg.concat %history, %x along 0 : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  return %new, %new, %longer : tensor<f32>, tensor<f32>, tensor<?xf32>
}

func.func @recall(%history: tensor<?xf32> {tg.variable = "history"})
    -> (tensor<?xf32> {tg.name = "history"}) attributes {tg.entry} {
  return %history : tensor<?xf32>
}

func.func @count(%n: tensor<i64> {tg.name = "n"})
    -> (tensor<i64> {tg.name = "first"}) attributes {tg.entry} {
  %first, %seed = tg.draw %n from "stream"
  return %first : tensor<i64>
}

func.func @negate(%x: tensor<?x3xf32>
                      {tg.name = "x", tg.feature = {key = "x", layout = "fixed", fill = array<f32: 0.5>}})
    -> (tensor<?x3xf32> {tg.name = "y"}) attributes {tg.entry} {
  %y = tg.neg %x : tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// Takes rows, an order for them, and lengths to split them into.
func.func @lists(%x: tensor<?x?xf32> {tg.name = "x"}, %ids: tensor<?xi64> {tg.name = "ids"},
                 %lengths: tensor<?xi64> {tg.name = "lengths"})
    -> (tensor<?x?xf32> {tg.name = "rows"}, tensor<?x?xf32> {tg.name = "parts"},
        tensor<?xf32> {tg.name = "zeros"}, tensor<?xf32> {tg.name = "gradient"},
        tensor<i64> {tg.name = "length"}, tensor<i64> {tg.name = "columns"},
        tensor<i1> {tg.name = "holds"}) attributes {tg.entry} {
  %none = tg.constant dense<-1> : tensor<i64>
  %zero = tg.constant dense<0> : tensor<i64>
  %one = tg.constant dense<1> : tensor<i64>
  %n = tg.dim %x, 0 : tensor<?x?xf32>
  %m = tg.dim %x, 1 : tensor<?x?xf32>
  %order = tg.iota [%n] : tensor<?xi64>
  %twice = tg.add %x, %x : tensor<?x?xf32>

  %empty = tg.list_create %zero limit %none shape [%m] : !tg.list
  %full = tg.list_scatter %empty[%ids], %twice : !tg.list, tensor<?xi64>, tensor<?x?xf32>
  %rows = tg.list_gather %full[%order] : !tg.list, tensor<?xi64> -> tensor<?x?xf32>
  %last = tg.list_read %full[%one] : !tg.list -> tensor<?xf32>
  %longer = tg.list_write grow %full[%n], %last : !tg.list, tensor<?xf32>
  %length = tg.list_length %longer : !tg.list
  %columns = tg.list_element_size %longer, 0 : !tg.list
  %holds = tg.list_holds %longer[%n] : !tg.list
  %blank = tg.list_zeros_like %longer
  %zeros = tg.list_read %blank[%n] : !tg.list -> tensor<?xf32>

  %open = tg.list_create %zero limit %none : !tg.list
  %split = tg.list_split %open[%lengths], %twice : !tg.list, tensor<?xi64>, tensor<?x?xf32>
  %first = tg.list_resize %split to %one : !tg.list
  %parts, %counts = tg.list_concat %first, %lengths
      : !tg.list, tensor<?xi64> -> tensor<?x?xf32>, tensor<?xi64>

  %array = tg.list_create %one limit %one {write_once} : !tg.mutable_list
  %written = tg.list_write %array[%zero], %last : !tg.mutable_list, tensor<?xf32>
  %gradients = tg.list_gradient %written for "source"
  %gradient = tg.list_read %gradients[%zero] : !tg.mutable_list -> tensor<?xf32>
  return %rows, %parts, %zeros, %gradient, %length, %columns, %holds
      : tensor<?x?xf32>, tensor<?x?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<i64>, tensor<i64>, tensor<i1>
}
