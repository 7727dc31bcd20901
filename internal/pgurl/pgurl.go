// Package pgurl parses a database URL without ever repeating its password.
package pgurl

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/rlsvet/rlsvet/internal/lazy"
)

// strayAt finds an @ that is not the one that ends the password. Parsers
// disagree about such a URL, and may take part of the password for the host.
var strayAt = lazy.Compile(`^[a-z]+://[^/?#@]*([/?#]|@).*@`)

// Parse connects to nothing. Its errors call the URL by subject, such as "the database URL".
func Parse(subject, url string) (*pgx.ConnConfig, error) {
	url = strings.TrimSpace(url)
	// Anything but a URL would be filled in from the environment.
	if !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return nil, fmt.Errorf("%s must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE", subject)
	}
	config, err := pgx.ParseConfig(url)
	// The parser's own message quotes the URL.
	if pathErr, ok := errors.AsType[*os.PathError](err); ok && !strayAt().MatchString(url) {
		return nil, fmt.Errorf("%s names a file that cannot be read: %w", subject, pathErr)
	}
	if err != nil || strayAt().MatchString(url) {
		return nil, fmt.Errorf("%s is not valid: check its port and options, and percent-encode any @ / ? # or %% in the password", subject)
	}
	return config, nil
}
