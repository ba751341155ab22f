resource "aws_launch_template" "web" {
  name          = "web"
  ebs_optimized = true

  network_interfaces {
    associate_carrier_ip_address = false
    associate_public_ip_address  = false
    delete_on_termination        = true
    primary_ipv6                 = false
  }

  block_device_mappings {
    ebs {
      encrypted = true
    }
  }
}

resource "aws_accessanalyzer_archive_rule" "public" {
  analyzer_name = "example"
  rule_name     = "public"

  filter {
    criteria = "error"
    exists   = true
  }
}

resource "aws_cloudtrail_event_data_store" "audit" {
  name    = "audit"
  suspend = false
}

resource "aws_spot_fleet_request" "batch" {
  iam_fleet_role                = "arn:aws:iam::123456789012:role/example"
  target_capacity               = 1
  terminate_instances_on_delete = true

  launch_template_config {
    launch_template_specification {
      id = aws_launch_template.web.id
    }
  }
}

resource "aws_elasticache_cluster" "cache" {
  cluster_id                 = "cache"
  engine                     = "memcached"
  auto_minor_version_upgrade = false
}

resource "aws_elasticache_replication_group" "cache" {
  replication_group_id       = "cache"
  description                = "Sessions"
  at_rest_encryption_enabled = true
  auto_minor_version_upgrade = false
}

resource "aws_evidently_feature" "beta" {
  name    = "beta"
  project = "example"

  variations {
    name = "on"

    value {
      bool_value = true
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
      delete_on_termination = true
      encrypted             = true
    }
  }
}

resource "aws_lb_target_group" "web" {
  preserve_client_ip = true
}

resource "aws_mq_broker" "queue" {
  broker_name        = "queue"
  engine_type        = "ActiveMQ"
  engine_version     = "5.18"
  host_instance_type = "mq.t3.micro"

  logs {
    audit = true
  }

  user {
    username = "example"
    password = "example-password"
  }
}
