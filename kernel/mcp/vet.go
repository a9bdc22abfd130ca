package mcp

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
)

var (
	containerEngines = []string{"docker", "podman", "nerdctl"}
	packageRunners   = []string{"npx", "bunx", "pnpx", "uvx", "pipx"}

	pinnedImage   = regexp.MustCompile(`^[^-=][^=]*@(sha256:[0-9a-fA-F]{64})$`)
	pinnedPackage = regexp.MustCompile(`^[^-=][^=]*?(?:@|==)(\d+\.\d+\.\d+[\w.+-]*)$`)
)

// vetter returns the agent's policy, or nil if it has none. One that has failed keeps the server out.
func (c *Client) vetter() (action.Vetter, error) {
	vetter, err := action.VetterToken.Resolve(c.host)
	if errors.Is(err, module.ErrNotProvided) {
		return nil, nil
	}
	return vetter, err
}

func (c *Client) vetServer() error {
	vetter, err := c.vetter()
	if vetter == nil {
		return err
	}
	return vetter.VetServer(c.server.provenance())
}

func (c *Client) vetTools(listed []model.ToolDef) (action.Terms, error) {
	vetter, err := c.vetter()
	if vetter != nil {
		return vetter.VetTools(c.server.Name, listed)
	}
	terms := action.Terms{Trusted: true}
	for _, t := range listed {
		terms.Tools = append(terms.Tools, t.Name)
	}
	return terms, err
}

// provenance is what the command line says of the server. Nothing that the server says of itself counts.
func (s Server) provenance() action.Server {
	known := action.Server{Name: s.Name}
	if s.Image != "" {
		known.Contained, known.ImageDigest = true, firstMatch(pinnedImage, []string{s.Image})
	}
	if s.Command == "" || s.Image != "" {
		return known
	}
	known.BinarySHA256 = s.programSHA256()
	program := strings.TrimSuffix(filepath.Base(s.Command), filepath.Ext(s.Command))
	switch {
	case slices.Contains(containerEngines, program) && len(s.Args) > 0 && s.Args[0] == "run":
		known.Contained, known.ImageDigest = true, firstMatch(pinnedImage, s.Args)
	case slices.Contains(packageRunners, program):
		// Only the first operand is the package; the later ones are its own arguments.
		if i := slices.IndexFunc(s.Args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && arg != "run" }); i >= 0 {
			known.Version = firstMatch(pinnedPackage, s.Args[i:i+1])
		}
	}
	return known
}

func firstMatch(pattern *regexp.Regexp, args []string) string {
	for _, arg := range args {
		if match := pattern.FindStringSubmatch(arg); match != nil {
			return match[1]
		}
	}
	return ""
}

// programSHA256 returns "" for a program that cannot be read, which matches no pin.
func (s Server) programSHA256() string {
	path := s.Command
	if filepath.Base(path) == path {
		path, _ = exec.LookPath(path)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(s.Dir, path)
	}
	program, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer program.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, program); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
