stage = "testing"
