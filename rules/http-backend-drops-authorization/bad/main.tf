terraform {
  backend "http" {
    address = "https://state.example.com/app"
    headers = { Authorization = "Bearer example" }
  }
}
