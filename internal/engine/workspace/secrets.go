package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The engine copies a backend's settings into its data folder and needs them there. Between runs, the
// credentials that came from a file are replaced there by a placeholder, and read from that file again.

var (
	secretName     = regexp.MustCompile(`secret_(key|id)|client_secret|password|token$|credentials$|private_key|(access|encryption|customer|client)_key$|client_certificate$`)
	passwordInText = regexp.MustCompile(`://[^/:@]*:([^/]+)@|\bpassword=('(?:[^'\\]|\\.)*'|[^\s&]+)`)
)

// secretsIn gives the secret parts of a setting, each followed by its placeholder: all of a
// credential, or the passwords in a URL.
func secretsIn(name, value string) (pairs []string) {
	add := func(secret string) {
		if secret != "" {
			pairs = append(pairs, secret, fmt.Sprintf("(firn withholds %s %d)", name, len(pairs)/2+1))
		}
	}
	if secretName.MatchString(name) {
		add(value)
		return pairs
	}
	for _, match := range passwordInText.FindAllStringSubmatch(value, -1) {
		add(match[1] + match[2])
	}
	return pairs
}

func withhold(text string, pairs []string) string { return strings.NewReplacer(pairs...).Replace(text) }

func restore(text string, pairs []string) string {
	slices.Reverse(pairs)
	return strings.NewReplacer(pairs...).Replace(text)
}

func (w *Workspace) storedBackendFile() string {
	return filepath.Join(w.Session.DataDir, "terraform.tfstate")
}

// editStoredSettings rewrites each stored setting for which the environment's files have a secret.
func (w *Workspace) editStoredSettings(edit func(stored string, pairs []string) string) error {
	dataDir := w.path(cacheFolder, w.env.Name)
	given, err := w.readSettings(readRecord(dataDir).SettingsFiles...)
	if err != nil || len(given) == 0 {
		return nil // a file that cannot be read makes init run, which reports it
	}
	path := filepath.Join(dataDir, "terraform.tfstate")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var stored map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err != nil || decoder.Decode(&stored) != nil {
		return err
	}
	backend, _ := stored["backend"].(map[string]any)
	config, _ := backend["config"].(map[string]any)
	for name, value := range config {
		if value, ok := value.(string); ok {
			config[name] = edit(value, secretsIn(name, given.text(name)))
		}
	}
	if text, err = json.MarshalIndent(stored, "", "  "); err != nil {
		return err
	}
	return writeFile(path, text)
}
