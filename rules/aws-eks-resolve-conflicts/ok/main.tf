variable "conflicts" {
  default = "PRESERVE"
}

resource "aws_eks_addon" "dns" {
  cluster_name                = "example"
  addon_name                  = "coredns"
  resolve_conflicts_on_create = "OVERWRITE"
  resolve_conflicts_on_update = "OVERWRITE"
}

resource "aws_eks_addon" "network" {
  cluster_name                = "example"
  addon_name                  = "vpc-cni"
  resolve_conflicts_on_create = "NONE"
  resolve_conflicts_on_update = "PRESERVE"
}

resource "aws_eks_addon" "proxy" {
  cluster_name                = "example"
  addon_name                  = "kube-proxy"
  resolve_conflicts_on_create = var.conflicts == "PRESERVE" ? "NONE" : var.conflicts
  resolve_conflicts_on_update = var.conflicts
}
