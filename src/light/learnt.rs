//! Selection that follows what each light was seen to contribute.
//!
//! The light tree is cut into clusters, and space into cells. A cell draws a cluster in proportion to the
//! root mean square of that cluster's contributions there, which gives the least variance, and the tree
//! then chooses within the cluster.

use std::sync::Arc;

use glam::Vec3A;

use super::selection::mixed_share;
use super::{Fixed, LightTree, Lights, Selector};
use crate::math::{Distribution, KdTree, Vector};
use crate::simd::{Float, LANES, Uint};

const MOST_CLUSTERS: usize = 64;

/// A cell has at most so many trials for each cluster, and for the few more that are added here.
const TRIALS_PER_CLUSTER: usize = 12;
const SPARE_CLUSTERS: usize = 8;

/// The estimate of a cell's parent counts as so many trials.
const PRIOR_TRIALS: f64 = 0.5;

/// The share of choices that ignores what was learnt: at a point, and for light paths. Training cannot
/// see every light, such as a point light inside glass.
const DEFENSIVE_SHARES: [f64; 2] = [0.1, 0.2];

/// One sample of a light from a point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trial {
    pub point: Vec3A,
    pub emitter: u32,
    /// What it added to the image, which is zero if it was blocked.
    pub contribution: f32,
}

struct Clusters {
    tree: LightTree,
    /// The node of each cluster, and the cluster of each emitter.
    nodes: Vec<u32>,
    of_emitter: Vec<u32>,
}

/// A selector, and the trials that it has learnt from.
pub(crate) struct Learnt {
    clusters: Arc<Clusters>,
    cells: KdTree,
    /// A row for each node of `cells`.
    choice: Distribution,
    /// What each light has added to the image.
    gains: Vec<f64>,
    /// With each contribution as it would be if its cluster had been certain.
    trials: Vec<Trial>,
}

/// Shares that follow some weights, but for a part that follows others, which sum to 1.
fn blend(weights: &[f64], part: f64, fallback: impl Fn(usize) -> f64) -> impl Fn(usize) -> f64 {
    let scale = (1.0 - part) / weights.iter().sum::<f64>();
    move |index| part * fallback(index) + if scale.is_normal() { weights[index] * scale } else { 0.0 }
}

impl Learnt {
    /// Before any trials, it treats all clusters alike.
    pub fn new(lights: &Lights) -> Self {
        let tree = LightTree::new(lights);
        let (nodes, of_emitter) = tree.cut(MOST_CLUSTERS, &lights.per_emitter(mixed_share(lights)));
        Self::from_trials(
            Arc::new(Clusters { tree, nodes, of_emitter }),
            vec![0.0; lights.powers().len()],
            vec![],
        )
    }

    /// After more trials, which this selector chose, and more gains for each light.
    pub fn after(&self, trials: &[Trial], gains: &[f64]) -> Self {
        let mut all = self.trials.clone();
        for trials in trials.chunks(LANES) {
            let (cell, cluster) = self.clusters.classify(&self.cells, trials);
            let probability = self.choice.probability(cell, cluster);
            let certain =
                |(trial, p): (&Trial, &f32)| Trial { contribution: trial.contribution * p, ..*trial };
            all.extend(trials.iter().zip(probability.lanes()).map(certain));
        }
        Self::from_trials(
            self.clusters.clone(),
            self.gains.iter().zip(gains).map(|(a, b)| a + b).collect(),
            all,
        )
    }

    fn from_trials(clusters: Arc<Clusters>, gains: Vec<f64>, trials: Vec<Trial>) -> Self {
        let count = clusters.nodes.len();
        let cells = KdTree::new(
            trials.iter().map(|trial| (trial.point, 0)),
            TRIALS_PER_CLUSTER * (count + SPARE_CLUSTERS),
        );
        // For each node and cluster, the number of trials and the sum of their squares.
        let mut sums = vec![glam::DVec2::ZERO; cells.node_count() * count];
        for trials in trials.chunks(LANES) {
            let (cell, cluster) = clusters.classify(&cells, trials);
            for (lane, trial) in trials.iter().enumerate() {
                let value = f64::from(trial.contribution);
                sums[cell[lane] as usize * count + cluster[lane] as usize] +=
                    glam::DVec2::new(1.0, value * value);
            }
        }
        let families = (0..cells.node_count()).filter_map(|node| Some((node, cells.children(node)?)));
        for (node, [first, second]) in families.clone().rev() {
            (0..count)
                .for_each(|i| sums[node * count + i] = sums[first * count + i] + sums[second * count + i]);
        }
        let mut squares: Vec<f64> = sums.iter().map(|sum| sum.y / sum.x.max(1.0)).collect();
        for (node, child) in families.flat_map(|(node, children)| children.map(|child| (node, child))) {
            for i in 0..count {
                let (sum, prior) = (sums[child * count + i], squares[node * count + i]);
                squares[child * count + i] = (sum.y + PRIOR_TRIALS * prior) / (sum.x + PRIOR_TRIALS);
            }
        }
        let roots: Vec<f64> = squares.into_iter().map(f64::sqrt).collect();
        let row = |roots| (0..count).map(blend(roots, DEFENSIVE_SHARES[0], |_| 1.0 / count as f64));
        let choice = Distribution::new(&roots.chunks(count).flat_map(row).collect::<Vec<_>>(), count);
        Self { clusters, cells, choice, gains, trials }
    }
}

impl Clusters {
    /// The cell and the cluster of each of a vector of trials.
    fn classify(&self, cells: &KdTree, trials: &[Trial]) -> (Uint, Uint) {
        let trial = |lane: usize| &trials[lane.min(trials.len() - 1)];
        (
            cells.leaf_at(Vector::from_fn(|lane| trial(lane).point.into())),
            Uint::from_fn(|lane| self.of_emitter[trial(lane).emitter as usize]),
        )
    }
}

impl Selector for Learnt {
    fn choose(&self, point: Vector, u: Float) -> (Uint, Float) {
        let drawn = self.choice.sample(self.cells.leaf_at(point), u);
        let node = Uint::gather(&self.clusters.nodes, drawn.index);
        self.clusters.tree.choose_below(node, point, drawn.remainder, drawn.probability)
    }

    fn probability(&self, point: Vector, emitter: Uint) -> Float {
        let cluster = Uint::gather(&self.clusters.of_emitter, emitter);
        self.choice.probability(self.cells.leaf_at(point), cluster)
            * self.clusters.tree.probability_below(
                Uint::gather(&self.clusters.nodes, cluster),
                point,
                emitter,
            )
    }

    fn for_light_paths(&self, lights: &Lights) -> Fixed {
        Fixed::new(lights, blend(&self.gains, DEFENSIVE_SHARES[1], mixed_share(lights)))
    }
}
