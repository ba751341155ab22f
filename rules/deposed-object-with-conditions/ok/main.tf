resource "local_file" "a" {
  filename = "a.txt"
  content  = "a"

  lifecycle {
    create_before_destroy = true

    precondition {
      condition     = path.module != ""
      error_message = "There is no module."
    }
  }
}
