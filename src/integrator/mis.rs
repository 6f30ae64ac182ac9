//! The one recurrence that weights every way of making a path: hitting a light, sampling it, connecting,
//! merging and splatting (Georgiev 2012, "Implementing vertex connection and merging").
//!
//! A weight needs the densities of all rival ways over that of the way in hand. Each subpath carries its
//! side of that sum. Densities are per solid angle unless their name says otherwise.

use serde::Deserialize;

use crate::simd::{Float, Mask};

/// Sums are kept finite, so that a density of zero can still cancel them.
const GREATEST: f32 = 1e36;

/// How ways of making the same path share it.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Heuristic {
    /// In proportion to the squares of their densities.
    #[default]
    Power,
    /// In proportion to their densities.
    Balance,
}

/// The ways that would take a subpath's last vertex from the other side, per unit of the density per
/// area with which that side would draw it. They are the report's dVCM and dVC.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rivals {
    /// The way that then connects it to the vertex before.
    pub near: Float,
    /// The ways that go on, also per unit of the density of going on towards the vertex before.
    pub far: Float,
}

/// The densities with which the lights find a point of one of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct LightDensities {
    /// From the next vertex.
    pub illumination: Float,
    /// Of the ray to that vertex, also per area across it.
    pub emission: Float,
    /// No ray can hit the light.
    pub is_delta: Mask,
}

impl Rivals {
    /// Leaving the camera, in a render with a light path for each pixel.
    #[inline(always)]
    pub fn from_camera(density: Float) -> Self {
        Self { near: 1.0 / density, far: Float::ZERO }
    }

    /// At the first vertex of a light path, which its ray meets at this cosine.
    #[inline(always)]
    pub fn from_light(light: &LightDensities, cos: Float) -> Self {
        let far = 1.0 / (light.emission * cos).max(1.0 / GREATEST);
        Self { near: (light.illumination * far).min(GREATEST), far: (!light.is_delta).keep(far) }
    }

    /// At the end of the segment that they left by.
    #[inline(always)]
    pub fn arrive(self, distance: Float, cos: Float) -> Self {
        let per_cos = 1.0 / cos.max(1e-12);
        Self {
            near: (self.near * distance.squared() * per_cos).min(GREATEST),
            far: (self.far * per_cos).min(GREATEST),
        }
    }
}

/// A way of leaving a vertex.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    /// For specular scattering, these may have any common factor.
    pub density: Float,
    pub reverse_density: Float,
    /// Between the new direction and the true normal.
    pub cos: Float,
}

/// The weighting in force for a vector of paths.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mis {
    pub heuristic: Heuristic,
    /// The area within which vertices merge, times the number of light paths. Zero without merging.
    pub merging: Float,
}

impl Mis {
    /// The odds of two sets of ways together. Under the power heuristic they are kept as the root of
    /// the sum of squares, which overflows no sooner than the densities do.
    #[inline(always)]
    fn both(&self, a: Float, b: Float) -> Float {
        match self.heuristic {
            Heuristic::Balance => a + b,
            Heuristic::Power => {
                let (large, small) = (a.max(b), a.min(b).min(GREATEST));
                let ratio = small / large.max(f32::MIN_POSITIVE);
                large * ratio.mul_add(ratio, 1.0).sqrt()
            }
        }
    }

    /// The weight of the way in hand, against the odds of those on either side.
    #[inline(always)]
    fn weight(&self, a: Float, b: Float) -> Float {
        1.0 / match self.heuristic {
            Heuristic::Balance => 1.0 + a + b,
            Heuristic::Power => a.mul_add(a, b.mul_add(b, 1.0)),
        }
    }

    #[inline(always)]
    fn without_merging(&self, rivals: Rivals, reverse_density: Float) -> Float {
        self.both(rivals.near, rivals.far * reverse_density)
    }

    /// All ways that take a vertex from the other side, per unit of its density per area from there.
    #[inline(always)]
    pub fn reach(&self, rivals: Rivals, reverse_density: Float) -> Float {
        let others = self.without_merging(rivals, reverse_density);
        if self.merging.gt(0.0).any() { self.both(others, self.merging) } else { others }.min(GREATEST)
    }

    /// Nothing connects to a specular vertex, or merges at one.
    #[inline(always)]
    pub fn leave(&self, rivals: Rivals, turn: &Turn, is_specular: Mask) -> Rivals {
        let inverse = 1.0 / turn.density.max(1.0 / GREATEST);
        let reach =
            is_specular.select(rivals.far * turn.reverse_density, self.reach(rivals, turn.reverse_density));
        Rivals { near: (!is_specular).keep(inverse), far: (reach * turn.cos * inverse).min(GREATEST) }
    }

    /// For a camera path that runs into a light. The rivals are those with which it left its last vertex.
    #[inline(always)]
    pub fn weight_of_hit(&self, rivals: Rivals, light: &LightDensities) -> Float {
        self.weight(rivals.near * light.illumination, rivals.far * light.emission)
    }

    /// For a light that is sampled from a camera path's vertex.
    #[inline(always)]
    pub fn weight_of_light_sample(&self, rivals: Rivals, turn: &Turn, light: &LightDensities) -> Float {
        let from_light = light.emission * turn.cos * self.reach(rivals, turn.reverse_density);
        self.weight(
            (!light.is_delta).keep(turn.density) / light.illumination,
            from_light / light.illumination,
        )
    }

    /// For a light that is sampled from the lens.
    #[inline(always)]
    pub fn weight_of_light_in_view(&self, camera_density: Float, illumination: Float) -> Float {
        self.weight(camera_density / illumination, Float::ZERO)
    }

    /// For a light path's vertex that is connected to the lens. The camera's density is over the squared
    /// distance.
    #[inline(always)]
    pub fn weight_of_splat(&self, rivals: Rivals, turn: &Turn, camera_density: Float) -> Float {
        self.weight(camera_density * turn.cos * self.reach(rivals, turn.reverse_density), Float::ZERO)
    }

    /// For two vertices that are connected, each with its turn towards the other.
    #[inline(always)]
    pub fn weight_of_connection(&self, [a, b]: [(Rivals, Turn); 2], distance_squared: Float) -> Float {
        let odds = |from: &Turn, (rivals, to): &(Rivals, Turn)| {
            from.density * to.cos / distance_squared * self.reach(*rivals, to.reverse_density)
        };
        self.weight(odds(&a.1, &b), odds(&b.1, &a))
    }

    /// For a photon that is merged with a camera path's vertex, which turns towards where it came from.
    #[inline(always)]
    pub fn weight_of_merge(&self, rivals: Rivals, turn: &Turn, photon: Rivals) -> Float {
        let odds = |rivals, density| self.without_merging(rivals, density) / self.merging;
        self.weight(odds(rivals, turn.reverse_density), odds(photon, turn.density))
    }
}

#[cfg(test)]
mod tests {
    use rand_pcg::Pcg32;
    use rand_pcg::rand_core::Rng;

    use super::*;

    /// A vertex between the light, at index 0, and the lens. Each pair is towards the light, and towards
    /// the camera.
    #[derive(Clone, Copy)]
    struct Corner {
        density: [f64; 2],
        cos: [f64; 2],
        /// To the vertex on the light's side.
        distance: f64,
        is_specular: bool,
    }

    struct Path {
        corners: Vec<Corner>,
        /// Per area, of the point on the light: for a light path, and from the next vertex.
        origin: [f64; 2],
        is_delta: bool,
        merging: f64,
    }

    impl Path {
        fn random(random: &mut Pcg32, segments: usize, merges: bool) -> Self {
            let mut unit = || 0.02 + f64::from(random.next_u32() % 1000) / 1021.0;
            let corners = (0..=segments).map(|i| Corner {
                density: [5.0 * unit(), 5.0 * unit()],
                cos: [unit(), unit()],
                distance: 3.0 * unit(),
                is_specular: unit() < 0.3 && i > 0 && i < segments,
            });
            let corners = corners.collect();
            Self {
                corners,
                origin: [unit(), unit()],
                is_delta: unit() < 0.3,
                merging: f64::from(merges) * unit(),
            }
        }

        /// Of the vertices below `end` from the light, and of those from `start` on from the camera.
        fn density(&self, end: usize, start: usize) -> f64 {
            let (c, last) = (&self.corners, self.corners.len() - 1);
            let from_light =
                (1..end).map(|i| c[i - 1].density[1] * c[i].cos[0] / (c[i].distance * c[i].distance));
            let from_camera = (start..last)
                .map(|i| c[i + 1].density[0] * c[i].cos[1] / (c[i + 1].distance * c[i + 1].distance));
            from_light.chain(from_camera).product::<f64>() * [1.0, self.origin[1], self.origin[0]][end.min(2)]
        }

        /// The density of each connection, by its number of light vertices, and then of each merge.
        fn densities(&self) -> Vec<f64> {
            let (c, last) = (&self.corners, self.corners.len() - 1);
            let connects =
                |s: usize| if s == 0 { !self.is_delta } else { !c[s - 1].is_specular && !c[s].is_specular };
            let connections = (0..=last).map(|s| f64::from(connects(s)) * self.density(s, s));
            let merges =
                (1..last).map(|i| f64::from(!c[i].is_specular) * self.merging * self.density(i + 1, i));
            connections.chain(merges).collect()
        }

        /// The weights of the same ways, by the recurrence.
        fn weights(&self, heuristic: Heuristic) -> Vec<f64> {
            let (c, last, lanes) = (&self.corners, self.corners.len() - 1, |x: f64| Float::splat(x as f32));
            let (mis, mask) =
                (
                    Mis { heuristic, merging: lanes(self.merging) },
                    |is| if is { Mask::ALL } else { Mask::NONE },
                );
            let squared = |i: usize| c[i].distance * c[i].distance;
            let light = LightDensities {
                illumination: lanes(self.origin[1] * squared(1) / c[0].cos[1]),
                emission: lanes(self.origin[0] * c[0].density[1] / c[0].cos[1]),
                is_delta: mask(self.is_delta),
            };
            let turn = |i: usize, way: usize| Turn {
                density: lanes(c[i].density[way]),
                reverse_density: lanes(c[i].density[1 - way]),
                cos: lanes(c[i].cos[way]),
            };
            let (mut from_light, mut from_camera) =
                (vec![Rivals::default(); last + 1], vec![Rivals::default(); last]);
            from_light[1] = Rivals::from_light(&light, lanes(c[1].cos[0]));
            let mut leaving = Rivals::from_camera(lanes(c[last].density[0]));
            for (i, j) in (1..last).zip((1..last).rev()) {
                from_light[i + 1] = mis
                    .leave(from_light[i], &turn(i, 1), mask(c[i].is_specular))
                    .arrive(lanes(c[i + 1].distance), lanes(c[i + 1].cos[0]));
                from_camera[j] = leaving.arrive(lanes(c[j + 1].distance), lanes(c[j].cos[1]));
                leaving = mis.leave(from_camera[j], &turn(j, 0), mask(c[j].is_specular));
            }
            let connection = |s: usize| match s {
                0 => mis.weight_of_hit(leaving, &light),
                1 if last == 1 => mis.weight_of_light_in_view(lanes(c[1].density[0]), light.illumination),
                1 => mis.weight_of_light_sample(from_camera[1], &turn(1, 0), &light),
                _ if s == last => mis.weight_of_splat(
                    from_light[s - 1],
                    &turn(s - 1, 1),
                    lanes(c[s].density[0] / squared(s)),
                ),
                _ => mis.weight_of_connection(
                    [(from_camera[s], turn(s, 0)), (from_light[s - 1], turn(s - 1, 1))],
                    lanes(squared(s)),
                ),
            };
            let merges = (1..last).map(|i| mis.weight_of_merge(from_camera[i], &turn(i, 0), from_light[i]));
            (0..=last).map(connection).chain(merges).map(|weight| weight[0].into()).collect()
        }
    }

    #[test]
    fn weights_are_those_of_the_whole_paths_densities_and_sum_to_1() {
        let mut random = Pcg32::new(1, 1);
        for case in 0..4000 {
            let path = Path::random(&mut random, 1 + case % 9, case % 2 == 0);
            let densities = path.densities();
            // A point light is never in view, and some paths have no way at all.
            if path.is_delta && path.corners.len() == 2 || densities.iter().all(|&density| density == 0.0) {
                continue;
            }
            for (heuristic, exponent) in [(Heuristic::Balance, 1.0), (Heuristic::Power, 2.0)] {
                let total: f64 = densities.iter().map(|&density| libm::pow(density, exponent)).sum();
                let mut sum = 0.0;
                for (weight, &density) in
                    path.weights(heuristic).into_iter().zip(&densities).filter(|way| *way.1 > 0.0)
                {
                    assert!(
                        (weight * total / libm::pow(density, exponent) - 1.0).abs() < 1e-4,
                        "case {case}"
                    );
                    sum += weight;
                }
                assert!((sum - 1.0).abs() < 1e-5, "case {case}: {sum}");
            }
        }
    }
}
