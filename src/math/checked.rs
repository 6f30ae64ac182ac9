//! Numbers for settings, which check their range as they are read.

use serde::Deserialize;

macro_rules! checked_number {
    ($(#[$doc:meta] $name:ident, $valid:expr, $expected:literal;)*) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
        #[serde(try_from = "f64")]
        pub struct $name(pub f64);

        impl TryFrom<f64> for $name {
            type Error = String;
            fn try_from(value: f64) -> Result<Self, String> {
                if (value as f32).is_finite() && $valid(value) {
                    return Ok(Self(value));
                }
                Err(format!("expected {}, found {value:?}", $expected))
            }
        }
    )*};
}

checked_number! {
    /// A number that `f32` can hold.
    Finite, |_| true, "a finite number";
    /// A finite number above zero.
    Positive, |x| x as f32 > 0.0, "a finite number above 0";
    /// A finite number that is not negative.
    NonNegative, |x| x >= 0.0, "a finite number of 0 or more";
    /// A number above zero, up to 100.
    Multiple, |x| x > 0.0 && x <= 100.0, "a number above 0, up to 100";
    /// A number above zero, up to 1.
    Fraction, |x| x > 0.0 && x <= 1.0, "a number above 0, up to 1";
}

macro_rules! checked_count {
    ($(#[$doc:meta] $name:ident, $kind:literal, $least:literal, $step:literal;)*) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
        #[serde(try_from = "f64")]
        pub struct $name<const MAX: u32>(pub u32);

        impl<const MAX: u32> TryFrom<f64> for $name<MAX> {
            type Error = String;
            fn try_from(value: f64) -> Result<Self, String> {
                if (value - f64::from($least)) % f64::from($step) == 0.0 && (f64::from($least)..=f64::from(MAX)).contains(&value) {
                    return Ok(Self(value as u32));
                }
                Err(format!("expected {} number from {} to {MAX}, found {value}", $kind, $least))
            }
        }
    )*};
}

checked_count! {
    /// A whole number from 1 to `MAX`.
    Count, "a whole", 1, 1;
    /// A whole number from 0 to `MAX`.
    UpTo, "a whole", 0, 1;
    /// An odd number from 1 to `MAX`.
    Odd, "an odd", 1, 2;
}
