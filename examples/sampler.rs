//! Richtmyer's Kronecker sequence: dimension j of sample i is the fraction of i √pⱼ, for the primes pⱼ.
//!
//! Each pixel shifts each dimension at random (Cranley and Patterson 1976), so every sample is uniform
//! and the image unbiased. Later dimensions are padded with independent numbers.
//!
//! `cargo run --release --example sampler -- run examples/sampler.toml`

use abbe::build::Registry;
use abbe::math::{Count, Counters, Tally};
use abbe::sampler::{Group, Hasher, Independent, SampleId, SamplePlan, Sampler};
use abbe::simd::{Float, Mask, Uint};

/// Hashers of different purposes are unrelated, and abbe's own have small numbers.
const PURPOSE: u64 = 1000;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// So many dimensions, rounded up to a multiple of four, come from the sequence.
    dimensions: Count<1024>,
}

struct Kronecker {
    /// The step of each dimension, as a fraction of 2³².
    steps: Vec<u32>,
    shifts: Hasher,
    padding: Independent,
    padded: Tally,
}

impl Kronecker {
    fn new(settings: &Settings, plan: &SamplePlan) -> Self {
        let primes = (2_u32..).filter(|&n| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor)));
        let steps = primes.map(|prime| (f64::from(prime).sqrt().fract() * 4_294_967_296.0) as u32);
        Self {
            steps: steps.take(settings.dimensions.0.next_multiple_of(4) as usize).collect(),
            shifts: Hasher::new(plan.seed, PURPOSE),
            padding: Independent::new(plan),
            padded: Tally::default(),
        }
    }
}

impl Sampler for Kronecker {
    fn draw(&self, id: SampleId, group: Group) -> [Float; 4] {
        let first = 4 * group.0 as usize;
        let Some(steps) = self.steps.get(first..first + 4) else {
            self.padded.count(distinct(id));
            return self.padding.draw(id, group);
        };
        std::array::from_fn(|i| {
            let shift = self.shifts.pair(id.pixel, Uint::splat((first + i) as u32));
            // Integers wrap, which takes the fraction.
            (id.sample * steps[i] + shift).to_unit_float()
        })
    }

    fn take_counters(&self) -> Counters {
        self.padded.take("padded_draws")
    }
}

/// The lanes that hold a sample of their own. Idle ones repeat the first lane, or the one before them.
fn distinct(SampleId { pixel, sample }: SampleId) -> Mask {
    let repeats = |other: Uint| pixel.equals(pixel.permute(other)) & sample.equals(sample.permute(other));
    Mask::first(1) | !(repeats(Uint::ZERO) | repeats(Uint::lane_index() - 1))
}

pub fn registry() -> Registry {
    let mut registry = Registry::default();
    registry.add_sampler("kronecker", Kronecker::new);
    registry
}

fn main() -> std::process::ExitCode {
    abbe::cli::main(&registry())
}
