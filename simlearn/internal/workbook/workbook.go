// Package workbook lets dataset and xlsx hand a spreadsheet to each other, while only xlsx links its reader.
package workbook

import "io"

// Found is the error with which dataset meets an .xlsx file.
type Found struct{ Content []byte }

func (*Found) Error() string {
	return "it is an .xlsx workbook; read it with xlsx.ReadFile, from github.com/goodsim/goodsim/simlearn/dataset/xlsx"
}

// Sheet is a sheet as tab-separated text, with a line for each row and a point in each number.
type Sheet struct {
	io.Reader
	Notes []string
}
