provider "aws" {
  endpoints {
    sns          = "http://127.0.0.1:4566"
    opsworks     = "http://127.0.0.1:4566"
    simpledb     = "http://127.0.0.1:4566"
    sdb          = "http://127.0.0.1:4566"
    worklink     = "http://127.0.0.1:4566"
    iotanalytics = "http://127.0.0.1:4566"
    iotevents    = "http://127.0.0.1:4566"
  }
}

resource "aws_sns_topic" "main" {
  name = "example"
}
