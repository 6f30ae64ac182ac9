//! Numbers in print.

use crate::statistics::Estimate;

/// Stands for a figure that is not known.
pub const UNKNOWN: &str = "–";

/// With three significant digits, and an exponent only if it is very large or small.
pub fn short(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 0.01..10_000.0 => {
            format!("{value:.*}", (2.0 - libm::log10(size * 1.0005).floor()).max(0.0) as usize)
        }
        _ => format!("{value:.2e}"),
    }
}

pub fn or_unknown<T>(value: Option<T>, print: impl Fn(T) -> String) -> String {
    value.map_or(UNKNOWN.into(), print)
}

/// A figure above zero. A narrow interval is nearly symmetric, and is given by its upper half.
pub fn with_interval(Estimate { value, interval }: Estimate) -> String {
    match interval {
        Some([_, high]) if high < 1.2 * value => {
            format!("{} ±{:.1}%", short(value), 100.0 * (high / value - 1.0))
        }
        Some([low, high]) => format!("{} [{}, {}]", short(value), short(low), short(high)),
        None => short(value),
    }
}

pub fn slope(Estimate { value, interval }: Estimate) -> String {
    format!("{value:.2}") + &interval.map_or(String::new(), |[_, high]| format!(" ±{:.2}", high - value))
}

/// A number of things, in the singular or the plural.
pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// Some seconds, in the unit that suits them.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.1 => format!("{:.1} ms", seconds * 1000.0),
        ..100.0 => format!("{seconds:.1} s"),
        ..6000.0 => format!("{:.1} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

/// Some bytes.
pub fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}
