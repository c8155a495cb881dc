package baseline

import "github.com/goodsim/goodsim/simlearn/metric"

// These are the types of package metric, where they are described.
type (
	ITMLSettings = metric.ITMLSettings
	LMNNSettings = metric.LMNNSettings
	LRMLSettings = metric.LRMLSettings
	NCASettings  = metric.NCASettings
	MetricModel  = metric.Model
)

// ITML is [metric.ITML].
func ITML() ITMLSettings { return metric.ITML() }

// LMNN is [metric.LMNN].
func LMNN() LMNNSettings { return metric.LMNN() }

// LMNNDiagonal is [metric.LMNNDiagonal].
func LMNNDiagonal() LMNNSettings { return metric.LMNNDiagonal() }

// LRML is [metric.LRML].
func LRML() LRMLSettings { return metric.LRML() }

// NCA is [metric.NCA].
func NCA() NCASettings { return metric.NCA() }
