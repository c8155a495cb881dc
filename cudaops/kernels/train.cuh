// SiLA in speculative rounds. A changes only on a mistake, so a round tests a whole batch of rows
// under the current A and commits them up to the first mistake. The cursor lives on the device,
// which lets the host queue many rounds without waiting for any.
//
// A large A changes only between blocks of rows. Within a block, each update corrects the later rows'
// Aᵀx, as in simlearn/search/lookahead.go. A row whose verdict hangs on that rounding begins a new block.

constexpr int largestBatch = 32;

enum Form { Diagonal, Symmetric, Full };

enum Verdict { Right, Mistake, Open };

// Lists has a list of rows for each position of the stretch.
struct Lists {
  Array<i64> starts;
  Array<int> rows;
};

struct Cursor {
  i64 next;        // the first position not yet committed
  i64 updates;     // so far
  i64 first, end;  // of the block; with a small A, first keeps up with next
  i64 pending;     // the latest updates, which A still lacks
  i64 isFresh;     // the latest round made one
  i64 batch;       // how many rows this round tests
  int judged, verdicts[largestBatch], unused;
};

struct Training {
  Search search;  // whose queries are the block
  Array<Cursor> cursor;
  Array<double> a;  // by rows, or as its diagonal
  i64 form, isBlocked;
  double rate;
  double size, growth;  // the Frobenius norm of the first A, and the most that an update adds to it
  Array<int> order;
  i64 length;
  Array<Range> classes;  // for each position, the places of its class
  Lists targets;
  Lists candidates;  // ascending; without starts, all rows of other classes
  i64 listRoom;      // the most targets, and one
  Array<Neighbor> lists;     // two for each row of the batch
  Array<int> queues;         // laid out as the bounds are
  Array<int> impostors;      // laid out as the targets are
  Array<int> updated;        // the positions that changed A
  Array<double> directions;  // v = Σ factor·y, of each pending update
};

DEVICE int listSize(Lists lists, i64 position) { return lists.starts[position + 1] - lists.starts[position]; }

DEVICE const double* rowAt(const Training& t, i64 position) { return t.search.scoring.rows.values + t.order[position] * t.search.scoring.features; }

DEVICE double* projectionAt(const Training& t, const Cursor& c, i64 position) {
  return t.search.scoring.queries.projected + (position - c.first) * t.search.scoring.features;
}

DEVICE Query queryAt(const Training& t, const Cursor& c, i64 position) {
  return {rowAt(t, position), projectionAt(t, c, position), t.search.scoring.rows.squares[t.order[position]]};
}

// change returns what an update adds to entry (m, l).
DEVICE double change(i64 form, const double* x, const double* v, int m, int l) { return form == Symmetric ? x[m] * v[l] + x[l] * v[m] : x[m] * v[l]; }

// applyUpdates has a thread for each entry of a large A.
KERNEL(blockThreads, 4) applyUpdates(const Training* __restrict__ t) {
  const Cursor& c = *t->cursor;
  const i64 features = t->search.scoring.features, at = threadNumber();
  if (at >= features * features || c.pending == 0) return;
  double entry = t->a[at];
#pragma unroll 4
  for (int i = 0; i < c.pending; i++) {
    entry += change(t->form, rowAt(*t, t->updated[c.updates - c.pending + i]), t->directions + i * features, at / features, at % features);
  }
  t->a[at] = entry;
}

// beginBlock gathers the next rows for their product with A. Past the end of the stretch it repeats the last.
KERNEL(blockThreads) beginBlock(const Training* __restrict__ t, i64 rows) {
  Cursor& c = *t->cursor;
  const i64 features = t->search.scoring.features, at = threadNumber();
  if (at < rows * features) t->search.scoring.queries.values[at] = rowAt(*t, smaller(c.next + at / features, t->length - 1))[at % features];
  if (at == 0) c.first = c.next, c.end = smaller(c.next + rows, t->length), c.pending = c.isFresh = 0;
}

// project has a warp find Aᵀx under a small A.
DEVICE void project(const Training& t, const double* x, double* u) {
  const int features = t.search.scoring.features;
  for (int l = lane(); l < features; l += lanes) {
    double sum = 0;
#pragma unroll 8
    for (int m = 0; m < (t.form == Diagonal ? 0 : features); m++) sum += x[m] * t.a[m * features + l];
    u[l] = t.form == Diagonal ? x[l] * t.a[l] : sum;
  }
}

// correct has a warp bring the latest update into a row's Aᵀx.
DEVICE void correct(const Training& t, const Cursor& c, const double* row, double* u) {
  const int features = t.search.scoring.features;
  const double *x = rowAt(t, c.next - 1), *v = t.directions + (c.pending - 1) * features;
  const double alongX = warpSum(features, [&](int j) { return row[j] * x[j]; });
  const double alongV = t.form == Symmetric ? warpSum(features, [&](int j) { return row[j] * v[j]; }) : 0;
#pragma unroll 4
  for (int j = lane(); j < features; j += lanes) u[j] = u[j] + alongX * v[j] + alongV * x[j];
}

// aimBatch has a warp for each row that is left of the block, or with a small A for each of the batch.
KERNEL(blockThreads) aimBatch(const Training* __restrict__ t, i64 batch) {
  Cursor& c = *t->cursor;
  const i64 query = warpNumber(), position = c.next + query;
  if (threadNumber() == 0) c.batch = smaller(batch, c.end - c.next);
  if (position >= c.end) return;
  const Query q = queryAt(*t, c, position);
  if (!t->isBlocked) {
    project(*t, q.values, projectionAt(*t, c, position));
  } else if (c.isFresh) {
    correct(*t, c, q.values, projectionAt(*t, c, position));
  }
  __syncwarp();
  if (query < batch && !t->candidates.starts.exists()) aimQuery(t->search, query, q);
}

__shared__ double gathered[blockThreads];

// eachScored calls take(place in the list, score, count) in every thread, for a block's worth of a list at a time.
template <class Take>
DEVICE void eachScored(const Scoring& s, Query q, const int* rows, int size, Take take) {
  for (int done = 0; done < size; done += blockThreads) {
    const int count = min(blockThreads, size - done), at = done + threadIdx.x;
    take(at, scoreRows(s, q, rows[min(at, size - 1)], count), count);
  }
}

// doubtOf bounds how far a score lies from the reference's, with its share of the rounding of a sum of k.
DEVICE double doubtOf(const Training& t, const Cursor& c, int k) {
  if (c.pending == 0) return 0;
  return (t.search.scoring.features + c.pending + k + 8) * 0x1p-50 * (t.size + c.updates * t.growth) + 1e-50;
}

// verdictOn compares the k best impostors with the targets. In doubt, one more shows how safe the last one's place is.
DEVICE Verdict verdictOn(const List& list, int k, double targetSum, double doubt) {
  if (list.size == 0) return Right;
  double sum = 0;
  bool isOrderSure = true;
  for (int i = 0; i < k; i++) {
    sum += list.best[i].score;
    if (i + 1 < list.size && !(list.best[i].score - list.best[i + 1].score > 2 * doubt)) isOrderSure = false;
  }
  const double tolerance = 2 * k * doubt;
  if (sum < targetSum - tolerance) return Right;
  return doubt == 0 || (isOrderSure && sum >= targetSum + tolerance) ? Mistake : Open;
}

// judge has the block test a row of the batch, and record its impostors.
DEVICE Verdict judge(const Training& t, const Cursor& c, i64 query) {
  const Search& s = t.search;
  const i64 position = c.next + query, start = t.targets.starts[position];
  const int k = listSize(t.targets, position);
  if (k == 0) return Right;
  const Query q = queryAt(t, c, position);
  double targetSum = 0;
  eachScored(s.scoring, q, t.targets.rows + start, k, [&](int, double score, int count) {
    gathered[threadIdx.x] = score;
    __syncthreads();
    for (int i = 0; i < count; i++) targetSum += gathered[i];
  });

  const double doubt = doubtOf(t, c, k);
  Neighbor* room = t.lists + 2 * query * t.listRoom;
  List list = {{room}, {room + t.listRoom}, k + (doubt > 0), 0};
  const int* candidates = t.candidates.starts.exists() ? t.candidates.rows + t.candidates.starts[position] : nullptr;
  if (candidates) {
    // They compete under their places in the list, which tell even repeated rows apart.
    eachScored(s.scoring, q, candidates, listSize(t.candidates, position),
               [&](int at, double score, int count) { offer(list, threadIdx.x < count ? Neighbor{at, score} : nobody()); });
  } else {
    // There is no mistake unless some impostor reaches the targets' mean.
    double floor = targetSum / k - 3 * doubt;
    floor -= (k + 8) * 0x1p-50 * fabs(floor) + 1e-300;
    const Wish wish = {query, -1, {0, s.scoring.rows.count}, t.classes[position], {t.queues + query * s.tiles * tileGroups}};
    selectBest(s, wish, q, floor, list);
  }
  const Verdict verdict = verdictOn(list, k, targetSum, doubt);
  for (int i = threadIdx.x; verdict == Mistake && i < k; i += blockThreads) {
    t.impostors[start + i] = candidates ? candidates[list.best[i].row] : list.best[i].row;
  }
  return verdict;
}

// findDirection has the block compute the v of exact.Rows.Pair.
DEVICE void findDirection(const Training& t, i64 position, double* v) {
  const Scoring& s = t.search.scoring;
  const i64 start = t.targets.starts[position];
  const int k = listSize(t.targets, position);
  for (int done = 0; done < 2 * k; done += blockThreads) {
    const int count = min(blockThreads, 2 * k - done), at = done + min((int)threadIdx.x, count - 1);
    const int other = at < k ? t.targets.rows[start + at] : t.impostors[start + at - k];
    const double plain = s.measure == Jaccard ? sumInOrder(Product, rowAt(t, position), s.rows.values, s.features, other, count) : 0;
    if (threadIdx.x < count) {
      picked[threadIdx.x] = other;
      gathered[threadIdx.x] = quotient(at < k ? t.rate : -t.rate, denominator(s.measure, s.rows.squares[t.order[position]], s.rows.squares[other], plain));
    }
    __syncthreads();
    for (int j = threadIdx.x; j < s.features; j += blockThreads) {
      double sum = done == 0 ? 0 : v[j];
      for (int i = 0; i < count; i++) sum += gathered[i] * s.rows.values[picked[i] * s.features + j];
      v[j] = sum;
    }
    __syncthreads();
  }
}

// updateSmall has the block add an update to a small A.
DEVICE void updateSmall(const Training& t, const double* x, const double* v) {
  const int features = t.search.scoring.features;
  for (int at = threadIdx.x; at < (t.form == Diagonal ? 1 : features) * features; at += blockThreads) {
    t.a[at] += change(t.form, x, v, t.form == Diagonal ? at : at / features, at % features);
  }
}

// commit has the block take the batch up to its first row that is not right.
DEVICE void commit(const Training& t, Cursor& c) {
  static_assert(largestBatch == lanes, "a lane reads each verdict");
  const unsigned others = __ballot_sync(allLanes, lane() >= c.batch || c.verdicts[lane()] != Right);
  const int right = others ? __ffs(others) - 1 : largestBatch, verdict = right < c.batch ? c.verdicts[right] : Right;
  const i64 position = c.next + right;
  if (verdict == Mistake) {
    double* v = t.directions + c.pending * t.search.scoring.features;
    findDirection(t, position, v);
    if (!t.isBlocked) updateSmall(t, rowAt(t, position), v);
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  c.judged = 0;
  c.isFresh = verdict == Mistake;
  c.next = position + c.isFresh;
  if (verdict == Mistake) t.updated[c.updates++] = position;
  if (verdict == Open) c.end = position;
  if (t.isBlocked) {
    c.pending += c.isFresh;
  } else {
    c.first = c.next;
  }
}

// judgeBatch has a block for each row of the batch. The last to finish commits, which saves a launch.
KERNEL(blockThreads) judgeBatch(const Training* __restrict__ t) {
  Cursor& c = *t->cursor;
  if (blockIdx.x >= c.batch) return;
  const Verdict verdict = judge(*t, c, blockIdx.x);
  if (threadIdx.x == 0) c.verdicts[blockIdx.x] = verdict;
  __threadfence();
  __syncthreads();
  if (!__syncthreads_count(threadIdx.x == 0 && atomicAdd(&c.judged, 1) == c.batch - 1)) return;
  __threadfence();
  commit(*t, c);
}
