package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/policy/internal/seal"
)

// mcpServer returns a server's terms. Once any are listed, one that is not stays out: a misspelt name must not unpin it.
func (c Config) mcpServer(name string) (MCPServer, error) {
	if c.MCPServers == nil {
		return MCPServer{Trust: "trusted"}, nil
	}
	for _, key := range []string{name, "*"} {
		if terms, ok := c.MCPServers[key]; ok {
			return terms, nil
		}
	}
	return MCPServer{}, fmt.Errorf("the MCP server %q is not in the policy: list it under mcpServers", name)
}

// VetServer implements [action.Vetter].
func (e *enforcer) VetServer(server action.Server) error {
	terms, err := e.book.Load().mcpServer(server.Name)
	if err != nil {
		return err
	}
	if terms.Trust != "trusted" && !server.Contained {
		err = fmt.Errorf("the MCP server %q is %s, and must run in a container", server.Name, terms.Trust)
	}
	return errors.Join(err,
		checkPin(server.Name, "version", terms.Version, server.Version),
		checkPin(server.Name, "imageDigest", strings.ToLower(terms.ImageDigest), strings.ToLower(server.ImageDigest)),
		checkPin(server.Name, "binarySHA256", strings.ToLower(terms.BinarySHA256), strings.ToLower(server.BinarySHA256)),
	)
}

// VetTools implements [action.Vetter].
func (e *enforcer) VetTools(server string, tools []model.ToolDef) (action.Terms, error) {
	terms, err := e.book.Load().mcpServer(server)
	if err == nil && terms.CatalogSHA256 != "" {
		var sum string
		if sum, err = CatalogSHA256(tools); err == nil {
			err = checkPin(server, "catalogSHA256", strings.ToLower(terms.CatalogSHA256), sum)
		}
	}
	if err != nil {
		return action.Terms{}, err
	}
	offered := action.Terms{Trusted: terms.Trust == "trusted", NeedsApproval: terms.NeedsApproval}
	for _, t := range tools {
		if terms.Tools.permits(t.Name) {
			offered.Tools = append(offered.Tools, t.Name)
		}
	}
	return offered, nil
}

func checkPin(server, what, pinned, actual string) error {
	if pinned == "" || pinned == actual {
		return nil
	}
	return fmt.Errorf("the %s of the MCP server %q is %s, and the policy pins %s", what, server, cmp.Or(actual, "not known"), pinned)
}

// CatalogSHA256 returns the hash that pins a server's tools: their names,
// descriptions and schemas, in whatever order they or their keys come.
func CatalogSHA256(tools []model.ToolDef) (string, error) {
	entries := make([]string, len(tools))
	for i, t := range tools {
		entry, err := seal.Canonical(struct {
			Name        string          `json:"name"`
			Description string          `json:"description"`
			Schema      json.RawMessage `json:"inputSchema,omitempty"`
		}{t.Name, t.Description, t.Schema})
		if err != nil {
			return "", fmt.Errorf("the schema of the tool %q: %w", t.Name, err)
		}
		entries[i] = string(entry)
	}
	slices.Sort(entries)
	return seal.Digest("", []byte("["+strings.Join(entries, ",")+"]")), nil
}
