// From bounds to neighbours. A block scores the groups with the best bounds in float64, which gives
// it a floor, and then every other group whose bound reaches that.

struct Range {
  i64 from, to;
  DEVICE bool holds(int place) const { return (int)from <= place && place < (int)to; }
};

// Wish asks for one list of a query's neighbours.
struct Wish {
  i64 query;
  i64 self;               // a row that it must not find, or -1
  Range among, shunned;   // places of points
  Array<int> queue;       // with room for the groups that it is among
};

__shared__ float contenders[blockThreads];
__shared__ float threshold;
__shared__ int queued;

// kthLargest ranks the values of the first count threads.
DEVICE float kthLargest(float own, int k, int count) {
  if (k > count) return -INFINITY;
  contenders[threadIdx.x] = own;
  __syncthreads();
  if (threadIdx.x < count) {
    int rank = 0;
#pragma unroll 8
    for (int i = 0; i < count; i++) rank += contenders[i] > own || (contenders[i] == own && i < threadIdx.x);
    if (rank == k - 1) threshold = own;
  }
  __syncthreads();
  return threshold;
}

// Share is the groups whose bounds one thread reads.
struct Share {
  const float* bounds;
  int first, end, firstShunned, endShunned;
  int* queue;
};

DEVICE Share shareOf(const Search& s, const Wish& w) {
  const int end = w.among.from < w.among.to ? divideUp(w.among.to, groupSize) : 0;
  return {boundsOf(s, w.query) - s.firstTile * tileGroups, (int)(w.among.from / groupSize), end,
          (int)divideUp(w.shunned.from, groupSize), (int)(w.shunned.to / groupSize), w.queue};
}

// sweep queues the thread's groups with a bound from low up to high, and returns the best bound below those.
DEVICE float sweep(const Share& share, float low, float high) {
  constexpr int together = 16;
  float best = -INFINITY;
  for (int first = share.first + threadIdx.x; first < share.end; first += together * blockThreads) {
    float bounds[together];
#pragma unroll
    for (int i = 0; i < together; i++) {
      int group = first + i * blockThreads;
      bool isWanted = group < share.end && (group < share.firstShunned || group >= share.endShunned);
      bounds[i] = isWanted ? share.bounds[group] : -INFINITY;
    }
#pragma unroll
    for (int i = 0; i < together; i++) {
      if (bounds[i] < low) {
        best = fmaxf(best, bounds[i]);
      } else if (bounds[i] < high) {
        share.queue[atomicAdd(&queued, 1)] = first + i * blockThreads;
      }
    }
  }
  return best;
}

// offerGroups scores the rows of the queued groups.
DEVICE void offerGroups(const Search& s, const Wish& w, Query q, int groups, List& list) {
  for (int done = 0; done < groups * groupSize; done += blockThreads) {
    const int count = min(blockThreads, groups * groupSize - done), at = done + min((int)threadIdx.x, count - 1);
    const int place = w.queue[at / groupSize] * groupSize + at % groupSize;
    const int row = s.points.rows[min(place, (int)s.scoring.rows.count - 1)];
    const bool isWanted = threadIdx.x < count && w.among.holds(place) && !w.shunned.holds(place) && row != (int)w.self;
    const double score = scoreRows(s.scoring, q, row, count);
    offer(list, isWanted ? Neighbor{row, score} : nobody());
  }
}

// selectBest fills the list, unless no row can reach the floor. Then it leaves it empty.
DEVICE void selectBest(const Search& s, const Wish& w, Query q, double floor, List& list) {
  const Share share = shareOf(s, w);
  const Aim aim = s.aims[w.query];
  float best = sweep(share, INFINITY, INFINITY), high = INFINITY, cut = -FLT_MAX;
  if (!__syncthreads_count(best >= cutOf(s.scoring, aim, floor))) return;
  // Up to three groups may owe their bounds to a row that is not wanted: the query's own, and one at each end of a class.
  const int wanted = min(list.k + (w.self >= 0), blockThreads), enough = list.k + 3;
  int taken = 0;
  do {
    if (threadIdx.x == 0) queued = 0;
    __syncthreads();
    float low = cut;
    if (taken < enough) low = fmaxf(cut, kthLargest(best, wanted, min(blockThreads, share.end - share.first)));
    if (best >= low) best = sweep(share, low, high);
    __syncthreads();
    const int groups = queued;
    offerGroups(s, w, q, groups, list);
    taken += groups;
    high = low;
    if (list.size == list.k) cut = cutOf(s.scoring, aim, list.best[list.k - 1].score);
  } while (__syncthreads_count(best >= cut));
}

// listNeighbors has a block for each wish.
KERNEL(blockThreads, 2)
listNeighbors(i64 firstBlock, const Search* __restrict__ s, const Wish* __restrict__ wishes, i64 k, Neighbor* lists, Neighbor* spares, int* sizes) {
  const i64 number = firstBlock + blockIdx.x;
  const Wish& wish = wishes[number];
  List list = {{lists + number * k}, {spares + number * k}, (int)k, 0};
  selectBest(*s, wish, queryOf(s->scoring, wish.query), -INFINITY, list);
  deliver(list, lists + number * k);
  if (threadIdx.x == 0) sizes[number] = list.size;
}
