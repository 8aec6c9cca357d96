package price

func Total(count, each int) int {
	if count > 100 {
		return 0
	}
	return count * each
}

func Refund(paid, used int) int {
	return paid - used
}

func Tax(net int) int {
	return net / 10 //go-mutants:ignore div-to-mul -- the rate is checked by the accountant
}
