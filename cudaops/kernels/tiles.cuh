// Float64 matrix products and similarity matrices. Each entry is one chain of terms in index order, as on the CPU.

constexpr int tileSide = 64, tileTerms = 16;
constexpr int threadEntries = 4;  // down and across
constexpr int threadsAcross = tileSide / threadEntries;

// Operand has term j of its line i at values[i·down + j·across].
struct Operand {
  Array<double> values;
  i64 down, across;
};

// Sums has an entry for each line of x and line of y. Distances also read u beside x, and v beside y.
struct Sums {
  i64 rows, columns, terms;
  Operand x, y, u, v;
  i64 adds;       // the chains start from what is there
  i64 upperOnly;  // tiles below the diagonal are left alone
  Array<double> entries;
};

// Slab is a thread's share of an operand's next terms. Neighbouring threads load neighbouring numbers.
struct Slab {
  static constexpr int size = tileSide * tileTerms / blockThreads;
  double values[size];

  static DEVICE int line(const Operand& o, int i) { return o.across == 1 ? (i * blockThreads + threadIdx.x) / tileTerms : threadIdx.x % tileSide; }
  static DEVICE int term(const Operand& o, int i) { return o.across == 1 ? threadIdx.x % tileTerms : (i * blockThreads + threadIdx.x) / tileSide; }

  DEVICE void load(const Operand& o, i64 firstLine, i64 lines, i64 firstTerm, i64 terms) {
#pragma unroll
    for (int i = 0; i < size; i++) {
      values[i] = o.values[smaller(firstLine + line(o, i), lines - 1) * o.down + smaller(firstTerm + term(o, i), terms - 1) * o.across];
    }
  }

  DEVICE void store(const Operand& o, double (&staged)[tileTerms][tileSide + 1]) const {
#pragma unroll
    for (int i = 0; i < size; i++) staged[term(o, i)][line(o, i)] = values[i];
  }
};

// sumTile has a block fill one tile. step(sum, x, y, u, v) returns a sum with one more term.
template <int Operands, class Step>
DEVICE void sumTile(const Sums& s, i64 tile, Step step) {
  __shared__ double staged[Operands][tileTerms][tileSide + 1];
  const Operand operands[] = {s.x, s.y, s.u, s.v};
  const i64 tilesAcross = divideUp(s.columns, tileSide), top = tile / tilesAcross * tileSide, left = tile % tilesAcross * tileSide;
  if (s.upperOnly && left < top) return;
  const int row = threadIdx.x / threadsAcross * threadEntries, column = threadIdx.x % threadsAcross;
  double sums[threadEntries][threadEntries] = {};
  auto eachEntry = [&](auto visit) {
#pragma unroll
    for (int at = 0; at < threadEntries * threadEntries; at++) {
      i64 i = top + row + at / threadEntries, j = left + column + at % threadEntries * threadsAcross;
      if (i < s.rows && j < s.columns) visit(sums[at / threadEntries][at % threadEntries], s.entries[i * s.columns + j]);
    }
  };
  if (s.adds) eachEntry([](double& sum, double& entry) { sum = entry; });

  Slab slabs[Operands];
  for (i64 first = -tileTerms; first < s.terms; first += tileTerms) {
    // The next terms arrive while these are summed.
    const bool hasNext = first + tileTerms < s.terms;
#pragma unroll
    for (int o = 0; o < Operands; o++) {
      if (hasNext) slabs[o].load(operands[o], o % 2 ? left : top, o % 2 ? s.columns : s.rows, first + tileTerms, s.terms);
    }
    const int count = first < 0 || top + row >= s.rows ? 0 : smaller(tileTerms, s.terms - first);
#pragma unroll 2
    for (int j = 0; j < count; j++) {
#pragma unroll
      for (int at = 0; at < threadEntries * threadEntries; at++) {
        int down = row + at / threadEntries, across = column + at % threadEntries * threadsAcross;
        double& sum = sums[at / threadEntries][at % threadEntries];
        sum = step(sum, staged[0][j][down], staged[1][j][across], staged[2 % Operands][j][down], staged[3 % Operands][j][across]);
      }
    }
    __syncthreads();
#pragma unroll
    for (int o = 0; o < Operands; o++) {
      if (hasNext) slabs[o].store(operands[o], staged[o]);
    }
    __syncthreads();
  }
  eachEntry([](double& sum, double& entry) { entry = sum; });
}

KERNEL(blockThreads) sumFusedProducts(i64 firstBlock, const Sums* __restrict__ s) {
  sumTile<2>(*s, firstBlock + blockIdx.x, [](double sum, double x, double y, double, double) { return fma(x, y, sum); });
}

KERNEL(blockThreads) sumProducts(i64 firstBlock, const Sums* __restrict__ s) {
  sumTile<2>(*s, firstBlock + blockIdx.x, [](double sum, double x, double y, double, double) { return sum + x * y; });
}

// sumGaps gives (x−y)ᵀA(x−y) from u = Aᵀx and v = Aᵀy.
KERNEL(blockThreads) sumGaps(i64 firstBlock, const Sums* __restrict__ s) {
  sumTile<4>(*s, firstBlock + blockIdx.x, [](double sum, double x, double y, double u, double v) { return sum + (x - y) * (u - v); });
}

// sumWeightedGaps gives the same for a diagonal A, which is every line of u.
KERNEL(blockThreads) sumWeightedGaps(i64 firstBlock, const Sums* __restrict__ s) {
  sumTile<3>(*s, firstBlock + blockIdx.x, [](double sum, double x, double y, double u, double) { return sum + (x - y) * (x - y) * u; });
}

// exponential follows exact.Exp, operation for operation.
DEVICE double exponential(double x) {
  if (x < -708) return 0;
  if (!(x <= 709)) return x + INFINITY;
  double k = x * 0x1.71547652b82fep0 + 0x1.8p52 - 0x1.8p52;
  double r = x - k * 0x1.62e42feep-1 - k * 0x1.a39ef35793c76p-33;
  double r2 = r * r, r4 = r2 * r2;
  double low = 1.0 / 2 + r * (1.0 / 6) + r2 * (1.0 / 24 + r * (1.0 / 120));
  double middle = 1.0 / 720 + r * (1.0 / 5040) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
  double high = 1.0 / 3628800 + r * (1.0 / 39916800) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
  double tail = low + r4 * (middle + r4 * high);
  return (1 + (r + r2 * tail)) * __longlong_as_double(((i64)k + 1023) << 52);
}

// finishScores turns sums into scores. The rate is −1/2σ², and only Jaccard has the plain products x·y.
KERNEL(blockThreads) finishScores(const Scoring* __restrict__ s, double rate, const double* plain, double* sums) {
  i64 at = threadNumber(), columns = s->rows.count;
  if (at >= s->queries.count * columns) return;
  if (s->measure == Euclidean) {
    sums[at] = 0 - sums[at];
  } else if (s->measure == Mahalanobis) {
    sums[at] = 1 - sums[at];
  } else if (s->measure == Gaussian) {
    sums[at] = exponential(sums[at] * rate);
  } else if (s->measure != Bilinear) {
    sums[at] = quotient(sums[at], denominator(s->measure, s->queries.squares[at / columns], s->rows.squares[at % columns], plain ? plain[at] : 0));
  }
}
