module github.com/agenc-go/agenc/runtime/internal/acceptance/langchaingotest

go 1.26.0

require (
	github.com/agenc-go/agenc/bridges v0.0.0-00010101000000-000000000000
	github.com/agenc-go/agenc/core v0.0.0-00010101000000-000000000000
	github.com/agenc-go/agenc/policy v0.0.0-00010101000000-000000000000
	github.com/agenc-go/agenc/runtime v0.0.0-00010101000000-000000000000
	github.com/stretchr/testify v1.12.1
	github.com/tmc/langchaingo v0.1.14
)

require (
	github.com/Masterminds/goutils v1.1.1 // indirect
	github.com/Masterminds/semver/v3 v3.2.0 // indirect
	github.com/Masterminds/sprig/v3 v3.2.3 // indirect
	github.com/agenc-go/agenc/engine v0.0.0-00010101000000-000000000000 // indirect
	github.com/agenc-go/agenc/kernel v0.0.0-00010101000000-000000000000 // indirect
	github.com/agenc-go/agenc/memory v0.0.0-00010101000000-000000000000 // indirect
	github.com/agenc-go/agenc/providers v0.0.0-00010101000000-000000000000 // indirect
	github.com/agenc-go/agenc/tools v0.0.0-00010101000000-000000000000 // indirect
	github.com/bahlo/generic-list-go v0.2.0 // indirect
	github.com/buger/jsonparser v1.1.2 // indirect
	github.com/dlclark/regexp2 v1.10.0 // indirect
	github.com/dustin/go-humanize v1.0.1 // indirect
	github.com/gabriel-vasile/mimetype v1.4.16 // indirect
	github.com/go-playground/locales v0.14.2 // indirect
	github.com/go-playground/universal-translator v0.18.2 // indirect
	github.com/go-playground/validator/v10 v10.30.6 // indirect
	github.com/goccy/go-yaml v1.19.2 // indirect
	github.com/google/jsonschema-go v0.4.3 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/goph/emperror v0.17.2 // indirect
	github.com/huandu/xstrings v1.3.3 // indirect
	github.com/imdario/mergo v0.3.13 // indirect
	github.com/json-iterator/go v1.1.12 // indirect
	github.com/leodido/go-urn v1.5.0 // indirect
	github.com/mailru/easyjson v0.7.7 // indirect
	github.com/mitchellh/copystructure v1.0.0 // indirect
	github.com/mitchellh/reflectwalk v1.0.0 // indirect
	github.com/modern-go/concurrent v0.0.0-20180306012644-bacd9c7ef1dd // indirect
	github.com/modern-go/reflect2 v1.0.2 // indirect
	github.com/nikolalohinski/gonja v1.5.3 // indirect
	github.com/ollama/ollama v0.40.4 // indirect
	github.com/pelletier/go-toml/v2 v2.2.2 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	github.com/pkoukk/tiktoken-go v0.1.6 // indirect
	github.com/sashabaranov/go-openai v1.43.0 // indirect
	github.com/shopspring/decimal v1.2.0 // indirect
	github.com/sirupsen/logrus v1.9.3 // indirect
	github.com/spf13/cast v1.3.1 // indirect
	github.com/wk8/go-ordered-map/v2 v2.1.8 // indirect
	github.com/yargevad/filepathx v1.0.0 // indirect
	go.starlark.net v0.0.0-20230302034142-4b1e35fe2254 // indirect
	go.uber.org/dig v1.19.0 // indirect
	go.uber.org/fx v1.24.0 // indirect
	go.uber.org/multierr v1.11.0 // indirect
	go.uber.org/zap v1.27.0 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/crypto v0.61.0 // indirect
	golang.org/x/exp v0.0.0-20261113113407-e3970619a1a4 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
	gopkg.in/yaml.v3 v3.0.1 // indirect
)

replace github.com/agenc-go/agenc/autonomous => ../../../../autonomous

replace github.com/agenc-go/agenc/bridges => ../../../../bridges

replace github.com/agenc-go/agenc/channels => ../../../../channels

replace github.com/agenc-go/agenc/core => ../../../../core

replace github.com/agenc-go/agenc/engine => ../../../../engine

replace github.com/agenc-go/agenc/kernel => ../../../../kernel

replace github.com/agenc-go/agenc/marketplace => ../../../../marketplace

replace github.com/agenc-go/agenc/memory => ../../../../memory

replace github.com/agenc-go/agenc/policy => ../../../../policy

replace github.com/agenc-go/agenc/protocol => ../../../../protocol

replace github.com/agenc-go/agenc/providers => ../../../../providers

replace github.com/agenc-go/agenc/runtime => ../../../../runtime

replace github.com/agenc-go/agenc/social => ../../../../social

replace github.com/agenc-go/agenc/team => ../../../../team

replace github.com/agenc-go/agenc/tools => ../../../../tools

replace github.com/agenc-go/agenc/voice => ../../../../voice

replace github.com/agenc-go/agenc/workflow => ../../../../workflow

replace github.com/agenc-go/agenc/desktop => ../../../../desktop

replace github.com/agenc-go/agenc/eval => ../../../../eval
