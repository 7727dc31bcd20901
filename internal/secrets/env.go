package secrets

import (
	"path"
	"strings"
)

// MaxEnvSize is how far an environment file is read for its variables. Scan reads all of it.
const MaxEnvSize = 1 << 20

// IsEnvFile reports whether a file sets real environment variables, as .env.local does and .env.example does not.
func IsEnvFile(file string) bool {
	return strings.HasPrefix(path.Base(file), ".env") && !IsTemplate(file)
}
