package kernelext

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/simlearn"
)

// Live shows controls, and draws again whenever one moves. It returns the settings chosen when the user
// stops it, and shows them as Go. They are saved for this notebook under the name: [Chosen] gives them
// to other cells, and Live starts from them the next time, also after a restart.
//
// The settings are a learner, a struct of your own, or a lone number or text, and each
// control names one of them. draw is as for [Scrub]. Inside it, [Context] is cancelled
// once the controls have moved on, so pass that to long calls.
//
// The kernel is busy meanwhile. It stops at its button, at an interrupt, or when another
// cell is run. Where no browser answers, or other cells are already waiting, it shows
// a scrubber for each control instead, and returns the settings it started from.
func Live[S any](name string, start S, draw func(S) any, controls ...Control) S {
	return as[S](live(name, start, untyped(draw), controls))
}

// Live runs the learner to its end for each position of the controls, as the function
// [Live] does under the run's name. A nil draw shows the last state as [Show] does.
// The kept run itself is left as it is.
func (k *Kept[R, S]) Live(draw func(S) any, controls ...Control) simlearn.Stepper[R] {
	return as[simlearn.Stepper[R]](k.open().live(untyped(draw), controls))
}

func (k *kept) live(draw func(any) any, controls []Control) any {
	return live(k.name, k.learner, func(learner any) any {
		return drawn(draw, Must(k.at(Context(), Must(k.start(learner.(simlearn.Learner), k.split)), simlearn.End)))
	}, controls)
}

// probe is one call of Live.
type probe struct {
	name    string
	start   any // the settings as the code gives them
	draw    func(any) any
	knobs   []knob
	choices *choices
	picks   []pick // where each knob is
	orphans []pick // what an earlier choice has for settings that now have no knob
}

func live(name string, start any, draw func(any) any, controls []Control) any {
	if draw == nil {
		fail(fmt.Errorf("the live controls %q have no function to draw with", name))
	}
	knobs := Must(newKnobs(start, controls, liveStops))
	p := &probe{name: name, start: start, draw: draw, knobs: knobs, choices: loadChoices()}
	p.resume()
	page, whyNot := openPanel(Context(), name, knobs, p.values())
	if page == nil {
		p.scrubEach(controls, whyNot)
	} else {
		p.follow(page)
	}
	return p.settings()
}

// liveStops gives round values: hundredths of a range, or an equal number in each of up to six decades.
func liveStops(c Control) int {
	if c.log {
		return 121
	}
	return 101
}

func (p *probe) settings() any { return Must(assigned(p.start, assignmentsOf(p.picks)...)) }

func (p *probe) values() []string {
	values := make([]string, len(p.picks))
	for i, pick := range p.picks {
		values[i] = pick.Value
	}
	return values
}

func (p *probe) picksAt(values []string) []pick {
	picks := make([]pick, len(p.knobs))
	for i, k := range p.knobs {
		picks[i] = pick{assignment{k.setting, values[i]}, k.texts[k.start]}
	}
	return picks
}

// moved returns the picks that differ from the code's values.
func moved(picks []pick) []assignment {
	return assignmentsOf(slices.DeleteFunc(slices.Clone(picks), func(p pick) bool { return sameValue(p.Value, p.From) }))
}

// resume puts the knobs where the earlier choice has them, and says so. One that was never moved follows the code.
func (p *probe) resume() {
	starts := make([]string, len(p.knobs))
	for i, k := range p.knobs {
		starts[i] = k.texts[k.start]
	}
	p.picks = p.picksAt(starts)
	earlier := p.choices.ByName[p.name]
	var updated []pick
	for _, old := range earlier {
		at := slices.IndexFunc(p.knobs, func(k knob) bool { return strings.EqualFold(k.setting, old.Setting) })
		_, misfit := assigned(p.start, old.assignment)
		wasMoved := !sameValue(old.Value, old.From)
		switch {
		case at >= 0 && misfit == nil:
			if wasMoved {
				p.picks[at].Value = old.Value
			}
			updated = append(updated, p.picks[at])
		case wasMoved:
			p.orphans = append(p.orphans, old)
			updated = append(updated, old)
		}
	}
	if !slices.Equal(updated, earlier) {
		p.choices.set(p.name, updated)
	}
	if len(p.orphans) > 0 {
		remark(fmt.Sprintf("The earlier choice %q has %s, which no control here can set. nb.Chosen gives it until you choose again.",
			p.name, describeAssignments(assignmentsOf(p.orphans))))
	}
}

// scrubEach stands in for live controls.
func (p *probe) scrubEach(controls []Control, whyNot string) {
	out, settings := thisCell().out, p.settings()
	out.text(whyNot)
	if changes := moved(p.picks); len(changes) > 0 {
		out.text(fmt.Sprintf("They start from your earlier choice %q. As Go:", p.name))
		out.text(goCode(settings, changes))
	}
	for _, k := range Must(newKnobs(settings, controls, func(Control) int { return usualFrames })) {
		labels := make([]string, len(k.texts))
		for i, text := range k.texts {
			labels[i] = describeAssignments([]assignment{{k.setting, text}})
		}
		scrub(k.setting, labels, k.start, func(i int) any {
			return p.draw(Must(assigned(settings, assignment{k.setting, k.texts[i]})))
		})
	}
}

// follow draws until the controls stop. Each position that works is saved, so an interrupt loses nothing.
func (p *probe) follow(page *panel) {
	if page.notebookName != "" {
		_ = p.choices.moveTo(page.notebookName) // if this fails, the kernel's id still finds them
	}
	opening := p.values()
	var good, last *frame
	follow(Context(), page.moves, func(ctx context.Context, values []string) {
		picks := p.picksAt(values)
		assignments := assignmentsOf(picks)
		f := record(page.watch(ctx), describeAssignments(assignments), func() any {
			return p.draw(Must(assigned(p.start, assignments...)))
		})
		if ctx.Err() != nil {
			return
		}
		last = f
		if f.err == nil {
			isMove := good != nil || !slices.Equal(values, opening)
			good, p.picks = f, picks
			if isMove || len(p.orphans) == 0 {
				p.choices.set(p.name, picks)
			}
		}
		page.show(f)
	})
	if good == nil {
		page.close("The controls have stopped, with nothing chosen.", "", nil)
		Check(Context().Err())
		fail(fmt.Errorf("%s: %w", last.label, last.err))
	}
	if final, _ := page.moves.latest(); final.Keep {
		p.choices.set(p.name, p.picks)
	}
	text := fmt.Sprintf("The controls have stopped. nb.Chosen(%q, …) gives this choice, also after a restart. As Go:", p.name)
	if good != last {
		text = "The last position failed, so the last that worked is kept. " + text
	}
	page.close(text, goCode(p.settings(), assignmentsOf(p.picks)), good)
	Check(Context().Err())
}
