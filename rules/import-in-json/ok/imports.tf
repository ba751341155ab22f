import {
  to = terraform_data.this
  id = "existing"
}
