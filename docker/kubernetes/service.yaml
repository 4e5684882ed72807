apiVersion: v1
kind: Service
metadata:
  name: fused-lasso
spec:
  selector:
    app.kubernetes.io/name: fused-lasso
  ports:
    - name: http
      port: 80
      targetPort: http
