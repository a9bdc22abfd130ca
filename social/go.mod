module github.com/agenc-go/agenc/social

go 1.26.0

require (
	github.com/agenc-go/agenc/core v0.0.0-00010101000000-000000000000
	github.com/coder/websocket v1.8.15
	github.com/hashicorp/golang-lru/v2 v2.0.7
	github.com/mr-tron/base58 v1.3.1
	golang.org/x/time v0.15.0
)

replace github.com/agenc-go/agenc/core => ../core
