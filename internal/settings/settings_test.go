package settings

import "testing"

type Shared struct {
	Rate float64 `json:"step_size"`
}

type Linked struct{ Far int }

type mine struct {
	Shared
	*Linked
	K int
}

func TestAFieldIsChangedInACopy(t *testing.T) {
	for name, to := range map[string]any{"step_size": "0.5", "RATE": 0.5, "shared": Shared{0.5}} {
		original := &mine{K: 3}
		field, found := Find(original, name)
		if !found {
			t.Fatalf("%s was not found", name)
		}
		byPointer, _ := field.With(original, to)
		byValue, err := field.With(*original, to)
		want := mine{Shared: Shared{0.5}, K: 3}
		if err != nil || byValue != want || *byPointer.(*mine) != want || original.Rate != 0 {
			t.Errorf("%s gives %v and %v, with the error %v", name, byValue, byPointer, err)
		}
	}
}

func TestAFieldThatCopiesWouldShareIsNoSetting(t *testing.T) {
	if _, found := Find(mine{}, "far"); found {
		t.Error("it was found")
	}
}
