use std::collections::BTreeMap;

/// Counts of events, by name. They appear in `--stats`, and as columns of an experiment's results.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Counters(pub BTreeMap<String, u64>);

impl Counters {
    /// The name of the count of samples that were left out for being infinite or NaN.
    pub const NON_FINITE: &str = "non_finite_samples";

    /// One count, which is zero if it was never added to.
    pub fn get(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }

    /// Adds to one count.
    pub fn add(&mut self, name: &str, count: u64) {
        *self.0.entry(name.into()).or_default() += count;
    }

    /// Adds all of another's counts.
    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(name, count)| self.add(name, *count));
    }
}
