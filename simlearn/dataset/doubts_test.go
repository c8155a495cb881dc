package dataset

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

// thirtyRows makes a file of a header and a line for each i below 30.
func thirtyRows(header string, line func(i int) string) string {
	for i := range 30 {
		header += line(i) + "\n"
	}
	return header
}

func TestDoubtsAboutAFileAreSaid(t *testing.T) {
	drop := Options{Text: TextDrop}
	for _, c := range []struct {
		want, header string // no warning is wanted if that is empty
		options      Options
		line         func(i int) string
	}{
		{`"digit" looks more like a class`, "digit,p1,p2\n", Options{}, func(i int) string { return fmt.Sprint(i%3, ",", i%7, ",", i%10*25) }},
		{"", "sex,age,quality\n", Options{}, func(i int) string { return fmt.Sprint(i%2, ",", i%7, ",", i%8) }},
		{`"sick" looks more like a class`, "@relation r\n@attribute a real\n@attribute sick {0,1}\n@attribute b real\n@data\n", Options{}, func(i int) string { return fmt.Sprint(i%7, ",", i%2, ",", i%9) }},
		{`"column 1" looks more like a class`, "", drop, func(i int) string { return fmt.Sprintf("%c,%d,%d", 'K'+i%3, i%7, i%4) }},
		{"", "", drop, func(i int) string { return fmt.Sprintf("%c,%d,%d", 'K'+i%3, i%7, i%2) }},
		{`"species" looks more like a class`, "mass,species,year\n", drop, func(i int) string { return fmt.Sprintf("%d,%c,%d", i%7, 'a'+i%3, 2011+i%2) }},
		{`"GuestId" is a feature, but may be an id`, "fare,GuestId,class\n", Options{}, func(i int) string { return fmt.Sprint(i%7, ",", i*i, ",", i%2) }},
		{`"seat" is a feature, but may be an id`, "fare,seat,class\n", Options{}, func(i int) string { return fmt.Sprint(i%7, ",", 500+i*7%30, ",", i%2) }},
		{"", "fare,seat,class\n", Options{Keep: []string{"seat"}}, func(i int) string { return fmt.Sprint(i%7, ",", 500+i, ",", i%2) }},
		{"", "fare,mass,class\n", Options{}, func(i int) string { return fmt.Sprint(i%7, ",", 500+i*i, ",", i%2) }},
		{`"x0" is a feature, but may be an id`, "", Options{}, func(i int) string { return fmt.Sprintf("%d 0:%d 1:0.5", i%2, i+1) }},
		{"30 classes in 30 labeled rows", "a,name\n", Options{}, func(i int) string { return fmt.Sprint(i%7, ",tree", i) }},
		{"the label looks like a measurement", "a,width\n", Options{}, func(i int) string { return fmt.Sprint(i%7, ",1.", 1+i%9) }},
		{"", "a,stars\n", Options{}, func(i int) string { return fmt.Sprint(i%7, ",", float64(1+i%10)/2) }},
		{`line 5 has -9999 in "a"`, "a,b,class\n", Options{}, func(i int) string { return fmt.Sprint(i%7+map[int]int{3: -10002}[i], ",", i%5, ",", i%2) }},
		{`several columns are called "a"`, "a,b,a,class\n", Options{}, func(i int) string { return fmt.Sprint(i%7, ",", i%5, ",", i%3, ",", i%2) }},
		{"skipped (line 4, 8)", "a,b\n", Options{Features: []string{"a", "b"}}, func(i int) string { return map[bool]string{true: ",", false: "1,2"}[i == 2 || i == 6 || i == 29] }},
		{"promises 99 rows", "99 3\n", Options{}, func(i int) string { return fmt.Sprintf("w%d 0.5 1 2", i) }},
	} {
		text := thirtyRows(c.header, c.line)
		if got := strings.Join(Must(readAs(text, c.options)).Warnings(), "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%.60q warns of %q, want %q", text, got, c.want)
		}
	}
	letters := thirtyRows("", func(i int) string { return fmt.Sprintf("%c,%d,%d", 'K'+i%3, i%13, i%9) })
	WantErrors(t, map[string]error{`dropping text would remove "column 1"`: ErrorOf(readAs(letters, drop))})
}

func TestNoPartOfABuiltInSetRaisesADoubt(t *testing.T) {
	for _, name := range []string{"iris", "wine", "ionosphere", "sonar", "letter", "balance", "waveform"} {
		for seed := range uint64(5) {
			split := Must(Must(Load(name)).Split(Plan{Test: 0.15, Validation: 0.3, Labels: 1, Seed: seed}))
			for _, part := range []*Data{split.Train, split.Validation, split.Test} {
				if warnings := part.Warnings(); len(warnings) > 0 {
					t.Errorf("%s: %q", name, warnings)
				}
			}
		}
	}
}

func TestTheFilesOfThisField(t *testing.T) {
	const keel = "@relation r\n@attribute Class real[-1.0, 1.0]\n@attribute Lived{no, yes}\n@attribute Age integer [0, 90]\n@attribute Spare real\n"
	const glove = "the 0.1 0.2 0.3\n# 0.4 0.5 0.6\n\" 0.7 0.8 0.9\n, 1.1 1.2 1.3\n"
	for _, c := range []struct {
		text, want string
		options    Options
	}{
		{keel + "@inputs Class, Age\n@outputs Lived\n@data\n-1.0, no, 20, 5\n1.0, yes, 35, 6\n1.0, <null>, 9, 7\n", "[Class Age] [] [-1 20]=no;[1 35]=yes;[1 9]=;", Options{}},
		{keel + "@inputs Class, Age, Spare\n@data\n-1.0, no, 20, 5\n", "[Class Age Spare] [] [-1 20 5]=no;", Options{}},
		{glove, `[x1 x2 x3] [the # " ,] [0.1 0.2 0.3]=;[0.4 0.5 0.6]=;[0.7 0.8 0.9]=;[1.1 1.2 1.3]=;`, Options{}},
		{"2 3\r\n7 1 2 3 \r\nNA 4 5 6 \r\n", "[x1 x2 x3] [7 NA] [1 2 3]=;[4 5 6]=;", Options{}},
		{" \n2 3\nof 1 2 3\n\t\nto 4 5 6\n  ", "[x1 x2 x3] [of to] [1 2 3]=;[4 5 6]=;", Options{}},
		{"a 1\n. . . 2\n", "[x1] [a . . .] [1]=;[2]=;", Options{Format: "vectors"}},
		{"1,2\r3\rw,class\r1,a\r2,b\r", "[w] [] [1]=a;[2]=b;", Options{Skip: 2}},
		{"w,class\n1,\x94\x4c\n2,\x8c\xa2\n", "[w] [] [1]=猫;[2]=犬;", Options{Encoding: "Shift_JIS"}},
		{"a,b,a,a.1,a,class\n1,2,3,4,5,x\n", "[a b a.2 a.1 a.3] [] [1 2 3 4 5]=x;", Options{}},
		{"h,m,species\n-,-,\n1,2,oak\n3,4,ash\n", "[h m] [] [1 2]=oak;[3 4]=ash;", Options{Missing: MissingMean}},
		{"ticket,age,class\nA 1,1,0\n2,2,1\nB 3,3,0\n4,4,1\nC 5,5,0\n6,6,1\n7,1,0\n", "[age] [] [1]=0;[2]=1;[3]=0;[4]=1;[5]=0;[6]=1;[1]=0;", Options{Text: TextDrop}},
	} {
		if d, err := readAs(c.text, c.options); err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := fmt.Sprint(d.Features, " ", d.IDs, " ", contentOf(d)); got != c.want {
			t.Errorf("%q gives %s, want %s", c.text, got, c.want)
		}
	}
	WantErrors(t, map[string]error{
		"several outputs":                    ErrorOf(readAs(keel+"@outputs Lived, Age\n@data\n-1.0, no, 20, 5\n", Options{})),
		`lists "Lift"`:                       ErrorOf(readAs(keel+"@outputs Lift\n@data\n-1.0, no, 20, 5\n", Options{})),
		"line 5: a row is a word and 3":      ErrorOf(readAs(glove+"of 1 2 3 4\n", Options{Format: "vectors"})),
		`line 4, column "w": "x"`:            ErrorOf(readAs("junk,1,2\nw,class\n1,a\nx,b\n2,a\n", Options{Skip: 1})),
		"no line is left once 2":             ErrorOf(readAs("a\nb\n", Options{Skip: 2})),
		"line 2 is not in the encoding":      ErrorOf(readAs("w,class\n1,\xe9\n", Options{Encoding: "utf-8"})),
		`no encoding "klingon"`:              ErrorOf(readAs("w,class\n1,a\n", Options{Encoding: "klingon"})),
		`line 3, column "h": there is a NUL`: ErrorOf(readAs("w,h,class\n1,2,a\n2,\x00,b\n", Options{})),
		"pandas has renamed":                 ErrorOf(readAs("1,0.5,0.5.1,0.5.2\n2,0.1,0.2,0.3\n1,0.4,0.2,0.1\n", Options{Label: "1"})),
	})
}
