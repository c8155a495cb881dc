package doubt

import (
	"regexp"
	"strconv"
	"strings"
)

// InShell returns a message with each dataset.Options{…} in it written as the command's flags.
func InShell(message string) string {
	if !strings.Contains(message, "dataset.Options{") {
		return message
	}
	const text = `"(?:[^"\\]|\\.)*"`
	const value = `(` + text + `|'[^']+'|[\w.]+|(?:\[\]|map\[string\])string\{(?:` + text + `|[:, ])*\})`
	field := regexp.MustCompile(`(\w+): ` + value)
	literal := regexp.MustCompile(`dataset\.Options\{(?:\w+: ` + value + `(?:, )?)+\}`)
	texts := regexp.MustCompile(text)
	return literal.ReplaceAllStringFunc(message, func(options string) string {
		var flags []string
		for _, parts := range field.FindAllStringSubmatch(options, -1) {
			flags = append(flags, flagOf(parts[1], parts[2], texts.FindAllString(parts[2], -1)))
		}
		return strings.Join(flags, " ")
	})
}

// flagOf takes a field of dataset.Options, its value as Go, and the quoted texts in that value.
func flagOf(field, value string, texts []string) string {
	flag := "--" + kebab(field)
	for i := range texts {
		texts[i], _ = strconv.Unquote(texts[i]) // they were written with %q
	}
	switch {
	case value == "true":
		return flag
	case strings.HasPrefix(value, "dataset."): // a constant, such as dataset.TextOneHot
		return flag + " " + kebab(strings.TrimPrefix(value, "dataset."+field))
	case strings.HasPrefix(value, "'"):
		return flag + " " + value
	case strings.HasPrefix(value, "map"):
		var flags []string
		for i := 0; i+1 < len(texts); i += 2 {
			flags = append(flags, flag+" "+shellWord(texts[i]+"="+texts[i+1]))
		}
		return strings.Join(flags, " ")
	case strings.HasPrefix(value, "[]"):
		for i, text := range texts {
			if strings.ContainsAny(text, `,"`) { // the flag's value is a line of CSV
				texts[i] = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
			}
		}
	}
	return flag + " " + shellWord(strings.Join(texts, ","))
}

// kebab turns LabelFile into label-file.
func kebab(name string) string {
	return strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(name, "-$0"))
}

func shellWord(text string) string {
	if regexp.MustCompile(`^[\w.,=/+-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
