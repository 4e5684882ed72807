apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: fused-lasso
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: fused-lasso
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 80
