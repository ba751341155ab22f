resource "example_record" "this" {}

moved {
  from = example_old_record.this
  to   = example_record.this
}
