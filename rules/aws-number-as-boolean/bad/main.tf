resource "aws_launch_template" "web" {
  name          = "web"
  ebs_optimized = 1

  network_interfaces {
    associate_carrier_ip_address = 0
    associate_public_ip_address  = "0"
    delete_on_termination        = "1"
    primary_ipv6                 = 0
  }

  block_device_mappings {
    ebs {
      encrypted = 1
    }
  }
}

resource "aws_accessanalyzer_archive_rule" "public" {
  analyzer_name = "example"
  rule_name     = "public"

  filter {
    criteria = "error"
    exists   = 1
  }
}

resource "aws_cloudtrail_event_data_store" "audit" {
  name    = "audit"
  suspend = 0
}

resource "aws_spot_fleet_request" "batch" {
  iam_fleet_role                = "arn:aws:iam::123456789012:role/example"
  target_capacity               = 1
  terminate_instances_on_delete = 1

  launch_template_config {
    launch_template_specification {
      id = aws_launch_template.web.id
    }
  }
}

resource "aws_elasticache_cluster" "cache" {
  cluster_id                 = "cache"
  engine                     = "memcached"
  auto_minor_version_upgrade = 0
}

resource "aws_elasticache_replication_group" "cache" {
  replication_group_id       = "cache"
  description                = "Sessions"
  at_rest_encryption_enabled = 1
  auto_minor_version_upgrade = 0
}

resource "aws_evidently_feature" "beta" {
  name    = "beta"
  project = "example"

  variations {
    name = "on"

    value {
      bool_value = 1
    }
  }
}

resource "aws_imagebuilder_image_recipe" "base" {
  name         = "base"
  parent_image = "ami-12c6146b"
  version      = "1.0.0"

  component {
    component_arn = "arn:aws:imagebuilder:us-east-1:aws:component/example/1.0.0"
  }

  block_device_mapping {
    ebs {
      delete_on_termination = 1
      encrypted             = 1
    }
  }
}

resource "aws_lb_target_group" "web" {
  preserve_client_ip = 1
}

resource "aws_mq_broker" "queue" {
  broker_name        = "queue"
  engine_type        = "ActiveMQ"
  engine_version     = "5.18"
  host_instance_type = "mq.t3.micro"

  logs {
    audit = 1
  }

  user {
    username = "example"
    password = "example-password"
  }
}
