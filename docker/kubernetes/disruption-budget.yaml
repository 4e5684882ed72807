apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fused-lasso
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: fused-lasso
