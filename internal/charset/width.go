package charset

// These follow the mblen functions of src/common/wchar.c. Each is given a text
// whose first byte is not ASCII, and may answer more than the text's length.

// The EUC encodings open their further character sets with these bytes.
const (
	singleShift2 = 0x8E
	singleShift3 = 0x8F
)

func doubleWidth(string) int { return 2 }

func eucWidth(text string) int {
	if text[0] == singleShift3 {
		return 3
	}
	return 2
}

func sjisWidth(text string) int {
	if halfWidthKana := text[0] >= 0xA1 && text[0] <= 0xDF; halfWidthKana {
		return 1
	}
	return 2
}

func gb18030Width(text string) int {
	if len(text) > 1 && text[1] >= '0' && text[1] <= '9' {
		return 4
	}
	return 2
}
