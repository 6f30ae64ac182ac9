//! Special functions over lanes.

use super::Float;

impl Float {
    /// The polynomial with these coefficients, highest power first.
    #[inline(always)]
    pub fn polynomial<const N: usize>(self, coefficients: [f32; N]) -> Self {
        coefficients[1..].iter().fold(Self::splat(coefficients[0]), |sum, &c| sum.mul_add(self, c))
    }

    /// exp(x²) erfc(x) for x ≥ 0. Abramowitz and Stegun 7.1.26: erfc is within 1.5e-7.
    #[inline(always)]
    pub fn scaled_erfc(self) -> Self {
        let t = 1.0 / self.mul_add(0.327_591_1, 1.0);
        t * t.polynomial([1.061_405_4, -1.453_152, 1.421_413_7, -0.284_496_72, 0.254_829_6])
    }

    /// exp(−x²), flushed to zero before it becomes subnormal.
    #[inline(always)]
    pub fn gaussian(self) -> Self {
        let square = self.squared();
        square.lt(80.0).keep((-square.min(80.0)).exp())
    }

    /// The inverse error function on (−1, 1), by the single-precision fit of Giles (2010).
    #[inline(always)]
    pub fn inverse_erf(self) -> Self {
        let w = -((1.0 - self) * (1.0 + self)).ln();
        let centre = (w - 2.5).polynomial([
            2.810_226_4e-8,
            3.432_739_4e-7,
            -3.523_387_7e-6,
            -4.391_506_5e-6,
            2.185_808_7e-4,
            -1.253_725e-3,
            -4.177_681_6e-3,
            0.246_640_73,
            1.501_409_4,
        ]);
        let tail = (w.safe_sqrt() - 3.0).polynomial([
            -2.002_142_6e-4,
            1.009_505_6e-4,
            1.349_343_2e-3,
            -3.673_428_4e-3,
            5.739_507_7e-3,
            -7.622_461e-3,
            9.438_870_5e-3,
            1.001_674,
            2.832_976_8,
        ]);
        self * w.lt(5.0).select(centre, tail)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn error_functions_match_libm() {
        for step in 0..400 {
            let x = Float::splat(step as f32 / 100.0);
            let erfc = f64::from((x.scaled_erfc() * x.gaussian())[0]);
            assert!((erfc - libm::erfc(x[0].into())).abs() < 5e-7, "erfc({})", x[0]);
        }
        for step in -9999..10000 {
            let y = step as f32 / 10000.0;
            let x = Float::splat(y).inverse_erf()[0];
            assert!((libm::erf(x.into()) - f64::from(y)).abs() < 3e-7, "inverse_erf({y})");
        }
    }
}
