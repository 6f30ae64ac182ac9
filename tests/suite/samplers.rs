use std::f64::consts::{PI, TAU};

use abbe::build::Setup;
use abbe::inspect::pattern::{Pattern, PowerSpectrum};
use abbe::integrator::Function;
use abbe::render::{Budget, Render};
use abbe::sampler::{Group, Independent, SampleId, SamplePlan, Sampler, Sobol};
use abbe::simd::{Float, LANES, Mask, Uint};
use abbe::testing::{Random, over_square};

use crate::command::abbe;
use crate::support::{
    BIDIRECTIONAL, METROPOLIS, assert_fits, assert_flat, assert_near, folder, mean_xyz, oracle, render, setup,
};

/// What a factor of log N adds to a slope from 256 to 4096 samples.
const LOG: f64 = 0.146;

/// Each sampler's type and settings, and the slopes of its variance on an edge, if theory has one, and on a
/// smooth function. `docs/samplers.md` gives the reasons.
const SAMPLERS: [(&str, Option<f64>, f64); 17] = [
    ("'independent'", Some(-1.0), -1.0),
    ("'grid'", Some(-1.0), -1.0),
    ("'stratified'", Some(-1.5), -2.0),
    ("'multijitter'", Some(-1.5), -2.0),
    ("'multijitter', correlated = true", Some(-1.5), -1.5),
    ("'halton'", Some(-1.5), -2.0),
    ("'halton', scramble = 'digit'", None, -2.0),
    ("'halton', scramble = 'shift'", None, -2.0 + 2.0 * LOG),
    ("'halton', dimensions = 64", Some(-1.5), -2.0),
    ("'sobol'", Some(-1.5), -3.0 + LOG),
    ("'sobol', scramble = 'xor'", None, -2.0),
    ("'sobol', scramble = 'shift'", None, -2.0 + LOG),
    ("'sobol', dimensions = 64", Some(-1.5), -3.0 + LOG),
    ("'zsobol'", Some(-1.5), -3.0 + LOG),
    ("'zsobol', scramble = 'digit'", None, -2.0),
    ("'zsobol', scramble = 'shift'", None, -2.0 + LOG),
    ("'pmj02'", Some(-1.5), -3.0 + LOG),
];

/// An empty scene with a sampler, named as in [`SAMPLERS`].
fn with_sampler(name: &str, overrides: &[&str]) -> Setup {
    setup(&format!("sampler = {{ type = {name} }}"), overrides)
}

fn plan(seed: u64, round: u32) -> SamplePlan {
    SamplePlan { seed, round, resolution: [64, 48] }
}

fn sampler(name: &str, seed: u64, round: u32) -> Box<dyn Sampler> {
    with_sampler(name, &[]).sampler(&plan(seed, round))
}

/// One dimension of a pixel's first samples.
fn dimension(sampler: &dyn Sampler, pixel: u32, dimension: u32, count: u32) -> Vec<f64> {
    Pattern::of(sampler, pixel, [dimension; 2], count).points.iter().map(|point| point[0]).collect()
}

/// The four dimensions of a group in each of a pixel's first three rounds.
fn rounds(name: &str, group: u32, length: u32) -> [[Vec<f64>; 4]; 3] {
    let sampler = sampler(name, 1, length);
    let all = [0, 1, 2, 3].map(|i| dimension(&*sampler, 9, 4 * group + i, 3 * length));
    let length = length as usize;
    [0, 1, 2].map(|round| all.each_ref().map(|all| all[round * length..][..length].to_vec()))
}

fn radical_inverse(base: u32, index: u32) -> f64 {
    if index == 0 {
        0.0
    } else {
        (f64::from(index % base) + radical_inverse(base, index / base)) / f64::from(base)
    }
}

#[test]
fn sobol_points_match_scipy() {
    let rows = oracle("sobol.csv");
    assert!(rows.len() > 50);
    for row in &rows[1..] {
        for (heading, expected) in rows[0].iter().zip(row).skip(2) {
            let dimension = heading[1..].parse::<usize>().unwrap() - 1;
            let points = Sobol::points(dimension / 4, Uint::splat(row[1].parse().unwrap()));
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

fn is_latin(x: &[f64]) -> bool {
    fills_grid(x, x, 1)
}

/// Whether a power of two of points fills every grid of as many cells.
fn is_net(x: &[f64], y: &[f64]) -> bool {
    (0..=x.len().ilog2()).all(|split| fills_grid(x, y, 1 << split))
}

#[test]
fn pairs_in_base_two_are_nets_in_every_aligned_block() {
    let cases = [
        ("'sobol'", 0),
        ("'sobol', scramble = 'digit'", 0),
        ("'zsobol'", 0),
        ("'zsobol', scramble = 'digit'", 0),
        ("'pmj02'", 0),
        ("'pmj02'", 2),
    ];
    for (name, first) in cases {
        let sampler = sampler(name, 1, 1024);
        for (pixel, group) in [(0, 0), (77, 1), (5 << 16, 2000)] {
            let [x, y] = [0, 1].map(|i| dimension(&*sampler, pixel, 4 * group + first + i, 2048));
            for size in (0..=10).map(|bits| 1 << bits) {
                assert!(
                    x.chunks(size).zip(y.chunks(size)).all(|(x, y)| is_net(x, y)),
                    "{name}, blocks of {size}"
                );
            }
        }
    }
}

#[test]
fn every_round_of_the_stratified_sampler_fills_its_strata() {
    for (round, columns) in [(1, 1), (2, 2), (7, 7), (12, 4), (64, 8), (100, 10)] {
        for [x, y, z, w] in rounds("'stratified'", 2, round) {
            assert!(fills_grid(&x, &y, columns) && is_latin(&z) && is_latin(&w), "a round of {round}");
        }
    }
}

#[test]
fn multi_jittered_rounds_fill_a_grid_and_are_latin() {
    for name in ["'multijitter'", "'multijitter', correlated = true"] {
        for (round, columns) in [(1, 1), (2, 2), (12, 4), (32, 8), (100, 10)] {
            for numbers in rounds(name, 2, round) {
                assert!(fills_grid(&numbers[0], &numbers[1], columns), "{name}, a round of {round}");
                assert!(numbers.iter().all(|x| is_latin(x)), "{name}, a round of {round}");
            }
        }
        // A prime number of points takes 113 of the 121 strips of x of an 11 by 11 grid.
        for [x, y, ..] in rounds(name, 2, 113) {
            let mut strips: Vec<_> = x.iter().map(|x| (x * 121.0) as u32).collect();
            strips.sort_unstable();
            assert!(is_latin(&y) && strips.windows(2).all(|pair| pair[0] < pair[1]), "{name}");
        }
    }
}

#[test]
fn correlated_rows_share_their_place_in_the_columns() {
    let places = |name| {
        let [[x, y, ..], ..] = rounds(name, 0, 64);
        let mut places: Vec<_> =
            x.iter().zip(y).map(|(x, y)| ((y * 8.0) as u32, (x * 64.0) as u32 % 8)).collect();
        places.sort_unstable();
        places.dedup();
        places.len()
    };
    assert_eq!(places("'multijitter', correlated = true"), 8);
    assert!(places("'multijitter'") > 32);
}

#[test]
fn multi_jittered_points_have_the_spectrum_of_perfect_shuffles() {
    const SIDE: f64 = 16.0;
    // The power sums over pairs of points, which are independent but for this: two in one column or row
    // never share a strip. `whole` is the sum of the phases of the other 15 columns or rows.
    let sinc_squared = |x: f64| if x == 0.0 { 1.0 } else { libm::pow(libm::sin(PI * x) / (PI * x), 2.0) };
    let in_cell = |f: i32| sinc_squared(f64::from(f) / SIDE);
    let in_line = |f: i32| (SIDE * in_cell(f) - sinc_squared(f64::from(f) / (SIDE * SIDE))) / (SIDE - 1.0);
    let sampler = sampler("'multijitter'", 1, 256);
    let spectrum = PowerSpectrum::estimate(256, |pixel| Pattern::of(&*sampler, pixel, [0, 1], 256));
    let whole = |f: i32| if f % 16 == 0 { SIDE - 1.0 } else { -1.0 };
    let expected = |x, y| {
        let [columns, rows] = [whole(y) * in_line(x) * in_cell(y), whole(x) * in_cell(x) * in_line(y)];
        1.0 + columns + rows + whole(x) * whole(y) * in_cell(x) * in_cell(y)
    };
    // A poor permutation draws stripes beside the axes. The noise of a mean of 512 powers is 1/√512.
    for x in 1..16 {
        let ratios = (16..64).map(|y| (spectrum.at([x, y]) + spectrum.at([y, x])) / (2.0 * expected(x, y)));
        let squares = ratios.map(|ratio| (ratio - 1.0) * (ratio - 1.0));
        assert_near(
            (squares.sum::<f64>() / 48.0).sqrt(),
            0.0,
            1.5 / 512.0_f64.sqrt(),
            &format!("column {x}"),
        );
    }
}

#[test]
fn the_grid_is_regular_in_the_pixel_and_independent_elsewhere() {
    for (round, size) in [(1, [1, 1]), (8, [4, 2]), (13, [4, 4]), (100, [10, 10])] {
        let mut shifts = Vec::new();
        for [x, y, ..] in rounds("'grid'", 0, round) {
            let steps = |x: &[f64], cells: i32| {
                let steps = x.iter().map(|other| (other - x[0]) * f64::from(cells));
                assert!(steps.clone().all(|step| (step - step.round()).abs() < 1e-5), "a round of {round}");
                steps.map(|step| step.round() as i32).collect::<Vec<_>>()
            };
            let mut cells: Vec<_> = steps(&x, size[0]).into_iter().zip(steps(&y, size[1])).collect();
            cells.sort_unstable();
            assert!(cells.windows(2).all(|pair| pair[0] < pair[1]), "a round of {round}");
            shifts.push((x[0] * f64::from(size[0])).fract());
        }
        assert!(shifts.windows(2).all(|pair| (pair[0] - pair[1]).abs() > 1e-4));
    }
    let (grid, independent) = (sampler("'grid'", 1, 16), Independent::new(&plan(1, 16)));
    for (pixel, i) in [(9, 2), (9, 3), (9, 4), (9, 13), (9 | 1 << 31, 0), (9 | 1 << 15, 1)] {
        assert_eq!(dimension(&*grid, pixel, i, 16), dimension(&independent, pixel, i, 16));
    }
}

#[test]
fn shifted_halton_points_are_radical_inverses() {
    for count in [1, 64, 100, 2003] {
        let halton = sampler("'halton', scramble = 'shift', dimensions = 1024", 1, count);
        // Base 2 tells each sample's index, and sample 0 has the shift.
        let unshifted = |i| {
            let x = dimension(&*halton, 7, i, count);
            x.iter().map(|other| (other - x[0]).rem_euclid(1.0)).collect::<Vec<_>>()
        };
        let index = |x: &f64| ((x * 4_294_967_296.0) as u32).reverse_bits();
        let mut indices: Vec<_> = unshifted(0).iter().map(index).collect();
        for (i, base) in [(1, 3), (2, 5), (3, 7), (4, 11), (25, 101), (1023, 8161)] {
            for (&x, &index) in unshifted(i).iter().zip(&indices) {
                assert_near(x, radical_inverse(base, index), 2e-7, &format!("index {index} in base {base}"));
            }
        }
        indices.sort_unstable();
        assert!(indices.into_iter().eq(0..count), "the first {count} points");
    }
}

#[test]
fn scrambled_halton_points_fill_grids_of_powers_of_their_bases() {
    for name in ["'halton', dimensions = 8", "'halton', dimensions = 8, scramble = 'digit'"] {
        for ([a, b], [columns, rows]) in
            [([0, 1], [8, 27]), ([2, 3], [25, 49]), ([4, 7], [121, 19]), ([9, 12], [9, 11])]
        {
            let halton = sampler(name, 1, columns * rows);
            let [x, y] = [a, b].map(|i| dimension(&*halton, 3, i, columns * rows));
            assert!(fills_grid(&x, &y, columns as usize), "{name}, dimensions {a} and {b}");
        }
    }
}

#[test]
fn the_samples_of_a_square_of_zsobol_pixels_are_one_net() {
    for (round, side, corner) in [(1, 64, 0), (2, 8, 16 << 16 | 40), (16, 4, 4), (8, 2, 1 << 31 | 1000)] {
        let zsobol = sampler("'zsobol'", 1, round);
        let pixels = (0..side * side).map(|i| corner + ((i / side) << 16) + i % side);
        let [x, y] = [12, 13].map(|i| {
            pixels.clone().flat_map(|pixel| dimension(&*zsobol, pixel, i, round)).collect::<Vec<_>>()
        });
        assert!(is_net(&x, &y), "{side} by {side} pixels of {round} samples");
    }
}

/// Each pixel's error in an integral of two dimensions.
fn errors(setup: &Setup, function: Function, seed: u64, spp: u32) -> Vec<f64> {
    let picture = Render { seed, budget: Budget::Samples(spp), ..Render::new(setup) }.run().unwrap().picture;
    picture.pixels.iter().map(|pixel| f64::from(pixel[1]) - function.integral()).collect()
}

/// |Σ w exp(−2πi f·x)|², for points x with weights w.
fn power(terms: impl Iterator<Item = ([f64; 2], f64)>, frequency: [i32; 2]) -> f64 {
    let add = |[real, imaginary]: [f64; 2], ([x, y], weight): ([f64; 2], f64)| {
        let (sin, cos) = libm::sincos(TAU * (x * f64::from(frequency[0]) + y * f64::from(frequency[1])));
        [real + weight * cos, imaginary - weight * sin]
    };
    terms.fold([0.0; 2], add).iter().map(|part| part * part).sum()
}

#[test]
fn the_error_of_zsobol_has_little_power_at_low_frequencies() {
    const SIDE: usize = 32;
    // The mean power at up to two cycles across the image, over that at all frequencies.
    let low_power = |name, spp| {
        let integrand = "integrator={ type = 'integrand', function = 'disc', dimensions = [8, 9] }";
        let setup = with_sampler(name, &[integrand, "film.resolution=[32, 32]"]);
        let (frequencies, mut low, mut all) = ([[1, 0], [0, 1], [1, 1], [1, -1], [2, 0], [0, 2]], 0.0, 0.0);
        for errors in (0..16).map(|seed| errors(&setup, Function::Disc, seed, spp)) {
            let place = |i: usize| [i % SIDE, i / SIDE].map(|x| x as f64 / SIDE as f64);
            let terms = || errors.iter().enumerate().map(|(i, &error)| (place(i), error));
            low += frequencies.map(|frequency| power(terms(), frequency)).iter().sum::<f64>();
            all += errors.iter().map(|error| error * error).sum::<f64>();
        }
        low / frequencies.len() as f64 / all
    };
    for spp in [1, 4, 32] {
        // White noise has 1, with a standard error of 0.1 here.
        assert_near(low_power("'sobol'", spp), 1.0, 0.5, "sobol");
        assert_near(low_power("'zsobol'", spp), 0.0, 0.25, &format!("zsobol with {spp} samples"));
    }
}

#[test]
fn each_sample_is_uniform_over_pixels() {
    for (name, ..) in SAMPLERS {
        let setup = with_sampler(name, &[]);
        for (round, sample, [a, b]) in
            [(12, 0, [0, 1]), (12, 5, [2, 3]), (13, 11, [1, 9]), (13, 12, [0, 1]), (12, 30, [6, 4002])]
        {
            let (sampler, mut pixel) = (setup.sampler(&plan(2, round)), Uint::lane_index());
            let pair = |_| {
                pixel += LANES as u32;
                let id = SampleId { pixel, sample: sample.into() };
                ([a, b].map(|i: u32| sampler.draw(id, Group(i / 4))[i as usize % 4]), Mask::ALL)
            };
            assert_fits(over_square(pair, |_| Float::ONE), &format!("{name}, dimensions {a} and {b}"));
        }
    }
}

#[test]
fn any_two_dimensions_of_one_pixel_are_uncorrelated() {
    const PIXEL: u32 = 1234;
    // The last are those of a path's thousandth vertex.
    let of_camera = (0..16).chain([64, 65, 128, 256, 1024, 8000, 8001, 8004, 8007]).map(|i| (PIXEL, i));
    // The pixel's light path and its third sample meet the camera path in one estimate.
    let of_others = [1 << 31, 1 << 15].into_iter().flat_map(|bit| (0..3).map(move |i| (PIXEL | bit, i)));
    let dimensions: Vec<_> = of_camera.chain(of_others).collect();
    for (name, ..) in SAMPLERS {
        let setup = with_sampler(name, &[]);
        for count in (4..=14).map(|bits| 1 << bits) {
            let sampler = setup.sampler(&plan(3, count));
            let mut values: Vec<_> =
                dimensions.iter().map(|&(pixel, i)| dimension(&*sampler, pixel, i, count)).collect();
            // Paths that share wavelengths take them from this.
            values.push((0..count).map(|sample| radical_inverse(2, sample)).collect());
            for (a, b) in (0..values.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let mean =
                    values[a].iter().zip(&values[b]).map(|(x, y)| x * y).sum::<f64>() / f64::from(count);
                // Five standard errors of independent samples, whose product has variance 7/144.
                let tolerance = 5.0 * (7.0 / 144.0 / f64::from(count)).sqrt();
                let what =
                    format!("{name}, {count} samples, {:?} and {:?}", dimensions.get(a), dimensions[b]);
                assert_near(mean, 0.25, tolerance, &what);
            }
        }
    }
}

#[test]
fn a_lane_is_in_range_and_does_not_depend_on_the_others() {
    let mut random = Random::new(1);
    // Numbers of any length, up to 32 bits.
    let mut any = || {
        let [high, low, length] = random.draw().map(|u| (u * 65_536.0).to_uint());
        (high << 16 | low).shift_right_by(length & 31)
    };
    let plans = [
        (1, [1, 1]),
        (13, [1920, 1080]),
        (4096, [32_768, 3]),
        ((1 << 30) - 35, [5, 7]),
        (1 << 30, [32_768; 2]),
    ];
    for (name, ..) in SAMPLERS {
        let setup = with_sampler(name, &[]);
        for (round, resolution) in plans {
            let sampler = setup.sampler(&SamplePlan { seed: 5, round, resolution });
            for group in [0, 1, 15, 2001].repeat(8).into_iter().map(Group) {
                let id = SampleId { pixel: any(), sample: any() };
                let together = sampler.draw(id, group);
                for lane in 0..LANES {
                    let alone = SampleId { pixel: id.pixel[lane].into(), sample: id.sample[lane].into() };
                    let numbers = sampler.draw(alone, group).map(|numbers| numbers[0]);
                    assert_eq!(numbers, together.map(|numbers| numbers[lane]), "{name}");
                    assert!(
                        numbers.iter().all(|x| (0.0..1.0).contains(x) && (x * 16_777_216.0).fract() == 0.0),
                        "{name}"
                    );
                }
            }
        }
    }
}

#[test]
fn variance_falls_as_theory_says() {
    for (name, edge, smooth) in SAMPLERS.into_iter().filter(|(name, ..)| !name.contains("dimensions")) {
        for (function_name, function, expected) in [
            ("disc", Function::Disc, edge),
            ("step", Function::Step, edge),
            ("gaussian", Function::Gaussian, Some(smooth)),
            ("bilinear", Function::Bilinear, Some(smooth)),
        ] {
            let integrand = format!("integrator={{ type = 'integrand', function = '{function_name}' }}");
            let setup = with_sampler(name, &[&integrand, "film.resolution=[2, 2]"]);
            // Many seeds of few pixels, because those of `zsobol` are not independent.
            let squared_error = |spp| {
                (0..64)
                    .flat_map(|seed| errors(&setup, function, seed, spp))
                    .map(|error| error * error)
                    .sum::<f64>()
            };
            let slope = libm::log(squared_error(4096) / squared_error(256)) / libm::log(16.0);
            let what = format!("{name} on the {function_name}");
            match expected {
                Some(expected) => assert_near(slope, expected, 0.25, &what),
                // It should do no worse than jittering.
                None => assert!(slope < -1.5 + 0.25, "{what}: {slope}"),
            }
        }
    }
}

#[test]
fn integrators_are_unbiased_with_a_prime_number_of_samples() {
    // Inside a sphere that emits 0.5 with albedo 0.5, paths of up to three segments bring 1 − 0.5³.
    let text = "film = { resolution = [11, 7], filter = 'box' }\nsampler.spp = 509\nintegrator.max_depth = 3
        camera = { position = [0, 0, 0.5], look_at = [0, 0, 0], fov = 90 }
        shapes = [{ type = 'sphere', flip = true, emission = 0.5, material = { type = 'diffuse' } }]";
    let [_, bdpt, vpl, .., suffix] = BIDIRECTIONAL;
    for name in ["grid", "multijitter", "halton", "zsobol", "pmj02"] {
        for integrator in [&["integrator.type=naive"], bdpt, vpl, suffix, &METROPOLIS[2..]] {
            let picture = render(&setup(text, &[integrator, &[&format!("sampler.type={name}")]].concat()));
            assert_flat(mean_xyz(&picture), 0.875, 0.015, &format!("{name} with {}", integrator[0]));
        }
    }
}

#[test]
fn discrepancies_match_a_search_of_the_boxes() {
    const STEPS: u32 = 400;
    // Points on a coarse lattice share coordinates, and lie on the edges of the boxes that are searched.
    let mut pattern = Pattern::of(&Independent::new(&plan(6, 1)), 0, [0, 1], 30);
    pattern.points.as_flattened_mut().iter_mut().for_each(|x| *x = (*x * 20.0).floor() / 20.0);
    for count in [1, 2, 7, 30] {
        let pattern = Pattern { points: pattern.points[..count].to_vec() };
        let differences = |offset: f64| {
            let (points, side) =
                (&pattern.points, move |step: u32| (f64::from(step) + offset) / f64::from(STEPS));
            (0..STEPS * STEPS).map(move |i| {
                let [width, height] = [side(i % STEPS), side(i / STEPS)];
                let inside = points.iter().filter(|&&[x, y]| x < width && y < height).count();
                (inside as f64 / count as f64 - width * height).abs()
            })
        };
        let mean_square = differences(0.5).map(|difference| difference * difference).sum::<f64>()
            / f64::from(STEPS * STEPS);
        assert_near(pattern.l2_star_discrepancy(), mean_square.sqrt(), 1e-5, "L2-star");
        let worst = differences(1e-6).chain(differences(1.0 - 1e-6)).fold(0.0, f64::max);
        assert_near(pattern.star_discrepancy(), worst, 1e-7, "star");
    }
    let random = Independent::new(&plan(7, 1));
    let squares =
        (0..4000).map(|pixel| Pattern::of(&random, pixel, [0, 1], 16).l2_star_discrepancy()).map(|x| x * x);
    let ratio = (squares.sum::<f64>() / 4000.0).sqrt() / Pattern::random_l2_star_discrepancy(16);
    assert_near(ratio, 1.0, 0.03, "random points");
}

#[test]
fn the_power_spectrum_is_the_mean_periodogram() {
    let halton = sampler("'halton'", 1, 150);
    let pattern = |pixel| Pattern::of(&*halton, pixel, [0, 1], 150);
    let spectrum = PowerSpectrum::estimate(150, pattern);
    for frequency in [[0, 0], [1, 0], [0, -9], [8, 9], [-8, 9], [31, -17], [-20, -31]] {
        let one =
            |pixel| power(pattern(pixel).points.into_iter().map(|point| (point, 1.0)), frequency) / 150.0;
        let expected = (0..spectrum.patterns).map(one).sum::<f64>() / f64::from(spectrum.patterns);
        assert_near(spectrum.at(frequency), expected, 1e-4 * expected, &format!("{frequency:?}"));
    }
    let random = Independent::new(&plan(8, 1));
    let rings = PowerSpectrum::estimate(64, |pixel| Pattern::of(&random, pixel, [0, 1], 64)).radial_mean();
    // The first ring has four frequencies and their opposites, so its standard error is 1/32.
    rings[1..].iter().for_each(|&power| assert_near(power, 1.0, 5.0 / 32.0, "white noise"));
}

#[test]
fn inspect_writes_the_points_that_a_render_would_use() {
    let folder = folder(&[]);
    let flags = "--sampler halton --spp 50 --set sampler.scramble=shift --seed 3 --dimensions 9,2";
    let run = abbe(folder.path(), &format!("inspect samples {flags} -o a.png -o a.csv")).success();
    let expected = Pattern::of(&*sampler("'halton', scramble = 'shift'", 3, 50), 0, [9, 2], 50);
    let mut table = csv::Reader::from_path(folder.path().join("a.csv")).unwrap();
    let rows = table.deserialize().map(|row| row.map(|(_, x, y): (u32, f64, f64)| [x, y]).unwrap());
    assert_eq!(rows.collect::<Vec<_>>(), expected.points);
    let printed = String::from_utf8_lossy(&run.get_output().stdout);
    assert!(
        printed.contains(&format!("L2-star discrepancy: {:.4e}", expected.l2_star_discrepancy())),
        "{printed}"
    );
    let picture = image::open(folder.path().join("a.png")).unwrap().into_rgb8();
    let is_dark = |&[x, y]: &[f64; 2]| picture[(12 + (x * 512.0) as u32, 523 - (y * 512.0) as u32)][0] < 50;
    assert!(expected.points.iter().all(is_dark));

    for (flags, code, message) in [
        ("--spp 16385", 2, "16384"),
        ("--set sampler.spp=1e9", 1, "at most 16384"),
        ("--set film.filter=box", 2, "sampler.KEY=VALUE"),
        ("--set sampler.scramble=none", 1, "owen"),
        ("--sampler pmj", 1, "pmj02"),
        ("-o a.ply", 2, ".png or .csv"),
    ] {
        let run = abbe(folder.path(), &format!("inspect samples {flags}")).code(code);
        assert!(String::from_utf8_lossy(&run.get_output().stderr).contains(message), "{flags}");
    }
}
