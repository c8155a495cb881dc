package linalg

import (
	"context"
	"sync"
)

// A slab of b, blockDepth × blockColumns, is packed and stays in the L2 cache. Six rows of a stay in
// the L1 cache while they pass across it. blockRows of them repay the packing.
const (
	blockDepth   = 256
	blockColumns = 128
	blockRows    = 1536
	stripRows    = 8 * tileRows // of a transposed a are packed together, which uses its cache lines whole
)

// workspace is one thread's packed operands. A large allocation starts at a page, so the panels are aligned.
type workspace struct {
	b    [blockDepth * blockColumns]float64
	a    [blockDepth * stripRows]float64
	edge [tileRows * widestTile]float64
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// slab is the part of a product that one packing of b serves.
type slab struct {
	product
	*workspace
	left, right  int // columns
	first, depth int // terms
}

// block computes the rows [top, bottom) and columns [left, right) of the product.
func (p product) block(ctx context.Context, top, bottom, left, right int) error {
	if p.upperOnly {
		bottom = min(bottom, right)
	}
	for i := top; i < bottom && !p.adds; i++ {
		clear(p.dst.from(i, left)[:right-left])
	}
	s := slab{product: p, workspace: workspaces.Get().(*workspace), left: left, right: right}
	defer workspaces.Put(s.workspace)
	terms := p.a.columns
	evenDepth := ceilDiv(terms, ceilDiv(terms, blockDepth))
	for ; s.first < terms && top < bottom; s.first += s.depth {
		if err := ctx.Err(); err != nil {
			return err
		}
		s.depth = min(evenDepth, terms-s.first)
		s.packB()
		for i := top; i < bottom; i += stripRows {
			s.strip(i, min(bottom, i+stripRows))
		}
	}
	return nil
}

// packB lays the slab out in panels as wide as their tiles, padded with zeros.
func (s *slab) packB() {
	j := s.left
	if s.product.b.across == 1 {
		j += s.packWholePanels()
	}
	for j < s.right {
		width := s.tiles.covering(s.right - j).width
		panel := s.workspace.b[(j-s.left)*s.depth:][:width*s.depth]
		if j+width > s.right {
			clear(panel)
		}
		b := s.product.b
		pack(panel, width, min(width, s.right-j), b.from(s.first, j), b.across, b.down)
		j += width
	}
}

// packWholePanels reads b in the order in which it is stored, and returns how many columns it has packed.
func (s *slab) packWholePanels() int {
	width := s.tiles.covering(blockColumns).width
	columns := (s.right - s.left) / width * width
	for k := 0; k < s.depth && columns > 0; k++ {
		line := s.product.b.from(s.first+k, s.left)[:columns]
		for at := k * width; len(line) > 0; at += width * s.depth {
			for j := 0; j < width; j += 4 {
				to, from := (*[4]float64)(s.workspace.b[at+j:]), (*[4]float64)(line[j:])
				to[0], to[1], to[2], to[3] = from[0], from[1], from[2], from[3]
			}
			line = line[width:]
		}
	}
	return columns
}

// pack sets panel[k·width + j] to source[j·apart + k·step], for each j below count.
func pack(panel []float64, width, count int, source []float64, apart, step int) {
	depth, j := len(panel)/width, 0
	if apart == 1 {
		copyTile(panel, width, source, step, depth, count)
		return
	}
	for ; step == 1 && j+4 <= count; j += 4 {
		s0, s1 := source[j*apart:][:depth], source[(j+1)*apart:][:depth]
		s2, s3 := source[(j+2)*apart:][:depth], source[(j+3)*apart:][:depth]
		for k := range s0 {
			line := (*[4]float64)(panel[k*width+j:])
			line[0], line[1], line[2], line[3] = s0[k], s1[k], s2[k], s3[k]
		}
	}
	for ; j < count; j++ {
		for k := range depth {
			panel[k*width+j] = source[j*apart+k*step]
		}
	}
}

// strip passes up to stripRows rows across the slab.
func (s *slab) strip(top, bottom int) {
	a := s.product.a
	isTransposed := a.across != 1
	if isTransposed {
		s.packWholeTiles(top, bottom)
	}
	for i := top; i < bottom; i += tileRows {
		rows, packed := min(tileRows, bottom-i), s.workspace.a[(i-top)*s.depth:][:tileRows*s.depth]
		if rows < tileRows {
			clear(packed)
			pack(packed, tileRows, rows, a.from(i, s.first), a.down, a.across)
		}
		if isTransposed || rows < tileRows {
			s.sweep(i, rows, &packed[0], 1, tileRows)
		} else {
			s.sweep(i, rows, &a.from(i, s.first)[0], a.down, 1)
		}
	}
}

// packWholeTiles reads a transposed a in the order in which it is stored.
func (s *slab) packWholeTiles(top, bottom int) {
	for k := range s.depth {
		line := s.product.a.from(top, s.first+k)[:bottom-top]
		for at := k * tileRows; len(line) >= tileRows; at += tileRows * s.depth {
			to, from := (*[tileRows]float64)(s.workspace.a[at:]), (*[tileRows]float64)(line)
			to[0], to[1], to[2], to[3], to[4], to[5] = from[0], from[1], from[2], from[3], from[4], from[5]
			line = line[tileRows:]
		}
	}
}

// sweep runs the tiles of some rows from i on, across the slab.
func (s *slab) sweep(i, rows int, a *float64, aRow, aStep int) {
	for j := s.left; j < s.right; {
		t := s.tiles.covering(s.right - j)
		b, c, columns := &s.workspace.b[(j-s.left)*s.depth], s.dst.from(i, j), min(t.width, s.right-j)
		switch {
		case s.upperOnly && j+columns <= i:
		case rows == tileRows && columns == t.width:
			t.run(s.depth, a, aRow, aStep, b, &c[0], s.dst.down)
		default: // a tile that hangs over the edge works on a copy
			clear(s.edge[:tileRows*t.width])
			copyTile(s.edge[:], t.width, c, s.dst.down, rows, columns)
			t.run(s.depth, a, aRow, aStep, b, &s.edge[0], t.width)
			copyTile(c, s.dst.down, s.edge[:], t.width, rows, columns)
		}
		j += columns
	}
}

// copyTile goes down each column, since the rows are too short for copy to pay.
func copyTile(dst []float64, dstRow int, source []float64, sourceRow, rows, columns int) {
	for j := range columns {
		for i := range rows {
			dst[i*dstRow+j] = source[i*sourceRow+j]
		}
	}
}
