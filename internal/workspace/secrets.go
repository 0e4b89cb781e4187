package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// The engine copies a backend's settings into its data folder and needs them there. Between runs, the
// credentials that came from a file are replaced there by a placeholder, and read from that file again.

var (
	secretName     = regexp.MustCompile(`secret_(key|id)|client_secret|password|token$|credentials$|private_key|(access|encryption|customer|client)_key$|client_certificate$`)
	passwordInText = regexp.MustCompile(`://[^/:@]*:([^/]+)@|\bpassword=('(?:[^'\\]|\\.)*'|[^\s&]+)`)
)

// secretIn is the secret part of a setting: all of a credential, the password of a URL, or "".
func secretIn(name, value string) string {
	if secretName.MatchString(name) {
		return value
	}
	if match := passwordInText.FindStringSubmatch(value); match != nil {
		return match[1] + match[2]
	}
	return ""
}

func placeholder(name string) string { return "(firn withholds " + name + ")" }

func withhold(name, value, secret string) string {
	if secret == "" {
		return value
	}
	return strings.ReplaceAll(value, secret, placeholder(name))
}

func (w *Workspace) storedBackendFile() string {
	return filepath.Join(w.Session.DataDir, "terraform.tfstate")
}

func (w *Workspace) withholdSecrets() error {
	return w.editStoredSettings(withhold)
}

func (w *Workspace) restoreSecrets() error {
	return w.editStoredSettings(func(name, stored, secret string) string {
		return strings.ReplaceAll(stored, placeholder(name), secret)
	})
}

// editStoredSettings rewrites each stored setting for which the environment's files have a secret.
func (w *Workspace) editStoredSettings(edit func(name, stored, secret string) string) error {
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
			if secret := secretIn(name, given.text(name)); secret != "" {
				config[name] = edit(name, value, secret)
			}
		}
	}
	if text, err = json.MarshalIndent(stored, "", "  "); err != nil {
		return err
	}
	return writeFile(path, text)
}
