// Rows and queries in float32, from which follows a bound that no score exceeds. docs/gpu.md derives it.

constexpr int tileSize = 128;  // points, or columns of weights
constexpr int tileDepth = 8;   // features
constexpr int groupSize = 8;   // points that share a bound, or columns that share a pass
constexpr int tileGroups = tileSize / groupSize;

// Mark is the rest of a point p: |p|², and how far a float32 product with a unit vector may err.
struct Mark {
  float square, error;
};

// Points has the rows class by class. A row's point is (row − center)·unit, after division by its norm under the cosine.
struct Points {
  Array<int> rows;           // of each place
  Array<float> coordinates;  // by tile, then feature, then column
  Array<Mark> marks;         // by tile, then column
  Array<double> center;
  double unit;
};

// Aim turns a score into the units of a query's bounds.
struct Aim {
  double scale, offset;
};

struct Search {
  Scoring scoring;
  Points points;
  Array<float> weights;  // by tile, then feature, then column
  Array<float> bends;    // of each query: the factor of |p|², or under Dice and Jaccard its own square
  Array<Aim> aims;
  i64 firstTile, tiles;  // of the points to search among
  Array<float> bounds;   // for each query, of each group in those tiles
};

DEVICE int paddedFeatures(const Scoring& s) { return divideUp(s.features, tileDepth) * tileDepth; }

// roundingBound is over twice the relative error of a sum over the features, given the precision.
DEVICE double roundingBound(const Scoring& s, double epsilon) { return (s.features + 8) * epsilon; }

// Beyond this many features, that bound fails for float32.
constexpr int mostFeatures = 1 << 20;

// columnOf puts a group in two runs of four, which a thread loads with no conflict of banks.
DEVICE int columnOf(int group, int i) { return i / 4 * (tileSize / 2) + group * 4 + i % 4; }

// placePoints has a warp for each place. The last row also fills the rest of its tile.
KERNEL(blockThreads) placePoints(const Search* __restrict__ search) {
  const Scoring& s = search->scoring;
  const Points& p = search->points;
  const i64 place = warpNumber(), row = p.rows[smaller(place, s.rows.count - 1)], tile = place / tileSize;
  const int column = columnOf(place % tileSize / groupSize, place % groupSize);
  const double* y = s.rows.values + row * s.features;
  const double shrink = s.measure == Cosine && s.rows.squares[row] > 0 ? 1 / sqrt(s.rows.squares[row]) : 1;
  float* point = p.coordinates + tile * tileSize * paddedFeatures(s) + column;
  double square = warpSum(paddedFeatures(s), [&](int j) {
    double coordinate = j < s.features ? (y[j] * shrink - p.center[j]) * p.unit : 0;
    point[(i64)j * tileSize] = (float)coordinate;
    return coordinate * coordinate;
  });
  // Jaccard's denominator has a rounded product too.
  double error = roundingBound(s, s.measure == Jaccard ? 0x1p-22 : 0x1p-23) * sqrt(square) + 1e-37;
  if (lane() == 0) p.marks[tile * tileSize + column] = {(float)square, (float)error};
}

// Jaccard needs x·y as well, so the second half of a group of columns holds the queries themselves.
DEVICE int queriesInGroup(i64 measure) { return measure == Jaccard ? groupSize / 2 : groupSize; }

DEVICE bool isRatio(i64 measure) { return measure == Dice || measure == Jaccard; }

// bound is at least a point's score, in the query's units, given its products with the weights and with x.
DEVICE float bound(bool isRatio, float product, float plain, float bend, Mark mark) {
  return isRatio ? (product + mark.error) / (bend + mark.square - plain) : product + fmaf(bend, mark.square, mark.error);
}

// cutOf is at most the bound of any row that reaches the floor.
DEVICE float cutOf(const Scoring& s, Aim aim, double floor) {
  floor -= 8 * roundingBound(s, 0x1p-52) * fabs(floor) + 1e-300;
  double cut = fmin(floor * aim.scale + aim.offset, 1e35);
  return aim.scale > 0 && cut > -1e35 ? (float)(cut - 0x1p-22 * fabs(cut)) : -FLT_MAX;
}

// norm is the length of the vector of entry(j), with no overflow in its square.
template <class Entry>
DEVICE double norm(int features, Entry entry) {
  double largest = acrossWarp(features, entry, [](double a, double b) { return fmax(fabs(a), fabs(b)); });
  if (largest < 1e-140) return 0;
  double shrink = 1 / largest;
  return largest * sqrt(warpSum(features, [&](int j) { return entry(j) * shrink * (entry(j) * shrink); }));
}

// aimQuery has a warp write a query's weights, bend and aim. A query beyond float32's range rules no row out.
DEVICE void aimQuery(const Search& search, i64 query, Query q) {
  const Scoring& s = search.scoring;
  const double *m = search.points.center, unit = search.points.unit, delta = 8 * roundingBound(s, 0x1p-52);
  auto direction = [&](int j) { return s.measure == Euclidean ? 2 * (q.values[j] - m[j]) : q.projected[j]; };
  const double length = norm(s.features, direction), shrink = 1 / fmax(length, s.measure == Euclidean ? 1e-25 / unit : 1e-140);
  bool isInRange = s.features <= mostFeatures && (length > 0 || s.measure == Euclidean);
  double bend = 0;
  Aim aim;
  if (s.measure == Cosine) {
    aim = {sqrt(q.square) * shrink, -warpSum(s.features, [&](int j) { return q.projected[j] * m[j]; }) * shrink - delta};
  } else if (s.measure == Euclidean) {
    bend = -shrink / unit * (1 - roundingBound(s, 0x1p-23)) + 1e-37;
    aim = {unit * shrink, length * shrink * length / 4 * unit * (1 - delta) - 1e-37 * fabs(bend)};
  } else {
    bend = q.square * unit * unit;
    aim = {shrink / unit, 0};
    isInRange = isInRange && 1e-30 < bend && bend < 1e30;
  }
  if (lane() == 0) {
    search.bends[query] = isInRange ? (float)bend : 1;
    search.aims[query] = {isInRange ? aim.scale : 0, aim.offset - 1e-37};
  }
  const i64 column = query / queriesInGroup(s.measure) * groupSize + query % queriesInGroup(s.measure);
  float* weights = search.weights + column / tileSize * tileSize * paddedFeatures(s) + column % tileSize;
#pragma unroll 4
  for (int j = lane(); j < paddedFeatures(s); j += lanes) {
    bool isReal = isInRange && j < s.features;
    weights[(i64)j * tileSize] = isReal ? (float)(direction(j) * shrink) : 0;
    if (s.measure == Jaccard) weights[(i64)j * tileSize + groupSize / 2] = isReal ? (float)(q.values[j] * unit) : 0;
  }
}

KERNEL(blockThreads) aimQueries(const Search* __restrict__ search) {
  i64 query = warpNumber();
  if (query < search->scoring.queries.count) aimQuery(*search, query, queryOf(search->scoring, query));
}
