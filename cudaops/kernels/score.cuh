// Exact float64 scores of a few picked rows, by one block.

enum Measure { Cosine, Dice, Jaccard, Euclidean, Bilinear, Mahalanobis, Gaussian };

// Side is the rows x or the rows y of a comparison, stored by rows.
struct Side {
  i64 count;
  Array<double> values;
  Array<double> projected;  // Aᵀx
  Array<double> squares;    // |x|²
};

struct Scoring {
  i64 measure, features;
  Side queries, rows;
};

struct Query {
  const double *values, *projected;
  double square;
};

DEVICE Query queryOf(const Scoring& s, i64 query) {
  return {s.queries.values + query * s.features, s.queries.projected + query * s.features, s.queries.squares[query]};
}

// denominator is N(x, y). Only Jaccard reads x·y.
DEVICE double denominator(i64 measure, double xSquare, double ySquare, double xy) {
  if (measure == Cosine) return sqrt(xSquare) * sqrt(ySquare);
  return measure == Dice ? xSquare + ySquare : xSquare + ySquare - xy;
}

DEVICE double quotient(double numerator, double denominator) { return denominator == 0 ? 0 : numerator / denominator; }

constexpr int termsInThread = 8;
constexpr int stagedTerms = termsInThread * blockThreads;

__shared__ int picked[blockThreads];
// Each row's terms are followed by a gap, so that neighbouring threads read different banks.
__shared__ double terms[stagedTerms + blockThreads];

DEVICE int bitsFor(int count) { return 32 - __clz(count - 1); }

enum Term { Product, SquaredGap, Square };

// sumInOrder gives each of the first count threads the sum for its own row. Only the additions are
// its own: the whole block loads the rows, side by side, and finds their terms.
DEVICE double sumInOrder(Term term, const double* x, const double* rows, int features, int ownRow, int count) {
  // The features come width at a time. A thread takes one of them, in several rows.
  const int shift = min(bitsFor(stagedTerms) - bitsFor(count), bitsFor(min(features, blockThreads))), width = 1 << shift;
  const int feature = threadIdx.x & (width - 1), firstRow = threadIdx.x >> shift, rowStep = blockThreads >> shift;
  picked[threadIdx.x] = ownRow;
  __syncthreads();
  double left = 0, right[termsInThread], sum = 0;
  auto load = [&](int first) {
    const int j = min(first + feature, features - 1);
    if (term != Square) left = x[j];
#pragma unroll
    for (int i = 0; i < termsInThread; i++) right[i] = rows[(i64)picked[min(firstRow + i * rowStep, count - 1)] * features + j];
  };
  load(0);
  for (int first = 0; first < features; first += width) {
#pragma unroll
    for (int i = 0; i < termsInThread; i++) {
      const int row = firstRow + i * rowStep;
      if (row >= count) break;
      const double factor = term == SquaredGap ? left - right[i] : right[i];
      terms[row * (width + 1) + feature] = factor * (term == Product ? left : factor);
    }
    __syncthreads();
    if (first + width < features) load(first + width);
    if (threadIdx.x < count) {
      const double* own = terms + threadIdx.x * (width + 1);
#pragma unroll 8
      for (int j = 0; j < min(width, features - first); j++) sum += own[j];
    }
    __syncthreads();
  }
  return sum;
}

// scoreRows gives each of the first count threads the score of its own row.
DEVICE double scoreRows(const Scoring& s, Query q, int ownRow, int count) {
  const bool isOwn = threadIdx.x < count;
  double square = isOwn ? s.rows.squares[ownRow] : 0, sum = 0, plain = 0;
#pragma unroll 1
  for (int pass = s.measure == Jaccard ? 0 : 1; pass < 2; pass++) {
    plain = sum;
    sum = sumInOrder(s.measure == Euclidean ? SquaredGap : Product, pass == 0 ? q.values : q.projected, s.rows.values, s.features, ownRow, count);
  }
  if (!isOwn) return 0;
  return s.measure == Euclidean ? 0 - sum : quotient(sum, denominator(s.measure, q.square, square, plain));
}

// measureRows has a block for each 32 rows.
KERNEL(blockThreads) measureRows(const double* rows, i64 count, i64 features, double* squares) {
  i64 first = (i64)blockIdx.x * lanes, own = smaller(lanes, count - first);
  double square = sumInOrder(Square, nullptr, rows + first * features, features, threadIdx.x, own);
  if (threadIdx.x < own) squares[first + threadIdx.x] = square;
}

KERNEL(blockThreads) gatherRows(const double* rows, const int* chosen, i64 count, i64 features, double* gathered) {
  i64 at = threadNumber();
  if (at < count * features) gathered[at] = rows[chosen[at / features] * features + at % features];
}

// weighRows projects under a diagonal A.
KERNEL(blockThreads) weighRows(const double* diagonal, const double* rows, i64 count, i64 features, double* projected) {
  i64 at = threadNumber();
  if (at < count * features) projected[at] = rows[at] * diagonal[at % features];
}
