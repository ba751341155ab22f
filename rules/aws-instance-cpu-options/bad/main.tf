resource "aws_instance" "web" {
  ami           = "ami-12c6146b"
  instance_type = "c5.xlarge"

  cpu_core_count       = 2
  cpu_threads_per_core = 1
}

resource "aws_spot_instance_request" "batch" {
  ami           = "ami-12c6146b"
  instance_type = "c5.xlarge"

  cpu_core_count = 2
}
