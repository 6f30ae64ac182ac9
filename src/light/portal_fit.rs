//! Finding where rays converge.
//!
//! Each ray is taken to pass a point of a mixture of Gaussians in space, at a depth that is not known.
//! Expectation and maximisation fit the mixture, which grows by splitting. A window draws a Gaussian
//! flat against itself, and a rectangle is then laid over the rays that the Gaussian explains best.

use glam::{DMat3, DVec2, DVec3};

use super::{Escape, Portal};

/// The fewest distinct rays that a portal is fitted to.
pub const LEAST_LINES: usize = 24;
const MOST_LINES: usize = 1024;

/// The mixture doubles at most so many times.
const SPLITS: usize = 3;
const ITERATIONS: usize = 16;

/// Splitting must raise the mean log-likelihood by this much.
const WORTHWHILE: f64 = 0.15;

/// A portal leaves out this share of its rays on each side, and is then widened.
const OUTLIERS: f64 = 0.01;

/// A ray with a unit direction. The weights of all sum to 1.
#[derive(Clone, Copy)]
pub struct Line {
    pub origin: DVec3,
    pub direction: DVec3,
    pub weight: f64,
}

/// A few of the rays that stand for all, by systematic resampling.
pub fn resample(escapes: &[&Escape]) -> Vec<Line> {
    let total: f64 = escapes.iter().map(|escape| f64::from(escape.weight)).sum();
    let (mut position, step) = (0.5_f64, MOST_LINES as f64 / total);
    let line = |escape: &&Escape| {
        let before = position.floor();
        position += f64::from(escape.weight) * step;
        let weight = (position.floor() - before) / MOST_LINES as f64;
        let (origin, direction) = (escape.origin.as_dvec3(), escape.direction.as_dvec3());
        (weight > 0.0).then_some(Line { origin, direction, weight })
    };
    escapes.iter().filter_map(line).collect()
}

fn outer(v: DVec3) -> DMat3 {
    DMat3::from_cols(v * v.x, v * v.y, v * v.z)
}

fn trace(matrix: DMat3) -> f64 {
    matrix.diagonal().element_sum()
}

/// The unit eigenvector of the greatest eigenvalue, by repeated squaring.
fn major_axis(matrix: DMat3) -> DVec3 {
    let power = (0..12).fold(matrix, |power, _| (power / trace(power)) * (power / trace(power)));
    power.col(power.diagonal().max_position()).normalize_or(DVec3::Z)
}

#[derive(Clone, Copy)]
struct Gaussian {
    share: f64,
    mean: DVec3,
    covariance: DMat3,
    precision: DMat3,
    /// share × √(det precision).
    peak: f64,
}

impl Gaussian {
    fn new(share: f64, mean: DVec3, covariance: DMat3) -> Self {
        let covariance = covariance + DMat3::IDENTITY * (1e-6 * trace(covariance) + 1e-30);
        let precision = covariance.inverse();
        Self { share, mean, covariance, precision, peak: share * precision.determinant().sqrt() }
    }

    /// Around the point nearest to all lines. Along parallel lines, that is level with their origins.
    fn around(lines: &[Line]) -> Self {
        let across = |line: &Line| (DMat3::IDENTITY * 1.001 - outer(line.direction)) * line.weight;
        let mean = lines.iter().map(across).sum::<DMat3>().inverse()
            * lines.iter().map(|line| across(line) * line.origin).sum::<DVec3>();
        let miss = |line: &Line| line.weight * (line.origin - mean).cross(line.direction).length_squared();
        Self::new(1.0, mean, DMat3::IDENTITY * lines.iter().map(miss).sum::<f64>() / 2.0)
    }

    /// Its share × its integral along a line, up to a constant; where on the line it is greatest,
    /// from the mean; and its variance along the line.
    fn meet(&self, line: &Line) -> (f64, DVec3, f64) {
        let (offset, pull) = (line.origin - self.mean, self.precision * line.direction);
        let variance = 1.0 / pull.dot(line.direction);
        let nearest = offset - line.direction * (pull.dot(offset) * variance);
        let exponent = 0.5 * nearest.dot(self.precision * nearest);
        let value = if exponent < 30.0 { self.peak * variance.sqrt() * libm::exp(-exponent) } else { 0.0 };
        (value, nearest, variance)
    }

    fn halves(&self) -> [Self; 2] {
        let axis = major_axis(self.covariance);
        let step = axis * (0.75 * axis.dot(self.covariance * axis)).sqrt();
        [step, -step].map(|step| Self::new(self.share / 2.0, self.mean + step, self.covariance - outer(step)))
    }
}

/// The mixture after some iterations, and its mean log-likelihood.
fn refine(mut mixture: Vec<Gaussian>, lines: &[Line], floor: f64) -> (Vec<Gaussian>, f64) {
    let (mut likelihood, mut meetings) = (0.0, Vec::new());
    for _ in 0..ITERATIONS {
        let mut moments = vec![(0.0, DVec3::ZERO, DMat3::ZERO); mixture.len()];
        likelihood = 0.0;
        for line in lines {
            meetings.clear();
            meetings.extend(mixture.iter().map(|gaussian| gaussian.meet(line)));
            let total = meetings.iter().map(|meeting| meeting.0).sum::<f64>() + floor;
            likelihood += line.weight * libm::log(total);
            for (sums, &(value, nearest, variance)) in
                moments.iter_mut().zip(&meetings).filter(|pair| pair.1.0 > 0.0)
            {
                let weight = line.weight * value / total;
                let second = outer(nearest) + outer(line.direction) * variance;
                *sums = (sums.0 + weight, sums.1 + nearest * weight, sums.2 + second * weight);
            }
        }
        let updated = |(old, &(share, first, second)): (&Gaussian, &(f64, DVec3, DMat3))| {
            (share * lines.len() as f64 >= LEAST_LINES as f64 / 2.0).then(|| {
                Gaussian::new(share, old.mean + first / share, second / share - outer(first / share))
            })
        };
        mixture = mixture.iter().zip(&moments).filter_map(updated).collect();
    }
    (mixture, likelihood)
}

/// The least interval that holds most of the weight, widened for what few samples may have missed.
fn span(mut values: Vec<(f64, f64)>) -> [f64; 2] {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let spare = OUTLIERS * values.iter().map(|value| value.1).sum::<f64>();
    let beyond_spare = || {
        let mut passed = 0.0;
        move |&(value, weight): &(f64, f64)| {
            passed += weight;
            (passed > spare).then_some(value)
        }
    };
    let ends = values.iter().find_map(beyond_spare()).zip(values.iter().rev().find_map(beyond_spare()));
    let (low, high) = ends.unwrap_or_default();
    let margin = (high - low) * (0.05 + 3.0 / values.len() as f64);
    [low - margin, high + margin]
}

/// The least rectangle of a plane over some lines, and their mean log-likelihood under it.
fn cover(lines: &[Line], centre: DVec3, outwards: DVec3) -> Option<(f64, Portal)> {
    const TURNS: usize = 12;
    let (u, v) = (-outwards).any_orthonormal_pair();
    let leaving = || lines.iter().filter(|line| line.direction.dot(outwards) > 0.02);
    let crossing = |line: &Line| {
        let offset = line.origin - centre;
        let offset = offset - line.direction * (offset.dot(outwards) / line.direction.dot(outwards));
        (DVec2::new(offset.dot(u), offset.dot(v)), line.weight)
    };
    let points: Vec<_> = leaving().map(crossing).collect();
    let rectangle = |turn: usize| {
        let (sin, cos) = libm::sincos(std::f64::consts::FRAC_PI_2 * turn as f64 / TURNS as f64);
        let [(along, first), (across, second)] = [DVec2::new(cos, sin), DVec2::new(-sin, cos)].map(|axis| {
            let [low, high] = span(points.iter().map(|(point, weight)| (point.dot(axis), *weight)).collect());
            [high - low, high + low].map(|length| (u * axis.x + v * axis.y) * (length / 2.0)).into()
        });
        Portal::new(centre + first + second, [along, across])
    };
    let portal = (0..TURNS).map(rectangle).min_by(|a, b| a.area.total_cmp(&b.area))?;
    let [all, covered] =
        [lines.iter().map(|line| line.weight).sum::<f64>(), points.iter().map(|point| point.1).sum()];
    let slant: f64 = leaving().map(|line| line.weight * libm::log(line.direction.dot(outwards))).sum();
    // A line that is left out counts as some fifty times less likely.
    let likelihood = -libm::log(portal.area.into()) - (slant + 4.0 * (all - covered)) / all;
    (portal.area.is_normal() && points.len() >= LEAST_LINES / 2).then_some((likelihood, portal))
}

/// Portals that most of the lines leave through.
pub fn fit(lines: &[Line]) -> Vec<Portal> {
    let whole = Gaussian::around(lines);
    // Strays belong to a faint and even background, and so pull on nothing.
    let floor = 1e-3 / trace(whole.covariance);
    let (mut mixture, mut likelihood) = refine(vec![whole], lines, floor);
    let mut latest = mixture.clone();
    for _ in 0..SPLITS.min((lines.len() / LEAST_LINES).ilog2() as usize) {
        let gained;
        (latest, gained) = refine(latest.iter().flat_map(Gaussian::halves).collect(), lines, floor);
        if gained > likelihood + WORTHWHILE {
            (mixture, likelihood) = (latest.clone(), gained);
        }
    }
    let mut shares = vec![Vec::new(); mixture.len()];
    for line in lines {
        let values = mixture.iter().map(|gaussian| gaussian.meet(line).0).zip(&mut shares);
        values.max_by(|a, b| a.0.total_cmp(&b.0)).into_iter().for_each(|(_, share)| share.push(*line));
    }
    let portal = |(gaussian, lines): (&Gaussian, &Vec<Line>)| {
        let heading = lines.iter().map(|line| line.direction * line.weight).sum::<DVec3>().try_normalize()?;
        let thinnest = major_axis(gaussian.precision);
        let planes = [thinnest * thinnest.dot(heading).signum(), heading];
        let covers = planes.into_iter().filter_map(|outwards| cover(lines, gaussian.mean, outwards));
        covers.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, portal)| portal)
    };
    mixture.iter().zip(&shares).filter_map(portal).collect()
}

#[cfg(test)]
mod tests {
    use rand_pcg::Pcg32;
    use rand_pcg::rand_core::Rng;

    use super::*;
    use crate::math::Vector;

    #[test]
    fn two_windows_are_found_and_closely_covered() {
        let windows = [
            (DVec3::new(-5.0, 1.0, 2.0), [DVec3::new(0.0, 0.3, 0.3), DVec3::new(0.0, -0.2, 0.2)]),
            (DVec3::new(1.0, 5.0, 0.0), [DVec3::new(1.5, 0.0, 0.0), DVec3::new(0.0, 0.0, 0.1)]),
        ];
        let mut random = Pcg32::new(1, 1);
        let mut signed = || f64::from(random.next_u32()) / f64::from(1_u32 << 31) - 1.0;
        let mut line = |index: usize| {
            let (origin, (centre, [u, v])) =
                (DVec3::new(signed(), signed(), signed()) * 4.0, windows[index % 2]);
            let direction = (centre + u * signed() + v * signed() - origin).normalize();
            Line { origin, direction, weight: 1e-3 }
        };
        let portals = fit(&(0..1000).map(&mut line).collect::<Vec<_>>());
        let is_covered = |line: &Line| {
            let [origin, direction] = [line.origin, line.direction].map(|v| Vector::splat(v.as_vec3()));
            portals
                .iter()
                .any(|portal| (portal.entry(direction).1 & portal.crossing(origin, direction).1).all())
        };
        let (covered, area) =
            ((0..1000).map(line).filter(is_covered).count(), portals.iter().map(|p| p.area).sum::<f32>());
        assert!(covered >= 980 && area < 2.0 * (0.48 + 0.6), "{covered} rays through {area} m²");
    }
}
