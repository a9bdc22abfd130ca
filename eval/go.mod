module github.com/agenc-go/agenc/eval

go 1.26.0

require (
	github.com/agenc-go/agenc/core v0.0.0-00010101000000-000000000000
	github.com/aymanbagabas/go-udiff v0.4.2
	github.com/google/jsonschema-go v0.4.3
	github.com/stretchr/testify v1.12.1
	golang.org/x/sync v0.25.0
	golang.org/x/text v0.45.0
)

require go.yaml.in/yaml/v3 v3.0.5 // indirect

replace github.com/agenc-go/agenc/core => ../core
