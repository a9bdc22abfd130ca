package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func get(path, etag string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
	r.Header.Set("If-None-Match", etag)
	Handler().ServeHTTP(w, r)
	return w
}

func TestEachFileHasATypeAPolicyAndATagOfItsOwn(t *testing.T) {
	last := `"none"`
	require.NoError(t, fs.WalkDir(files, "static", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := strings.TrimSuffix(strings.Replace(name, "static", "/console", 1), "console/index.html")
		first := get(path, last)
		assert.Equal(t, http.StatusOK, first.Code, path)
		assert.NotEmpty(t, first.Header().Get("Content-Type"), path)
		assert.Contains(t, first.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'", path)
		last = first.Header().Get("ETag")
		assert.Equal(t, http.StatusNotModified, get(path, last).Code, path)
		return nil
	}))
}

func TestNoFolderIsListed(t *testing.T) {
	assert.Equal(t, "../", get("/console/", "").Header().Get("Location"))
	for _, path := range []string{"/console/css", "/console/css/", "/console/../console.go"} {
		assert.Equal(t, http.StatusNotFound, get(path, "").Code, path)
	}
}
