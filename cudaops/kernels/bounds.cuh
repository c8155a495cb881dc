// The float32 products, which leave one bound for each query and group of points. Almost all of a search's time is here.

constexpr int tileVectors = tileSize / 4;  // in one feature of a tile

DEVICE const float4* tileOf(const float* tiles, const Scoring& s, i64 tile) { return (const float4*)tiles + tile * paddedFeatures(s) * tileVectors; }

DEVICE float* boundsOf(const Search& s, i64 query) { return s.bounds + query * s.tiles * tileGroups; }

template <int Size>
DEVICE void unpack(float (&values)[Size], int first, float4 vector) {
  values[first] = vector.x, values[first + 1] = vector.y, values[first + 2] = vector.z, values[first + 3] = vector.w;
}

template <int Points>
DEVICE void addProducts(float (&sums)[groupSize][Points], float4 lowWeights, float4 highWeights, const float (&points)[Points]) {
  float weights[groupSize];
  unpack(weights, 0, lowWeights), unpack(weights, 4, highWeights);
#pragma unroll
  for (int i = 0; i < groupSize; i++) {
#pragma unroll
    for (int j = 0; j < Points; j++) sums[i][j] = fmaf(weights[i], points[j], sums[i][j]);
  }
}

// keepBounds writes a thread's bounds, from its sums for a group of weights and a group of points.
template <bool IsRatio>
DEVICE void keepBounds(const Search& s, const float (&sums)[groupSize][groupSize], int weightGroup, int tile, int group) {
  Mark marks[groupSize];
#pragma unroll
  for (int j = 0; j < groupSize; j++) marks[j] = s.points.marks[(s.firstTile + tile) * tileSize + columnOf(group, j)];
  const int queries = IsRatio ? queriesInGroup(s.scoring.measure) : groupSize, first = weightGroup * queries;
#pragma unroll
  for (int i = 0; i < groupSize; i++) {
    if (i >= queries || first + i >= s.scoring.queries.count) break;
    float best = -FLT_MAX, bend = s.bends[first + i];
#pragma unroll
    for (int j = 0; j < groupSize; j++) {
      float plain = queries < groupSize ? sums[(i + groupSize / 2) % groupSize][j] : 0;
      best = fmaxf(best, bound(IsRatio, sums[i][j], plain, bend, marks[j]));
    }
    boundsOf(s, first + i)[tile * tileGroups + group] = best;
  }
}

// boundTiles is for many queries. A block takes a tile of weights and one of points, and a thread a group of each.
KERNEL(blockThreads, 2) boundTiles(i64 firstBlock, const Search* __restrict__ search, i64 weightTiles) {
  // While one half is multiplied, the next features arrive in the other.
  __shared__ float4 weights[2][tileDepth][tileVectors], points[2][tileDepth][tileVectors];
  const Search& s = *search;
  const unsigned block = firstBlock + blockIdx.x;
  const int steps = paddedFeatures(s.scoring) / tileDepth, thread = threadIdx.x;
  const int weightTile = block % (unsigned)weightTiles, tile = block / (unsigned)weightTiles;
  // A warp covers 4 by 8 groups, so that it reads few distinct words of shared memory.
  const int weightGroup = thread / 64 * 4 + lane() / 8, group = thread / lanes % 2 * 8 + lane() % 8;
  const float4* nextWeights = tileOf(s.weights, s.scoring, weightTile) + thread;
  const float4* nextPoints = tileOf(s.points.coordinates, s.scoring, s.firstTile + tile) + thread;

  float4 weight = *nextWeights, point = *nextPoints;
  float sums[groupSize][groupSize] = {};
  for (int step = 0; step < steps; step++) {
    weights[step % 2][thread / lanes][lane()] = weight;
    points[step % 2][thread / lanes][lane()] = point;
    __syncthreads();
    if (step + 1 < steps) weight = *(nextWeights += blockThreads), point = *(nextPoints += blockThreads);
#pragma unroll
    for (int feature = 0; feature < tileDepth; feature++) {
      const float4 *w = weights[step % 2][feature] + 2 * weightGroup, *p = points[step % 2][feature] + group;
      float coordinates[groupSize];
      unpack(coordinates, 0, p[0]), unpack(coordinates, 4, p[tileGroups]);
      addProducts(sums, w[0], w[1], coordinates);
    }
  }

  if (isRatio(s.scoring.measure)) {
    keepBounds<true>(s, sums, weightTile * tileGroups + weightGroup, tile, group);
  } else {
    keepBounds<false>(s, sums, weightTile * tileGroups + weightGroup, tile, group);
  }
}

// boundStrips is for few queries, whose pace is that of the memory. A block takes one group of weights
// and a tile of points. Its warps share the features, so that even a small corpus has many loads under way.
KERNEL(blockThreads) boundStrips(i64 firstBlock, const Search* __restrict__ search, i64 weightGroups, const i64* queryCount) {
  constexpr int stagedFeatures = 1024;
  __shared__ float4 staged[2 * stagedFeatures];  // the weights, and then each warp's sums
  static_assert(groupSize == blockWarps && groupSize * blockThreads <= 2 * stagedFeatures, "a warp finishes a query");
  const Search& s = *search;
  const unsigned block = firstBlock + blockIdx.x;
  const int weightGroup = block % (unsigned)weightGroups, tile = block / (unsigned)weightGroups, warp = threadIdx.x / lanes;
  const int depth = paddedFeatures(s.scoring), queries = queriesInGroup(s.scoring.measure), query = weightGroup * queries + warp;
  const i64 count = *queryCount;
  if (weightGroup * queries >= count) return;
  const float4* weights = tileOf(s.weights, s.scoring, weightGroup / tileGroups) + weightGroup % tileGroups * 2;
  const float4* points = tileOf(s.points.coordinates, s.scoring, s.firstTile + tile) + lane();

  float sums[groupSize][4] = {};
  for (int first = 0; first < depth; first += stagedFeatures) {
    const int features = min(stagedFeatures, depth - first);
    for (int at = threadIdx.x; at < 2 * features; at += blockThreads) staged[at] = weights[(i64)(first + at / 2) * tileVectors + at % 2];
    __syncthreads();
    constexpr int together = 8;
    for (int j = warp; j < features; j += together * blockWarps) {
      float4 loaded[together];
#pragma unroll
      for (int i = 0; i < together; i++) {
        if (j + i * blockWarps < features) loaded[i] = points[(i64)(first + j + i * blockWarps) * tileVectors];
      }
#pragma unroll
      for (int i = 0; i < together; i++) {
        if (j + i * blockWarps >= features) break;
        float coordinates[4];
        unpack(coordinates, 0, loaded[i]);
        addProducts(sums, staged[2 * (j + i * blockWarps)], staged[2 * (j + i * blockWarps) + 1], coordinates);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < groupSize; i++) staged[i * blockThreads + threadIdx.x] = {sums[i][0], sums[i][1], sums[i][2], sums[i][3]};
  __syncthreads();

  if (warp >= queries || query >= count) return;
  auto addUp = [&](float (&total)[4], int column) {
    for (int from = 0; from < blockWarps; from++) {
      float4 part = staged[column * blockThreads + from * lanes + lane()];
      total[0] += part.x, total[1] += part.y, total[2] += part.z, total[3] += part.w;
    }
  };
  float products[4] = {}, plain[4] = {}, best = -FLT_MAX;
  addUp(products, warp);
  if (queries < groupSize) addUp(plain, warp + queries);
  const Mark* marks = s.points.marks + (s.firstTile + tile) * tileSize + 4 * lane();
#pragma unroll
  for (int j = 0; j < 4; j++) best = fmaxf(best, bound(isRatio(s.scoring.measure), products[j], plain[j], s.bends[query], marks[j]));
  best = fmaxf(best, __shfl_xor_sync(allLanes, best, tileGroups));
  if (lane() < tileGroups) boundsOf(s, query)[tile * tileGroups + lane()] = best;
}
