variable "graphics" {
  default = []
}

resource "aws_launch_template" "web" {
  name = "web"

  dynamic "elastic_gpu_specifications" {
    for_each = var.graphics
    content {
      type = elastic_gpu_specifications.value
    }
  }

  elastic_inference_accelerator {
    type = "eia2.medium"
  }
}

resource "aws_ecs_task_definition" "model" {
  family                = "model"
  container_definitions = jsonencode([{ name = "model", image = "example", memory = 128 }])

  inference_accelerator {
    device_name = "first"
    device_type = "eia2.medium"
  }
}

data "aws_ecs_task_execution" "model" {
  cluster         = "example"
  task_definition = aws_ecs_task_definition.model.arn

  overrides {
    cpu = "256"

    inference_accelerator_overrides {
      device_name = "first"
    }
  }
}
