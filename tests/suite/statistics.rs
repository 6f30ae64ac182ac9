//! The statistics by themselves, against formulas, other libraries and simulation.

use abbe::film::Picture;
use abbe::statistics::{
    ErrorSpectrum, Estimate, FALSE_ALARMS, Metric, PixelMoments, Scale, Tiles, Yardstick, mean,
};
use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

use crate::support::{assert_near, oracle, setup};

fn picture(size: [u32; 2], mut value: impl FnMut(u32, u32, u32) -> f64) -> Picture {
    let pixel = |index: u32| [0, 1, 2].map(|channel| value(index % size[0], index / size[0], channel) as f32);
    Picture { size, pixels: (0..size[0] * size[1]).map(pixel).collect() }
}

fn uniform(random: &mut Pcg32) -> f64 {
    (f64::from(random.next_u32()) + 0.5) / 4_294_967_296.0
}

/// Of mean 1 and variance 1, and skewed as rendered pixels are.
fn exponential(random: &mut Pcg32) -> f64 {
    -libm::log(uniform(random))
}

#[test]
fn metrics_match_their_formulas() {
    let grey = |level: f64| picture([1000, 1], |_, _, _| level);
    let (yardstick, mut firefly) = (Yardstick::new(grey(1.8), None), grey(2.0));
    firefly.pixels[7] = [101.8; 3];
    let errors = yardstick.errors(&firefly);
    // The exposure is 0.1.
    assert_near(errors[Metric::Mse], (999.0 * 0.04 + 1e4) / 1000.0, 1e-4, "MSE");
    assert_near(errors[Metric::Relmse], errors[Metric::Mse] * 0.01 / 0.0424, 1e-5, "relMSE");
    assert_near(errors[Metric::TrimmedRelmse], 0.0004 / 0.0424, 1e-7, "trimmed relMSE");
    assert_near(errors[Metric::Mape], (999.0 * 0.02 + 10.0) / 190.0, 1e-6, "MAPE");
    assert_near(errors[Metric::Smape], (999.0 * 0.04 / 0.39 + 20.0 / 10.37) / 1000.0, 1e-6, "SMAPE");
    let unscaled = Yardstick::new(grey(1.8), Some(1.0)).errors(&grey(2.0));
    assert_near(unscaled[Metric::Relmse], 0.04 / 3.25, 1e-7, "relMSE without scaling");

    let mut moments = PixelMoments::default();
    [1.0, 2.0, 6.0].into_iter().for_each(|level| moments.add(&grey(level).pixels));
    let [plain, relative] = yardstick.variance(&moments).unwrap();
    assert_near(plain, 7.0, 1e-9, "variance");
    assert_near(relative, 7.0 * 0.01 / 0.0424, 1e-6, "relative variance");
}

#[test]
fn flip_matches_nvidias() {
    let level = |x: u32, y: u32, channel: u32| {
        f64::from((x / 8 + y / 8 + channel) % 3) * 0.7 + f64::from(x) / 64.0 + 0.02
    };
    let (yardstick, rows) = (Yardstick::new(picture([64, 48], level), Some(0.5)), oracle("flip.csv"));
    assert_eq!(rows.len(), 4);
    for row in &rows[1..] {
        let image = picture([64, 48], |x, y, c| match &*row[0] {
            "noisy" => {
                level(x, y, c)
                    * (0.5 + f64::from((x * 7919 + y * 104_729 + c * 1_299_709 + x * y * 31) % 1009) / 1009.0)
            }
            "brighter" => level(x, y, c) * 1.1,
            _ => level((x + 63) % 64, y, c),
        });
        assert_near(yardstick.errors(&image)[Metric::Flip], row[1].parse().unwrap(), 1e-5, &row[0]);
        assert_near(yardstick.hdr_flip(&image), row[2].parse().unwrap(), 1e-5, &row[0]);
    }
}

#[test]
fn intervals_cover_the_truth_95_times_in_100() {
    const TRIALS: u32 = 1000;
    let mut random = Pcg32::new(1, 1);
    for count in [3, 8, 32] {
        // Errors that vary by a third between runs.
        let mut runs = |level: f64| -> Vec<[f64; 1]> {
            (0..count).map(|_| [level * mean((0..9).map(|_| exponential(&mut random)))]).collect()
        };
        let mut covered = [0; 2];
        for _ in 0..TRIALS {
            let (a, b) = (runs(6.0), runs(2.0));
            let ratio = Estimate::bootstrap(&[&a, &b], Scale::Logarithmic, |means| means[0][0] / means[1][0]);
            covered[0] += u32::from(!Estimate::of(a.into_flattened()).excludes(6.0));
            covered[1] += u32::from(!ratio.excludes(3.0));
        }
        // Three standard errors are 2%. A ratio has the freedom of one group, which errs on the safe side.
        assert_near(f64::from(covered[0]) / f64::from(TRIALS), 0.95, 0.021, &format!("a mean of {count}"));
        assert!((929..TRIALS).contains(&covered[1]), "a ratio of {count}: {}", covered[1]);
    }
    assert!(Estimate::of([1.0]).interval.is_none());
}

#[test]
fn welchs_test_matches_scipy() {
    let tiles = |levels: &[f64]| {
        let mut tiles = Tiles::new([1, 1]);
        levels.iter().for_each(|&level| tiles.add(&picture([1, 1], |_, _, _| level), 1.0));
        tiles
    };
    let test = tiles(&[1.0, 1.25, 1.5, 1.125]).compare(&tiles(&[2.0, 3.0, 2.5, 3.5, 2.25])).unwrap();
    // The statistic of `ttest_ind` without equal variances is 4.941423. It has 3 degrees of freedom here, and 3 channels.
    assert_near(test.p_value, 3.0 * 0.015897270925, 1e-8, "p");
    assert!(tiles(&[1.0]).compare(&tiles(&[1.0, 2.0])).is_none());
}

#[test]
fn agreeing_estimators_are_flagged_no_more_often_than_stated() {
    const TRIALS: u32 = 1000;
    let mut random = Pcg32::new(2, 2);
    // A run's blocks of 16×16 pixels are each a skewed mean, with more or less noise.
    let mut runs = |count: u32, noise: f64| {
        let mut tiles = Tiles::new([64; 2]);
        for _ in 0..count {
            let blocks: [f64; 48] = std::array::from_fn(|_| {
                1.0 + noise * (mean((0..128).map(|_| exponential(&mut random))) - 1.0)
            });
            tiles.add(
                &picture([64; 2], |x, y, channel| blocks[(y / 16 * 12 + x / 16 * 3 + channel) as usize]),
                16.0,
            );
        }
        tiles
    };
    // Like estimators, and then one against a quiet reference.
    let pairs = [
        [(3, 1.0), (3, 1.0)],
        [(8, 1.0), (8, 1.0)],
        [(2, 1.0), (8, 0.1)],
        [(3, 1.0), (8, 0.1)],
        [(8, 1.0), (8, 0.1)],
    ];
    for [a, b] in pairs {
        let alarms =
            (0..TRIALS).filter(|_| runs(a.0, a.1).compare(&runs(b.0, b.1)).unwrap().fails(1)).count() as f64;
        // The bound is nearly reached against a reference, so allow three standard errors of the count.
        let expected = FALSE_ALARMS * f64::from(TRIALS);
        assert!(alarms <= expected + 3.0 * expected.sqrt(), "{alarms} for {a:?} and {b:?}");
    }
}

#[test]
fn a_render_that_is_one_percent_too_bright_is_flagged() {
    let text = std::fs::read_to_string(crate::support::repository("configs/scenes/cornell.toml")).unwrap();
    let setup = setup(&text, &["film.resolution=[64, 64]", "sampler.spp=64"]);
    let render =
        |seed| abbe::render::Render { seed, ..abbe::render::Render::new(&setup) }.run().unwrap().picture;
    let (first, second): (Vec<_>, Vec<_>) = ((1..=8).map(render).collect(), (9..=16).map(render).collect());
    let tiles = |pictures: &[Picture], gain: &dyn Fn(u32, u32) -> f64| {
        let mut tiles = Tiles::new([64; 2]);
        for image in pictures {
            tiles.add(
                &picture([64; 2], |x, y, c| {
                    gain(x, y) * f64::from(image.pixels[(y * 64 + x) as usize][c as usize])
                }),
                64.0,
            );
        }
        tiles
    };
    let against =
        |gain: &dyn Fn(u32, u32) -> f64| tiles(&second, gain).compare(&tiles(&first, &|_, _| 1.0)).unwrap();
    assert!(!against(&|_, _| 1.0).fails(1));
    let bright = against(&|_, _| 1.01);
    assert!(bright.fails(1), "{bright:?}");
    assert_near(bright.brightness, 1.01, 0.003, "brightness");
    // The mean of the image would not show this.
    let local = against(&|x, y| if (x / 16, y / 16) == (1, 2) { 1.05 } else { 1.0 });
    assert!(
        local.fails(1) && local.tile.corner == [16, 32] && (local.brightness - 1.0).abs() < 0.004,
        "{local:?}"
    );
}

#[test]
fn white_noise_has_a_flat_spectrum_and_a_wave_one_line() {
    let (mut random, yardstick) =
        (Pcg32::new(3, 3), Yardstick::new(picture([80, 64], |_, _, _| 0.3), Some(1.0)));
    let mut spectrum = ErrorSpectrum::new([80, 64]).unwrap();
    for _ in 0..200 {
        let noise: Vec<f64> = (0..80 * 64).map(|_| 0.6 * uniform(&mut random)).collect();
        spectrum.add(&picture([80, 64], |x, y, _| noise[(y * 80 + x) as usize]), &yardstick);
    }
    // The variance is 0.03, and relMSE divides by 0.1. The first ring has four independent frequencies.
    spectrum
        .radial()
        .iter()
        .for_each(|[_, power]| assert_near(*power, 0.3, 0.3 * 4.0 / 800_f64.sqrt(), "white"));

    let mut spectrum = ErrorSpectrum::new([80, 64]).unwrap();
    spectrum.add(
        &picture([80, 64], |x, _, _| 0.3 + 0.1 * libm::cos(std::f64::consts::TAU * f64::from(x) / 8.0)),
        &yardstick,
    );
    let lines: Vec<_> = spectrum
        .power()
        .enumerate()
        .filter(|(_, power)| *power > 1e-6)
        .map(|(index, _)| [index % 64, index / 64])
        .collect();
    assert_eq!(lines, [[24, 32], [40, 32]]);
    assert_eq!(spectrum.radial().iter().find(|[_, power]| *power > 1e-6).unwrap()[0], 0.125);
}
