module github.com/agenc-go/agenc/marketplace

go 1.26.0

require (
	github.com/agenc-go/agenc/core v0.0.0-00010101000000-000000000000
	github.com/stretchr/testify v1.12.1
)

require go.yaml.in/yaml/v3 v3.0.6 // indirect

replace github.com/agenc-go/agenc/core => ../core
