module github.com/agenc-go/agenc/bridges

go 1.26.0

require (
	github.com/a2aproject/a2a-go/v2 v2.7.0
	github.com/agenc-go/agenc/core v0.0.0-00010101000000-000000000000
	github.com/felixge/httpsnoop v1.1.0
)

require (
	github.com/google/uuid v1.6.0 // indirect
	golang.org/x/mod v0.43.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
)

replace github.com/agenc-go/agenc/core => ../core
