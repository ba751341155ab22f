resource "aws_ecs_cluster" "main" {
  name = "example"
  configuration {
    execute_command_configuration {
      logging = "NONE"
    }
  }
}
