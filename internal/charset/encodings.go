package charset

import (
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// charsets lists PostgreSQL's encodings with their other names, as in
// src/common/encnames.c.
var charsets = []*Charset{
	{name: "UTF8", aliases: "unicode"},
	// SQL_ASCII declares nothing, and the server passes it on if it is UTF-8.
	{name: "SQL_ASCII"},

	{name: "LATIN1", aliases: "iso88591", mapping: patched(charmap.ISO8859_1, c1Controls)},
	{name: "LATIN2", aliases: "iso88592", mapping: patched(charmap.ISO8859_2, c1Controls)},
	{name: "LATIN3", aliases: "iso88593", mapping: patched(charmap.ISO8859_3, c1Controls)},
	{name: "LATIN4", aliases: "iso88594", mapping: patched(charmap.ISO8859_4, c1Controls)},
	{name: "LATIN5", aliases: "iso88599", mapping: patched(charmap.ISO8859_9, c1Controls)},
	{name: "LATIN6", aliases: "iso885910", mapping: patched(charmap.ISO8859_10, c1Controls)},
	{name: "LATIN7", aliases: "iso885913", mapping: patched(charmap.ISO8859_13, c1Controls)},
	{name: "LATIN8", aliases: "iso885914", mapping: patched(charmap.ISO8859_14, c1Controls)},
	{name: "LATIN9", aliases: "iso885915", mapping: patched(charmap.ISO8859_15, c1Controls)},
	{name: "LATIN10", aliases: "iso885916", mapping: patched(charmap.ISO8859_16, c1Controls)},
	{name: "ISO_8859_5", mapping: patched(charmap.ISO8859_5, c1Controls)},
	{name: "ISO_8859_6", mapping: patched(charmap.ISO8859_6, c1Controls)},
	{name: "ISO_8859_7", mapping: patched(charmap.ISO8859_7, c1Controls)},
	{name: "ISO_8859_8", mapping: patched(charmap.ISO8859_8, c1Controls)},
	{name: "KOI8R", aliases: "koi8", mapping: patched(charmap.KOI8R)},
	{name: "KOI8U", mapping: patched(charmap.KOI8U, koi8uPatches...)},
	{name: "WIN866", aliases: "alt windows866", mapping: patched(charmap.CodePage866)},
	{name: "WIN874", aliases: "windows874", mapping: patched(charmap.Windows874)},
	{name: "WIN1250", aliases: "windows1250", mapping: patched(charmap.Windows1250)},
	{name: "WIN1251", aliases: "windows1251 win", mapping: patched(charmap.Windows1251)},
	{name: "WIN1252", aliases: "windows1252", mapping: patched(charmap.Windows1252)},
	{name: "WIN1253", aliases: "windows1253", mapping: patched(charmap.Windows1253)},
	{name: "WIN1254", aliases: "windows1254", mapping: patched(charmap.Windows1254)},
	{name: "WIN1255", aliases: "windows1255", mapping: patched(charmap.Windows1255, one(0xCA, refused))},
	{name: "WIN1256", aliases: "windows1256", mapping: patched(charmap.Windows1256)},
	{name: "WIN1257", aliases: "windows1257", mapping: patched(charmap.Windows1257)},
	{name: "WIN1258", aliases: "windows1258 abc tcvn tcvn5712 vscii", mapping: patched(charmap.Windows1258)},

	{name: "EUC_JP", width: eucWidth, mapping: patched(japanese.EUCJP, eucJPPatches...)},
	{name: "EUC_CN", width: doubleWidth, mapping: patched(simplifiedchinese.GBK, eucCNPatches...)},
	{name: "EUC_KR", width: doubleWidth, mapping: patched(korean.EUCKR, lowRows, lowColumns, postalMark)},
	{
		name: "SJIS", aliases: "mskanji shiftjis win932 windows932", width: sjisWidth, embedsASCII: true,
		mapping: patched(japanese.ShiftJIS),
	},
	{
		name: "BIG5", aliases: "win950 windows950", width: doubleWidth, embedsASCII: true,
		mapping: patched(traditionalchinese.Big5, big5Patches...),
	},
	{
		name: "GBK", aliases: "win936 windows936", width: doubleWidth, embedsASCII: true,
		mapping: patched(simplifiedchinese.GBK, gbkPatches...),
	},
	{
		name: "GB18030", width: gb18030Width, embedsASCII: true,
		mapping: patched(simplifiedchinese.GB18030, gb18030Patches...),
	},
	{
		name: "UHC", aliases: "win949 windows949", width: doubleWidth, embedsASCII: true,
		mapping: patched(korean.EUCKR, uhcPatches...),
	},

	// x/text has no tables for these.
	{name: "EUC_TW", mapping: asciiOnly},
	{name: "EUC_JIS_2004", mapping: asciiOnly},
	{name: "SHIFT_JIS_2004", width: sjisWidth, embedsASCII: true, mapping: asciiOnly},
	{name: "JOHAB", width: eucWidth, embedsASCII: true, mapping: asciiOnly},
	{name: "MULE_INTERNAL", mapping: asciiOnly},
}
