module "app" {
  source = "./app"
}

removed {
  from = terraform_data.this

  lifecycle {
    destroy = true
  }

  provisioner "local-exec" {
    when    = destroy
    command = "touch cleaned"
  }
}
