import {
  to = random_integer.this
  id = "2,1,3"
}

resource "random_integer" "this" {
  min = 1
  max = 3
}
