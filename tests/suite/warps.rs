use std::f32::consts::PI;

use abbe::math::{Distribution, warp};
use abbe::simd::{Float, Mask, Uint};
use abbe::testing::{SIGNIFICANCE, over_sphere, over_square};

use crate::support::assert_fits;

#[test]
fn warps_match_their_densities() {
    let disk = over_square(
        |[u, v, ..]| (warp::disk([u, v]).map(|x| x.mul_add(0.5, 0.5)), Mask::ALL),
        |[x, y]| ((x - 0.5).squared() + (y - 0.5).squared()).lt(0.25).keep((4.0 / PI).into()),
    );
    assert_fits(disk, "disk");
    assert_fits(
        over_square(
            |[u, v, ..]| (warp::triangle([u, v]), Mask::ALL),
            |[b, c]| (b + c).lt(1.0).keep(2.0.into()),
        ),
        "triangle",
    );
    assert_fits(
        over_sphere(|[u, v, ..]| (warp::sphere([u, v]), Mask::ALL), |_| warp::SPHERE_DENSITY.into()),
        "sphere",
    );
    assert_fits(
        over_sphere(|[u, v, ..]| (warp::cosine_hemisphere([u, v]), Mask::ALL), |w| warp::cosine_density(w.z)),
        "cosine",
    );
    for depth in [0.1, 1.0, 1.7].map(Float::splat) {
        let density = |w: abbe::math::Vector| w.z.gt(1.0 - depth).keep(warp::cone_density(depth));
        assert_fits(over_sphere(|[u, v, ..]| (warp::cone([u, v], depth), Mask::ALL), density), "cone");
    }
}

#[test]
fn the_test_rejects_a_density_that_is_3_percent_off() {
    let sample = |[u, v, ..]: [Float; 4]| (warp::cosine_hemisphere([u, v]), Mask::ALL);
    assert!(over_sphere(sample, |w| warp::cosine_density(w.z) * 1.03) < SIGNIFICANCE);
    assert!(over_sphere(sample, |w| warp::cosine_density(w.z) * w.x.mul_add(0.06, 1.0)) < SIGNIFICANCE);
}

#[test]
fn discrete_distributions_match_their_weights() {
    for weights in [
        &[1.0, 0.0, 5.0][..],
        &[0.0, 3.0, 1.0, 4.0, 1.0, 5.0, 9.0, 2.0, 6.0, 5.0, 3.0, 5.0, 8.0, 9.0, 7.0, 9.0, 3.0, 0.0],
    ] {
        let (distribution, len, total) =
            (Distribution::new(weights, weights.len()), weights.len() as f32, weights.iter().sum::<f64>());
        let sample = |[u, v, ..]: [Float; 4]| {
            let drawn = distribution.sample(Uint::ZERO, u);
            assert_eq!(drawn.probability.lanes(), distribution.probability(Uint::ZERO, drawn.index).lanes());
            ([(drawn.index.to_float() + drawn.remainder) / len, v], Mask::ALL)
        };
        let weight = |x: f32| weights[((x * len) as usize).min(weights.len() - 1)] / total;
        assert_fits(
            over_square(sample, |[x, _]| Float::from_fn(|lane| weight(x[lane]) as f32 * len)),
            "distribution",
        );
    }
    let lopsided = Distribution::new(&[1e-30, 1.0], 2);
    assert_eq!(lopsided.sample(Uint::ZERO, Float::ZERO).index[0], 0, "every positive weight can be drawn");
}
