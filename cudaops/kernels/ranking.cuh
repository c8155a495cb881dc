// A block's list of the k best, in the one order of neighbours.

// Neighbor has the layout of simlearn.Neighbor.
struct Neighbor {
  i64 row;
  double score;
};

constexpr int noRow = 0x7fffffff;

DEVICE Neighbor nobody() { return {noRow, -INFINITY}; }

DEVICE bool ranksBefore(Neighbor a, Neighbor b) { return a.score > b.score || (a.score == b.score && a.row < b.row); }

// countBefore returns how many of a ranked list come before n.
DEVICE int countBefore(const Neighbor* ranked, int size, Neighbor n) {
  int before = 0;
  while (before < size) {
    int middle = (before + size) / 2;
    if (ranksBefore(ranked[middle], n)) {
      before = middle + 1;
    } else {
      size = middle;
    }
  }
  return before;
}

// List is the same in every thread. A merge goes from best into spare, and then swaps the two.
struct List {
  Array<Neighbor> best, spare;  // k each
  int k, size;
};

__shared__ Neighbor arrivals[blockThreads], rankedArrivals[blockThreads];
__shared__ int arrived;

// offer merges each thread's neighbour, if it has one, into the list.
DEVICE void offer(List& list, Neighbor own) {
  bool enters = own.row != noRow && (list.size < list.k || ranksBefore(own, list.best[list.k - 1]));
  if (threadIdx.x == 0) arrived = 0;
  const int count = __syncthreads_count(enters);
  if (count == 0) return;
  if (enters) arrivals[atomicAdd(&arrived, 1)] = own;
  __syncthreads();
  if (threadIdx.x < count) {
    Neighbor n = arrivals[threadIdx.x];
    int rank = 0;
    for (int i = 0; i < count; i++) rank += ranksBefore(arrivals[i], n);
    rankedArrivals[rank] = n;
    rank += countBefore(list.best, list.size, n);
    if (rank < list.k) list.spare[rank] = n;
  }
  __syncthreads();
  for (int i = threadIdx.x; i < list.size; i += blockThreads) {
    Neighbor n = list.best[i];
    int rank = i + countBefore(rankedArrivals, count, n);
    if (rank < list.k) list.spare[rank] = n;
  }
  __syncthreads();
  list = {list.spare, list.best, list.k, min(list.k, list.size + count)};
}

// deliver leaves the list in the first of its two places.
DEVICE void deliver(const List& list, Neighbor* first) {
  for (int i = threadIdx.x; list.best != first && i < list.size; i += blockThreads) first[i] = list.best[i];
}

// topOfRows has a block for each row.
KERNEL(blockThreads) topOfRows(const double* scores, i64 columns, i64 k, Neighbor* lists, Neighbor* spares) {
  const i64 row = blockIdx.x;
  List list = {{lists + row * k}, {spares + row * k}, (int)k, 0};
  for (i64 first = 0; first < columns; first += blockThreads) {
    i64 column = first + threadIdx.x;
    offer(list, column < columns ? Neighbor{column, scores[row * columns + column]} : nobody());
  }
  deliver(list, lists + row * k);
}
