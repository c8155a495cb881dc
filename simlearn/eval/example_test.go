package eval_test

import (
	"context"
	"fmt"

	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/eval"
)

func ExampleCompare() {
	wine, err := dataset.Load("wine")
	if err != nil {
		panic(err)
	}
	comparison, err := eval.Compare(context.Background(), wine, eval.Labels(5), eval.Tuned(baseline.Logistic()), baseline.KNN(9))
	if err != nil {
		panic(err)
	}
	for _, s := range comparison.Sets[0].Scores {
		fmt.Printf("%s: %.2f ± %.2f, p = %.2f\n", s.Method, s.Accuracy, s.CI95, s.Behind.P)
	}
	// Output:
	// logistic: 0.94 ± 0.04, p = 1.00
	// 9NN: 0.88 ± 0.06, p = 0.01
}

func ExampleGridSearch() {
	sonar, err := dataset.Load("sonar")
	if err != nil {
		panic(err)
	}
	search, err := eval.GridSearch(context.Background(), sonar, eval.Folds(5), baseline.KNN(3),
		eval.Over("k", 1, 5, 15), eval.Over("metric", "euclidean", "cosine"))
	if err != nil {
		panic(err)
	}
	fmt.Printf("%v; to quote: %.2f\n", search.Best, search.Results.Scores[0].Accuracy)
	// Output:
	// k=1 metric=cosine; to quote: 0.90
}

func ExampleCustom() {
	iris, err := dataset.Load("iris")
	if err != nil {
		panic(err)
	}
	first := eval.Custom("first class", func(train *dataset.Data) func(row []float64) string {
		return func([]float64) string { return train.Classes[0] }
	})
	results, err := eval.Curve(context.Background(), iris, eval.Folds(5), first)
	if err != nil {
		panic(err)
	}
	fmt.Println(results.Scores[0].Confusion().Counts)
	// Output: [[50 0 0] [50 0 0] [50 0 0]]
}

func ExampleSet() {
	learner, err := eval.Method("knn")
	if err == nil {
		learner, err = eval.Set(learner, "k", "5")
	}
	fmt.Println(eval.Settings(learner), err)
	// Output: [{label knn} {k 5} {metric euclidean} {scale standard} {band 0}] <nil>
}
