// Package baseline holds the methods that learned similarities are compared with.
// Each constructor returns plain settings that are a [simlearn.Learner].
//
//   - [KNN] votes among the nearest rows.
//   - [SVM] and [Logistic] fit a [LinearModel].
//   - [SLLC] learns a bilinear similarity and a sparse classifier on it, an [SLLCModel].
//   - [ITML], [LMNN], [LMNNDiagonal], [LRML] and [NCA] learn a Mahalanobis distance for
//     kNN, a [MetricModel], which also transforms rows. With a Rank, LMNN and NCA map them to fewer dimensions.
//
// No method holds a matrix of rows × rows, and no result depends on the number of threads.
package baseline
