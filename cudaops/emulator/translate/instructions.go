package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var errUnknown = errors.New("the translator does not know this")

var types = map[string]string{
	"pred": "bool", "f32": "float", "f64": "double",
	"s8": "int8_t", "s16": "int16_t", "s32": "int32_t", "s64": "int64_t",
	"u8": "uint8_t", "u16": "uint16_t", "u32": "uint32_t", "u64": "uint64_t",
	"b8": "uint8_t", "b16": "uint16_t", "b32": "uint32_t", "b64": "uint64_t",
}

// results has the value that an instruction gives its first operand. $1, $2 and so on are the others,
// as the instruction's type, and #1, #2 are the same as unsigned 32-bit numbers. instructions.h has the functions.
//
// Every modifier is part of the name, so that another rounding, or one that flushes to zero, is unknown.
var results = map[string]string{
	"mov": "$1", "cvta.to.global": "$1", "selp": "#3 ? $1 : $2",

	"add": "$1 + $2", "sub": "$1 - $2", "mul.lo": "$1 * $2", "mad.lo": "$1 * $2 + $3", "div": "$1 / $2", "rem": "$1 % $2",
	"mul.wide": "widen($1) * widen($2)", "neg": "-$1", "abs": "std::abs($1)", "min": "least($1, $2)", "max": "most($1, $2)",

	"add.rn": "$1 + $2", "sub.rn": "$1 - $2", "mul.rn": "$1 * $2", "div.rn": "$1 / $2",
	"fma.rn": "std::fma($1, $2, $3)", "rcp.rn": "1 / $1", "sqrt.rn": "std::sqrt($1)",

	"and": "$1 & $2", "or": "$1 | $2", "xor": "$1 ^ $2", "not": "inverse($1)",
	"shl": "shiftLeft($1, #2)", "shr": "shiftRight($1, #2)", "bfe": "extractBits($1, #2, #3)", "bfi": "insertBits($1, $2, #3, #4)",
	"clz": "leadingZeros($1)", "bfind.shiftamt": "$1 ? leadingZeros($1) : ~0u", "brev": "reverseBits($1)",
	"prmt": "pickBytes(#1, #2, #3)", "shf.l.wrap": "((uint64_t)#2 << 32 | #1) << #3 % 32 >> 32",

	"setp.eq": "$1 == $2", "setp.ne": "$1 < $2 || $1 > $2", "setp.lt": "$1 < $2", "setp.le": "$1 <= $2", "setp.gt": "$1 > $2", "setp.ge": "$1 >= $2",
	"setp.neu": "!($1 == $2)", "setp.ltu": "!($1 >= $2)", "setp.leu": "!($1 > $2)", "setp.gtu": "!($1 <= $2)", "setp.geu": "!($1 < $2)",

	"bar.red.popc":     "countInBlock(#2, LINE)",
	"atom.global.add":  "fetchAndAdd(global($1, sizeof $2), $2)",
	"atom.shared.add":  "fetchAndAdd(shared(#1, sizeof $2), $2)",
	"shfl.sync.bfly":   "shuffle(#4, $1, threadIdx.x ^ #2, #3, LINE)",
	"vote.sync.ballot": "ballot(#2, #1, LINE)",
}

// effects has the instructions that give no value. Blocks run one after another, so a fence has nothing to do.
var effects = map[string]string{
	"ret": "return;", "bar.sync": "waitForBlock(LINE);", "bar.warp.sync": "exchange(0, #0, LINE);", "membar.gl": "",
}

// instruction is one statement, such as add.rn.f64 %fd3, %fd1, %fd2.
type instruction struct {
	name     string   // add.rn
	types    []string // f64; a conversion has two
	operands []string // in C++; each of a vector's is one
	line     int
}

var (
	operand     = regexp.MustCompile(`[^\s,{}\[\]]+`)
	floatBits   = regexp.MustCompile(`^0[df]([0-9A-F]+)$`)
	cppSpelling = strings.NewReplacer("%tid", "threadIdx", "%ntid", "blockDim", "%ctaid", "blockIdx", "%nctaid", "gridDim",
		"%", "", "$", "", "-9223372036854775808", "INT64_MIN")
)

func parse(mnemonic, operands string, line int) instruction {
	in, words := instruction{line: line}, strings.Split(mnemonic, ".")
	for types[words[len(words)-1]] != "" && len(words) > 1 {
		in.types = slices.Insert(in.types, 0, words[len(words)-1])
		words = words[:len(words)-1]
	}
	in.name = strings.Join(words, ".")
	for _, text := range operand.FindAllString(operands, -1) {
		text, _, _ = strings.Cut(text, "|") // a shuffle's second result, which stays unset
		in.operands = append(in.operands, floatBits.ReplaceAllString(cppSpelling.Replace(text), "0x${1}ull"))
	}
	if in.name == "mov" && strings.HasPrefix(operands, "{") {
		in.name = "unpack"
	}
	return in
}

var (
	memoryAccess = regexp.MustCompile(`^(ld|st)(?:\.(param|global|global\.nc|shared))?(?:\.v[24])?$`)
	arithmetic   = regexp.MustCompile(`^(add|sub|mul|div|fma|rcp|sqrt)\b`)
)

func (in instruction) inCPP() (string, error) {
	if effect, known := effects[in.name]; known {
		return in.fill(effect), nil
	}
	if in.name == "bra" || in.name == "bra.uni" {
		return "goto " + in.operands[0] + ";", nil
	}
	if len(in.types) == 0 {
		return "", errUnknown
	}
	if access := memoryAccess.FindStringSubmatch(in.name); access != nil {
		return in.access(access[1] == "st", access[2]), nil
	}
	switch {
	case in.name == "unpack":
		return in.fill(fmt.Sprintf("%s = $2; %s = $2 >> 32;", in.operands[0], in.operands[1])), nil
	case in.name == "mov" && len(in.operands) == 3:
		return in.assign("(uint64_t)#2 << 32 | #1"), nil
	case len(in.types) == 2 && in.convertsAsCPP():
		return in.assign("$1"), nil
	case len(in.types) == 2 || results[in.name] == "":
		return "", errUnknown
	case arithmetic.MatchString(in.name) && in.types[0][0] == 'f' && !strings.HasSuffix(in.name, ".rn"):
		return "", errors.New("with no rounding named, a card may fuse this operation")
	case arithmetic.MatchString(in.name) && in.types[0] == "f64":
		return "counts.float64Operations++; " + in.assign(results[in.name]), nil
	}
	return in.assign(results[in.name]), nil
}

// convertsAsCPP reports whether a cast rounds as the instruction does: to the nearest float, or towards zero.
func (in instruction) convertsAsCPP() bool {
	toFloat, fromFloat := in.types[0][0] == 'f', in.types[1][0] == 'f'
	return in.name == "cvt" && toFloat == fromFloat || in.name == "cvt.rn" && toFloat || in.name == "cvt.rzi" && !toFloat
}

func (in instruction) assign(value string) string {
	if in.name != "mul.wide" {
		value = fmt.Sprintf("(%s)(%s)", types[in.types[0]], value)
	}
	return fmt.Sprintf("set(%s, %s);", in.operands[0], in.fill(value))
}

var placeholder = regexp.MustCompile(`[$#]\d|LINE`)

func (in instruction) fill(template string) string {
	return placeholder.ReplaceAllStringFunc(template, func(name string) string {
		if name == "LINE" {
			return fmt.Sprint(in.line)
		}
		kind, place := "uint32_t", name[1]-'0'
		if name[0] == '$' {
			kind = types[in.types[len(in.types)-1]]
		}
		if strings.HasPrefix(in.name, "atom.") && place == 1 {
			kind = "uint64_t" // an address
		}
		return fmt.Sprintf("as<%s>(%s)", kind, in.operands[place])
	})
}

// access translates a load or a store, of one value or of a vector.
func (in instruction) access(isStore bool, space string) string {
	last, kind := len(in.operands)-1, types[in.types[0]]
	address, values, step := in.operands[last], in.operands[:last], " set(%[1]s, at[%[2]d]);"
	if isStore {
		address, values, step = in.operands[0], in.operands[1:], " at[%[2]d] = as<"+kind+">(%[1]s);"
	}
	bytes := fmt.Sprintf("%d * sizeof(%s)", len(values), kind)
	place := "global"
	if space == "shared" {
		place = "shared"
	}
	code := fmt.Sprintf("{ auto at = (%s*)%s(%s, %s);", kind, place, address, bytes)
	for i, value := range values {
		code += fmt.Sprintf(step, value, i)
	}
	return code + " }"
}
