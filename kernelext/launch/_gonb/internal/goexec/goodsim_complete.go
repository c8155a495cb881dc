package goexec

import (
	"context"
	"os/exec"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/janpfeifer/gonb/common"
	"github.com/janpfeifer/gonb/internal/goexec/goplsclient"
	"github.com/janpfeifer/gonb/internal/kernel"
)

// Complete answers Tab. After a dot it does not ask gopls, which can take longer than JupyterLab waits.
func (s *State) Complete(lines []string, skipLines common.Set[int], line, column int, reply *kernel.CompleteReply) error {
	defer s.removeDraft()
	cursor, err := s.writeDraft(lines, skipLines, Cursor{line, column})
	if err != nil || !cursor.HasCursor() {
		return err
	}
	before := lines[line][:column]
	beforeName := strings.TrimRightFunc(before, isInName)
	if !strings.HasSuffix(beforeName, ".") && s.hasGopls() {
		matches, replaced, _ := s.gopls.Complete(context.Background(), s.CodePath(), cursor.Line, lengthInUTF16(before))
		if len(matches) > 0 {
			reply.CursorStart -= replaced
			reply.Matches = matches
			return nil
		}
	}
	typed := before[len(beforeName):]
	reply.CursorStart -= lengthInUTF16(typed)
	reply.Matches = append(reply.Matches, s.checkDraft(cursor).complete(typed)...)
	return nil
}

// Inspect answers Shift-Tab.
func (s *State) Inspect(lines []string, skipLines common.Set[int], line, column int) (kernel.MIMEMap, error) {
	defer s.removeDraft()
	inCell := nameAtOrBefore(lines, Cursor{line, column})
	cursor, err := s.writeDraft(lines, skipLines, inCell)
	if err != nil || !cursor.HasCursor() {
		return nil, err
	}
	if s.hasGopls() {
		before := lines[inCell.Line][:inCell.Col]
		text, err := s.gopls.Definition(context.Background(), s.CodePath(), cursor.Line, lengthInUTF16(before))
		s.gopls.ConsumeMessages()
		if err == nil && text != "" {
			return markdown(text), nil
		}
	}
	return markdown(s.checkDraft(cursor).describe()), nil
}

func markdown(text string) kernel.MIMEMap {
	if text == "" {
		return nil
	}
	return kernel.MIMEMap{"text/markdown": text}
}

// nameAtOrBefore returns the cursor if it touches a name, or else the end of the function whose arguments it is among.
func nameAtOrBefore(lines []string, cursor Cursor) Cursor {
	before, after := lines[cursor.Line][:cursor.Col], lines[cursor.Line][cursor.Col:]
	last := strings.TrimRightFunc(before, unicode.IsDigit)
	if strings.TrimRightFunc(last, isInName) != last || strings.IndexFunc(after, unicode.IsLetter) == 0 {
		return cursor
	}
	depth := 0
	for line := cursor.Line; line >= 0; line-- {
		text := lines[line]
		if line == cursor.Line {
			text = before
		}
		for column := len(text) - 1; column >= 0; column-- {
			switch text[column] {
			case ')':
				depth++
			case '(':
				depth--
			}
			if depth < 0 {
				return Cursor{line, column}
			}
		}
	}
	// Outside any call, as after "joint." or "joint.Step()".
	return Cursor{cursor.Line, len(strings.TrimRight(before, ".() \t"))}
}

// hasGopls makes gopls ready for a question. It starts it if it was built after the kernel began.
func (s *State) hasGopls() bool {
	if s.gopls == nil {
		if _, err := exec.LookPath("gopls"); err != nil {
			return false
		}
		s.gopls = goplsclient.New(s.TempDir)
		_ = s.gopls.Start()
	}
	ctx := context.Background()
	return s.gopls.WaitConnection(ctx) && s.notifyAboutStandardAndTrackedFiles(ctx) == nil
}

func isInName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func lengthInUTF16(text string) int { return len(utf16.Encode([]rune(text))) }
