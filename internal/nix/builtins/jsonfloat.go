package builtins

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// jsonFloat writes a float as Nix's toJSON does.
func jsonFloat(f float64) string {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return "null"
	case math.Signbit(f):
		return "-" + jsonFloat(-f)
	case f == 0:
		return "0.0"
	}
	digits, exponent := grisu2(f)
	point := len(digits) + exponent
	switch {
	case point > 15 || point <= -4:
		return fmt.Sprintf("%se%+03d", strings.TrimSuffix(digits[:1]+"."+digits[1:], "."), point-1)
	case exponent >= 0:
		return digits + strings.Repeat("0", exponent) + ".0"
	case point > 0:
		return digits[:point] + "." + digits[point:]
	}
	return "0." + strings.Repeat("0", -point) + digits
}

// grisu2 gives digits × 10^exponent for a positive float, by Loitsch's algorithm of that name. Nix
// uses it, and now and then it differs in the last digits from the shortest form that strconv gives.
func grisu2(f float64) (digits string, exponent int) {
	raw := math.Float64bits(f)
	mantissa, power := raw&(1<<52-1), -1074
	lowerGap := uint64(2) // in quarters of the last place
	if biased := int(raw >> 52); biased > 0 {
		if mantissa == 0 && biased > 1 {
			lowerGap = 1
		}
		mantissa, power = mantissa|1<<52, biased-1075
	}
	shift := bits.LeadingZeros64(4*mantissa + 2)
	power -= 2 + shift

	// Scale by a power of ten, one of every eighth, that puts the binary point within the upper 32 bits.
	k := int(math.Ceil(float64(-61-power) * 78913 / (1 << 18)))
	k = (k+307)/8*8 - 300
	scale, scalePower := powerOfTen(k)
	scaled := func(quarters uint64) uint64 {
		high, low := bits.Mul64(quarters<<shift, scale)
		return high + low>>63
	}
	value, upper, lower := scaled(4*mantissa), scaled(4*mantissa+2)-1, scaled(4*mantissa-lowerGap)+1
	digits, exponent = shortestBetween(lower, value, upper, -(power + scalePower + 64))
	return digits, exponent - k
}

// powerOfTen is 10^k, rounded to mantissa × 2^power with a mantissa of 64 bits.
func powerOfTen(k int) (mantissa uint64, power int) {
	exact, _ := new(big.Rat).SetString("1e" + strconv.Itoa(k))
	rounded := new(big.Float).SetPrec(64).SetRat(exact)
	power = rounded.MantExp(nil) - 64
	mantissa, _ = rounded.SetMantExp(rounded, -power).Uint64()
	return mantissa, power
}

// shortestBetween takes digits of upper until they are above lower, then moves the last toward
// value. All three are fixed-point numbers with the given number of fraction bits.
func shortestBetween(lower, value, upper uint64, fractionBits int) (string, int) {
	width, distance := upper-lower, upper-value
	whole := strconv.FormatUint(upper>>fractionBits, 10)
	var digits []byte
	exponent, rest, unit := len(whole), upper, uint64(0)
	for len(digits) == 0 || rest > width {
		if exponent--; exponent >= 0 {
			unit = uint64(math.Pow10(exponent)) << fractionBits
		} else {
			rest, width, distance = rest*10, width*10, distance*10
		}
		digits, rest = append(digits, '0'+byte(rest/unit)), rest%unit
	}
	for rest < distance && width-rest >= unit && (rest+unit < distance || distance-rest > rest+unit-distance) {
		digits[len(digits)-1]--
		rest += unit
	}
	return string(digits), exponent
}
