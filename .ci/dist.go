// Command dist writes the workspace's modules to a folder that Go can use as a module proxy.
// Run it from the root, with the folder and a version. It takes the files that git knows.
//
// In the checkout each module finds its siblings by a replace, which go install
// refuses. Here they require one another at this version instead.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const project = "github.com/agenc-go/agenc/"

// A later major version would need another module path.
var validVersion = regexp.MustCompile(`^v[01]\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[0-9a-z]+(\.[0-9a-z]+)*)?$`)

func main() {
	err := errors.New("give a version, as in: make dist VERSION=v0.1.0")
	if len(os.Args) == 3 && validVersion.MatchString(os.Args[2]) {
		err = writeAll(os.Args[1], os.Args[2])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func output(program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Stderr = os.Stderr
	return cmd.Output()
}

func writeAll(dist, version string) error {
	listed, err := output("git", "ls-files", "-z")
	if err != nil {
		return err
	}
	files := strings.FieldsFunc(string(listed), func(r rune) bool { return r == 0 })
	for _, file := range files {
		if dir, name, _ := strings.Cut(file, "/"); name == "go.mod" {
			if err := writeModule(filepath.Join(dist, project, dir, "@v"), dir, version, files); err != nil {
				return fmt.Errorf("%s: %w", dir, err)
			}
		}
	}
	return nil
}

func writeModule(to, dir, version string, files []string) error {
	goMod, err := released(dir, version)
	if err != nil {
		return err
	}
	archive, err := pack(dir, version, goMod, files)
	if err != nil {
		return err
	}
	// Go remembers a version's checksum for ever.
	if old, err := os.ReadFile(filepath.Join(to, version+".zip")); err == nil && !bytes.Equal(old, archive) {
		return fmt.Errorf("%s has been written with other contents: choose a new version", version)
	}
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(to, name), data, 0o644) } //nolint:gosec // it is for publishing
	earlier, _ := os.ReadFile(filepath.Join(to, "list"))                                                        // the first version has none
	versions := slices.Compact(slices.Sorted(slices.Values(append(strings.Fields(string(earlier)), version))))
	return errors.Join(
		os.MkdirAll(to, 0o755), //nolint:gosec // likewise
		write(version+".zip", archive), write(version+".mod", goMod), write(version+".info", fmt.Appendf(nil, "{\"Version\":%q}\n", version)),
		write("list", []byte(strings.Join(versions, "\n")+"\n")),
	)
}

// released returns the module's go.mod as a release has it.
func released(dir, version string) ([]byte, error) {
	described, err := output("go", "mod", "edit", "-json", dir+"/go.mod")
	if err != nil {
		return nil, err
	}
	var mod struct {
		Require []struct{ Path string }
		Replace []struct{ Old struct{ Path string } }
	}
	if err := json.Unmarshal(described, &mod); err != nil {
		return nil, err
	}
	args := []string{"mod", "edit", "-print"}
	for _, replaced := range mod.Replace {
		args = append(args, "-dropreplace="+replaced.Old.Path)
	}
	for _, required := range mod.Require {
		if strings.HasPrefix(required.Path, project) {
			args = append(args, "-require="+required.Path+"@"+version)
		}
	}
	return output("go", append(args, dir+"/go.mod")...)
}

// pack leaves out the modules that lie within this one. The same files always give the same bytes.
func pack(dir, version string, goMod []byte, files []string) ([]byte, error) {
	sources := map[string]string{"LICENSE": "LICENSE"}
	for _, file := range files {
		name, ours := strings.CutPrefix(file, dir+"/")
		for inner := path.Dir(file); ours && inner != dir; inner = path.Dir(inner) {
			_, nested := slices.BinarySearch(files, inner+"/go.mod")
			ours = !nested
		}
		if ours {
			sources[name] = file
		}
	}
	var archive bytes.Buffer
	zipped := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		data, unread := os.ReadFile(sources[name])
		if name == "go.mod" {
			data = goMod
		}
		entry, err := zipped.Create(project + dir + "@" + version + "/" + name)
		if err = errors.Join(unread, err); err != nil {
			return nil, err
		}
		if _, err := entry.Write(data); err != nil {
			return nil, err
		}
	}
	err := zipped.Close()
	return archive.Bytes(), err
}
