// Package baseline holds the methods that learned similarities are compared with.
// Each constructor returns plain settings that are a [simlearn.Learner].
//
//   - [KNN] votes among the nearest rows.
//   - [SVM] and [Logistic] fit a [LinearModel].
//   - [RBFSVM] is the SVM on a Gaussian kernel, and [Poisson] spreads labels over a graph of all rows.
//   - [SLLC] learns a bilinear similarity and a sparse classifier on it, an [SLLCModel].
//
// It also forwards the Mahalanobis methods of package metric.
// No method holds a matrix of rows × rows, and no result depends on the number of threads.
package baseline
