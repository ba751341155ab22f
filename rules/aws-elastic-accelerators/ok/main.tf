variable "graphics" {
  default = []
}

resource "aws_launch_template" "web" {
  name = "web"
}

resource "aws_ecs_task_definition" "model" {
  family                = "model"
  container_definitions = jsonencode([{ name = "model", image = "example", memory = 128 }])
}

data "aws_ecs_task_execution" "model" {
  cluster         = "example"
  task_definition = aws_ecs_task_definition.model.arn

  overrides {
    cpu = "256"
  }
}
