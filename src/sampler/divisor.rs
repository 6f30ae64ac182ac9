use crate::simd::{Float, Uint};

/// A number to divide by, with the reciprocal that lanes need for it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Divisor {
    pub value: u32,
    /// As a fraction of 2³², and as a float.
    reciprocal: (u32, f32),
}

impl Divisor {
    pub fn new(value: u32) -> Self {
        Self { value, reciprocal: (u32::MAX / value, 1.0 / value as f32) }
    }

    /// The quotient and the remainder.
    #[inline(always)]
    pub fn divide(self, dividend: Uint) -> (Uint, Uint) {
        // The reciprocal is rounded down, so the quotient may be short by one.
        let quotient = dividend.mul_high(self.reciprocal.0);
        let remainder = dividend - quotient * self.value;
        (remainder.lt(self.value).select(quotient, quotient + 1), remainder.min(remainder - self.value))
    }

    /// The same, sooner, for whole numbers below 2²¹.
    #[inline(always)]
    pub fn divide_small(self, dividend: Float) -> (Float, Float) {
        // The half keeps the product clear of whole numbers by more than its rounding error.
        let quotient = dividend.mul_add(self.reciprocal.1, 0.5 * self.reciprocal.1).floor();
        (quotient, quotient.mul_neg_add(self.value as f32, dividend))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::LANES;

    #[test]
    fn lanes_divide_as_integers_do() {
        for value in (1..200).chain([8161, 65_537, 1 << 20, (1 << 30) - 1]) {
            for first in [0, value - 1, 3 * value - 1, 1 << 30, u32::MAX / value * value - 4, u32::MAX - 15] {
                let dividend = Uint::lane_index() + first;
                let (quotient, remainder) = Divisor::new(value).divide(dividend);
                assert_eq!(*quotient.lanes(), dividend.lanes().map(|number| number / value));
                assert_eq!(*remainder.lanes(), dividend.lanes().map(|number| number % value));
            }
        }
    }

    #[test]
    fn floats_divide_as_integers_do() {
        for divisor in [3, 5, 7, 41, 1021, 8161].map(Divisor::new) {
            for dividend in (0..1 << 21).step_by(LANES).map(|first| Uint::lane_index() + first) {
                let (small, whole) = (divisor.divide_small(dividend.to_float()), divisor.divide(dividend));
                assert!((small.0.equals(whole.0.to_float()) & small.1.equals(whole.1.to_float())).all());
            }
        }
    }
}
