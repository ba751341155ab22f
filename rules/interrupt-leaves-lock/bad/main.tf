terraform {
  backend "http" {
    address        = "https://state.example.com/app"
    lock_address   = "https://state.example.com/lock"
    lock_method    = "POST"
    unlock_address = "https://state.example.com/unlock"
    unlock_method  = "POST"
    headers        = { X-Token = "example" }
  }
}

resource "terraform_data" "this" {
  provisioner "local-exec" {
    command = "kill -INT $PPID; exec sleep 60"
  }
}
