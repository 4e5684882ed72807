# kubectl apply -k docker/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
images:
  - name: fused-lasso
    # The name and the tag under which you have pushed the image.
    newName: registry.example/fused-lasso
    newTag: your-tag
