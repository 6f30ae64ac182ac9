use abbe::sampler::{Group, Independent, SampleId, SamplePlan, Sampler, Sobol, SobolMatrices, Stratified};
use abbe::simd::{Float, LANES, Mask, Uint};
use abbe::testing::over_square;

use crate::support::{assert_fits, assert_near, oracle};

fn samplers(seed: u64, round: u32) -> [(&'static str, Box<dyn Sampler>); 4] {
    let plan = SamplePlan { seed, round, resolution: [64, 64] };
    [
        ("independent", Box::new(Independent::new(&plan))),
        ("stratified", Box::new(Stratified::new(&plan))),
        ("sobol", Box::new(Sobol::new(&plan, 4))),
        ("sobol in 64 dimensions", Box::new(Sobol::new(&plan, 64))),
    ]
}

/// One dimension of a pixel's first samples.
fn dimension(sampler: &dyn Sampler, pixel: u32, dimension: u32, count: u32) -> Vec<f64> {
    let vector = |first| {
        sampler
            .draw(SampleId { pixel: pixel.into(), sample: Uint::lane_index() + first }, Group(dimension / 4))
    };
    (0..count)
        .step_by(LANES)
        .flat_map(|first| *vector(first)[dimension as usize % 4].lanes())
        .take(count as usize)
        .map(f64::from)
        .collect()
}

#[test]
fn sobol_points_match_scipy() {
    let (rows, matrices) = (oracle("sobol.csv"), SobolMatrices::new(1024));
    assert!(rows.len() > 50);
    for row in &rows[1..] {
        for (heading, expected) in rows[0].iter().zip(row).skip(2) {
            let dimension = heading[1..].parse::<usize>().unwrap() - 1;
            let points = matrices.points(dimension / 4, Uint::splat(row[1].parse().unwrap()));
            assert_eq!(points[dimension % 4][0].to_string(), *expected, "{heading} of point {}", row[1]);
        }
    }
}

/// Whether each cell of a grid holds one point.
fn fills_grid(x: &[f64], y: &[f64], columns: usize) -> bool {
    let rows = x.len() / columns;
    let mut cells: Vec<usize> = x
        .iter()
        .zip(y)
        .map(|(x, y)| (y * rows as f64) as usize * columns + (x * columns as f64) as usize)
        .collect();
    cells.sort_unstable();
    cells.into_iter().eq(0..x.len())
}

#[test]
fn sobol_pairs_are_nets_in_every_aligned_block() {
    let [_, _, (_, sobol), _] = samplers(1, 1);
    for (pixel, group) in [(0, 0), (77, 1), (5 << 16, 2000)] {
        let [x, y] = [0, 1].map(|i| dimension(&*sobol, pixel, 4 * group + i, 1024));
        for bits in 0..=10 {
            let mut blocks = x.chunks(1 << bits).zip(y.chunks(1 << bits));
            assert!(
                blocks.all(|(x, y)| (0..=bits).all(|split| fills_grid(x, y, 1 << split))),
                "blocks of 2^{bits}"
            );
        }
    }
}

#[test]
fn every_round_of_the_stratified_sampler_fills_its_strata() {
    for (round, columns) in [(1, 1), (2, 2), (7, 7), (12, 4), (64, 8), (100, 10)] {
        let [_, (_, stratified), ..] = samplers(1, round);
        let [x, y, z, w] = [8, 9, 10, 11].map(|i| dimension(&*stratified, 9, i, 3 * round));
        for first in (0..x.len()).step_by(round as usize) {
            let [x, y, z, w] = [&x, &y, &z, &w].map(|all| &all[first..][..round as usize]);
            assert!(
                fills_grid(x, y, columns) && fills_grid(z, z, 1) && fills_grid(w, w, 1),
                "a round of {round}"
            );
        }
    }
}

#[test]
fn each_sample_is_uniform_over_pixels() {
    for (name, sampler) in samplers(2, 12) {
        for (sample, [a, b]) in [(0, [0, 1]), (5, [2, 3]), (11, [1, 9]), (30, [6, 4002])] {
            let mut pixel = Uint::lane_index();
            let pair = |_| {
                pixel += LANES as u32;
                (
                    [a, b].map(|i: u32| {
                        sampler.draw(SampleId { pixel, sample: sample.into() }, Group(i / 4))[i as usize % 4]
                    }),
                    Mask::ALL,
                )
            };
            assert_fits(over_square(pair, |_| Float::ONE), &format!("{name}, dimensions {a} and {b}"));
        }
    }
}

#[test]
fn any_two_dimensions_of_one_pixel_are_uncorrelated() {
    // The last are those of a path's thousandth vertex.
    let dimensions: Vec<u32> = (0..16).chain([64, 65, 128, 256, 1024, 8000, 8001, 8004, 8007]).collect();
    for count in (4..=14).map(|bits| 1 << bits) {
        for (name, sampler) in samplers(3, count) {
            let values: Vec<_> = dimensions.iter().map(|&i| dimension(&*sampler, 1234, i, count)).collect();
            for (a, b) in (0..values.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let mean =
                    values[a].iter().zip(&values[b]).map(|(x, y)| x * y).sum::<f64>() / f64::from(count);
                // Five standard errors of independent samples, whose product has variance 7/144.
                let tolerance = 5.0 * (7.0 / 144.0 / f64::from(count)).sqrt();
                assert_near(
                    mean,
                    0.25,
                    tolerance,
                    &format!("{name}, {count} samples, dimensions {} and {}", dimensions[a], dimensions[b]),
                );
            }
        }
    }
}

#[test]
fn variance_falls_as_theory_says() {
    // For a smooth integrand in two dimensions: N⁻¹, N⁻², and N⁻³ log N, which from 64 to 4096 is −2.83.
    for (index, expected) in [(0, -1.0), (1, -2.0), (2, -2.83)] {
        let variance = |count: u32| {
            let sampler = &samplers(4, count)[index].1;
            let error = |pixel| {
                let [x, y] = [8, 9].map(|i| dimension(&**sampler, pixel, i, count));
                x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>() / f64::from(count) - 0.25
            };
            (0..400).map(error).map(|error| error * error).sum::<f64>()
        };
        assert_near(
            libm::log(variance(4096) / variance(64)) / libm::log(64.0),
            expected,
            0.15,
            samplers(0, 1)[index].0,
        );
    }
}
