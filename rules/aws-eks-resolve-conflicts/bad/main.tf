variable "conflicts" {
  default = "PRESERVE"
}

resource "aws_eks_addon" "dns" {
  cluster_name      = "example"
  addon_name        = "coredns"
  resolve_conflicts = "OVERWRITE"
}

resource "aws_eks_addon" "network" {
  cluster_name      = "example"
  addon_name        = "vpc-cni"
  resolve_conflicts = "PRESERVE"
}

resource "aws_eks_addon" "proxy" {
  cluster_name      = "example"
  addon_name        = "kube-proxy"
  resolve_conflicts = var.conflicts
}
