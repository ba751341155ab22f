terraform {
  required_providers {
    null = {
      source = "hashicorp/null"

      configuration_aliases = [null.east]
    }
  }
}
