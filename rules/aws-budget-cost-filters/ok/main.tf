variable "filters" {
  default = { Service = "Amazon Simple Storage Service" }
}

resource "aws_budgets_budget" "storage" {
  name         = "storage"
  budget_type  = "COST"
  limit_amount = "100.0"
  limit_unit   = "USD"
  time_unit    = "MONTHLY"

  dynamic "cost_filter" {
    for_each = var.filters == null ? {} : var.filters
    content {
      name   = cost_filter.key
      values = [cost_filter.value]
    }
  }
}
