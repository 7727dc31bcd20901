package source

// IsWordByte reports whether text has a letter, a digit or an underscore at an
// offset, which may be out of range.
func IsWordByte(text string, offset int) bool {
	if offset < 0 || offset >= len(text) {
		return false
	}
	c := text[offset]
	return c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
