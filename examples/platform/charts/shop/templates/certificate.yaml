{{- if .Capabilities.APIVersions.Has "cert-manager.example.com/v1/Certificate" }}
apiVersion: cert-manager.example.com/v1
kind: Certificate
metadata:
  name: {{ .Release.Name }}
spec:
  secretName: {{ .Release.Name }}-tls
  dnsNames: [shop.example.com]
  issuerRef: {kind: ClusterIssuer, name: self-signed}
{{- end }}
