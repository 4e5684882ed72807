apiVersion: apps/v1
kind: Deployment
metadata:
  name: fused-lasso
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: fused-lasso
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fused-lasso
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service's name sets FUSED_LASSO_PORT to a URL.
      enableServiceLinks: false
      # The drain delay, 30 s in the queue and 60 s of computing, with time to reply.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: fused-lasso
      containers:
        - name: fused-lasso
          image: fused-lasso
          env:
            # A pod gets SIGTERM before every node has stopped sending to it.
            - name: FUSED_LASSO_DRAIN_DELAY
              value: "10"
          ports:
            - name: http
              containerPort: 8080
          # The service sizes its threads and its memory budget from the limits.
          resources:
            requests:
              cpu: "1"
              memory: 4Gi
            limits:
              cpu: "2"
              memory: 4Gi
          readinessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
