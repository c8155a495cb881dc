package baseline

import "github.com/goodsim/goodsim/simlearn/metric"

// ITMLSettings is [metric.ITMLSettings].
type ITMLSettings = metric.ITMLSettings

// LMNNSettings is [metric.LMNNSettings].
type LMNNSettings = metric.LMNNSettings

// LRMLSettings is [metric.LRMLSettings].
type LRMLSettings = metric.LRMLSettings

// NCASettings is [metric.NCASettings].
type NCASettings = metric.NCASettings

// MetricModel is [metric.Model].
type MetricModel = metric.Model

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
