package doubt

import (
	"regexp"
	"strconv"
	"strings"
)

// InShell returns a message with the Go in it, such as dataset.Options{…}, written as the command's flags.
func InShell(message string) string {
	message = strings.NewReplacer(
		"(the setting Gamma)", "(--set gamma=…)",
		", such as Data.Dense makes", ", so leave out --sparse",
		"with Options.Limits", "with --limit",
		"; to read new rows with no labels, set Options.Features to the model's", "", // predict does
	).Replace(message)
	if !strings.Contains(message, "dataset.Options{") {
		return message
	}
	const text = `"(?:[^"\\]|\\.)*"`
	const value = `(` + text + `|'[^']+'|(?:\[\]|map\[string\])string\{(?:` + text + `|[:, ])*\}|[\w.]+)`
	field := regexp.MustCompile(`(\w+): ` + value)
	literal := regexp.MustCompile(`dataset\.Options\{(?:\w+: ` + value + `(?:, )?)+\}`)
	texts := regexp.MustCompile(text)
	call := regexp.MustCompile(`dataset\.ReadFile\((?:path|` + text + `), (` + literal.String() + `)\)`)
	message = call.ReplaceAllString(message, "$1")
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
		character, _ := strconv.Unquote(value)
		return flag + " " + shellWord(character)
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

// kebab turns LabelFile into label-file, and ID into id.
func kebab(name string) string {
	return strings.ToLower(regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(name, "$1-$2"))
}

func shellWord(text string) string {
	if regexp.MustCompile(`^[\w-][\w.,=/+-]*$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
