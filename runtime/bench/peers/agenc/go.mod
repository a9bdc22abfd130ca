module github.com/agenc-go/agenc/runtime/bench/peers/agenc

go 1.26.0

replace (
	github.com/agenc-go/agenc/core => ../../../../core
	github.com/agenc-go/agenc/engine => ../../../../engine
	github.com/agenc-go/agenc/kernel => ../../../../kernel
	github.com/agenc-go/agenc/memory => ../../../../memory
	github.com/agenc-go/agenc/policy => ../../../../policy
	github.com/agenc-go/agenc/providers => ../../../../providers
	github.com/agenc-go/agenc/runtime => ../../../../runtime
	github.com/agenc-go/agenc/runtime/bench => ../..
	github.com/agenc-go/agenc/tools => ../../../../tools
)

require (
	github.com/agenc-go/agenc/core v0.0.0-00010101000000-000000000000
	github.com/agenc-go/agenc/memory v0.0.0-00010101000000-000000000000
	github.com/agenc-go/agenc/policy v0.0.0-00010101000000-000000000000
	github.com/agenc-go/agenc/providers v0.0.0-00010101000000-000000000000
	github.com/agenc-go/agenc/runtime v0.0.0-00010101000000-000000000000
	github.com/agenc-go/agenc/runtime/bench v0.0.0-00010101000000-000000000000
)

require (
	github.com/agenc-go/agenc/engine v0.0.0-00010101000000-000000000000 // indirect
	github.com/agenc-go/agenc/kernel v0.0.0-00010101000000-000000000000 // indirect
	github.com/agenc-go/agenc/tools v0.0.0-00010101000000-000000000000 // indirect
	github.com/bahlo/generic-list-go v0.2.0 // indirect
	github.com/buger/jsonparser v1.1.2 // indirect
	github.com/gabriel-vasile/mimetype v1.4.16 // indirect
	github.com/go-playground/locales v0.14.2 // indirect
	github.com/go-playground/universal-translator v0.18.2 // indirect
	github.com/go-playground/validator/v10 v10.30.6 // indirect
	github.com/goccy/go-yaml v1.19.2 // indirect
	github.com/google/jsonschema-go v0.4.3 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/leodido/go-urn v1.5.0 // indirect
	github.com/mailru/easyjson v0.7.7 // indirect
	github.com/mattn/go-sqlite3 v1.14.53 // indirect
	github.com/ollama/ollama v0.40.4 // indirect
	github.com/sashabaranov/go-openai v1.43.0 // indirect
	github.com/wk8/go-ordered-map/v2 v2.1.8 // indirect
	go.uber.org/dig v1.19.0 // indirect
	go.uber.org/fx v1.24.0 // indirect
	go.uber.org/multierr v1.11.0 // indirect
	go.uber.org/zap v1.27.0 // indirect
	golang.org/x/crypto v0.61.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
	gopkg.in/yaml.v3 v3.0.1 // indirect
)

replace github.com/agenc-go/agenc/channels => ../../../../channels

replace github.com/agenc-go/agenc/protocol => ../../../../protocol

replace github.com/agenc-go/agenc/workflow => ../../../../workflow

replace github.com/agenc-go/agenc/autonomous => ../../../../autonomous

replace github.com/agenc-go/agenc/voice => ../../../../voice

replace github.com/agenc-go/agenc/team => ../../../../team

replace github.com/agenc-go/agenc/marketplace => ../../../../marketplace

replace github.com/agenc-go/agenc/social => ../../../../social

replace github.com/agenc-go/agenc/bridges => ../../../../bridges

replace github.com/agenc-go/agenc/desktop => ../../../../desktop

replace github.com/agenc-go/agenc/eval => ../../../../eval
