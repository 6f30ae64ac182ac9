use abbe::math::Vector;
use abbe::simd::{Float, Mask};
use abbe::spectrum::colour::{Observer, VISIBLE, rgb_to_xyz, xyz_to_rgb};
use abbe::spectrum::{Ends, Sigmoid, SigmoidTable, Spectrum, WavelengthSampler, builtin};
use abbe::testing::{Random, over_square};
use glam::{DVec3, Vec3};

use crate::support::{assert_fits, assert_near, oracle, repository};

/// XYZ as a render finds it, with evenly spaced numbers for the wavelengths.
fn xyz_by_bundles(light: &Spectrum, reflectance: &Spectrum, count: usize, range: [f64; 2]) -> DVec3 {
    let sampler = WavelengthSampler::new(count, range, std::slice::from_ref(light));
    let (light, reflectance, sensor) =
        (sampler.tabulate(light), sampler.tabulate(reflectance), sampler.sensor(Observer::Cie1931));
    let steps = 4 * 768_usize.div_ceil(count);
    let estimate = |step: usize| {
        let at = sampler.sample(Float::splat((step as f32 + 0.5) / steps as f32), Float::ZERO);
        let radiance = light.at(&at, 0) * reflectance.at(&at, 0) * sampler.in_use();
        Vec3::from(sensor.each_ref().map(|weights| (radiance * weights.at(&at, 0)).sum())).as_dvec3()
    };
    (0..steps).map(estimate).sum::<DVec3>() / steps as f64
}

#[test]
fn colours_match_colour_science() {
    let rows = oracle("colour.csv");
    assert!(rows.len() > 90);
    for (number, row) in rows[1..].iter().enumerate() {
        let (light, range) = match row[0].strip_prefix("blackbody_") {
            Some(kelvin) => (Spectrum::Blackbody(kelvin.parse().unwrap()).normalized().unwrap(), VISIBLE),
            // The oracle sums whole nanometres from 380 to 780.
            None => (builtin::spectrum(&row[0]).unwrap(), [379.5, 780.5]),
        };
        let white = Spectrum::Constant(1.0);
        let sample = builtin::spectrum(&format!("colorchecker-{}", row[1])).unwrap_or(white.clone());
        let count = [1, 4, 12, 16][number % 4];
        let xyz =
            xyz_by_bundles(&light, &sample, count, range) / xyz_by_bundles(&light, &white, count, range).y;
        let actual = [xyz, xyz_to_rgb() * xyz].map(|colour| colour.to_array());
        for (actual, column) in actual.as_flattened().iter().zip([2, 3, 4, 7, 8, 9]) {
            // The oracle's RGB comes from a matrix of four digits.
            let tolerance = if column < 7 { 2e-4 } else { 1e-3 };
            assert_near(
                *actual,
                row[column].parse().unwrap(),
                tolerance,
                &format!("{} of {} under {}", rows[0][column], row[1], row[0]),
            );
        }
    }
}

#[test]
fn glasses_have_their_catalogue_index_and_abbe_number() {
    for line in std::fs::read_to_string(repository("spectra/glass.csv")).unwrap().lines().skip(1) {
        let row: Vec<&str> = line.split(',').collect();
        let glass = builtin::refractive_index(&row[0].to_lowercase()).unwrap();
        assert_near(glass.at(587.5618), row[1].parse().unwrap(), 1e-6, row[0]);
        assert_near(
            (glass.at(587.5618) - 1.0) / (glass.at(486.1327) - glass.at(656.2725)),
            row[2].parse().unwrap(),
            0.01,
            row[0],
        );
    }
    assert_eq!(builtin::refractive_index("BK7"), builtin::refractive_index("N-BK7"));
    assert_near(Spectrum::Cauchy(vec![1.5, 0.004, 0.0001]).at(500.0), 1.5 + 0.016 + 0.0016, 1e-12, "Cauchy");
}

#[test]
fn a_blackbody_obeys_stefan_and_boltzmann() {
    let (edges, mut radiance): (Vec<f64>, _) =
        ((10..100_000).map(|step| f64::from(step) * 10.0).collect(), 0.0);
    Spectrum::Blackbody(3000.0).integrate(&edges, |_, _, part| radiance += part);
    assert_near(std::f64::consts::PI * radiance / (5.670_374_419e-8 * 81e12), 1.0, 1e-6, "σT⁴");
}

#[test]
fn wavelengths_match_the_density_that_the_sensor_divides_by() {
    let sampler = WavelengthSampler::new(12, [400.0, 700.0], &[builtin::spectrum("F11").unwrap()]);
    let (nanometres, [_, weights, _]) = (sampler.nanometres(), sampler.sensor(Observer::Cie1931));
    // A weight is ȳ / (12 × density). Tabulate the density that each implies, by wavelength.
    let implied = |cell: u32| {
        let at = sampler.sample(
            Float::splat(((cell % 64) as f32 + 0.5) / 64.0),
            Float::splat(((cell / 64) as f32 + 0.5) / 12.0),
        );
        let wavelength = f64::from(nanometres.at_hero(&at)[0]);
        [
            wavelength,
            Observer::Cie1931.functions()[1].at(wavelength) / (12.0 * f64::from(weights.at_hero(&at)[0])),
        ]
    };
    let density = Spectrum::Tabulated((0..768).map(implied).collect(), Ends::Held);
    let sample = |[u, hero, v, _]: [Float; 4]| {
        ([(nanometres.at_hero(&sampler.sample(u, hero)) - 400.0) / 300.0, v], Mask::ALL)
    };
    assert_fits(
        over_square(sample, |[x, _]| {
            Float::from_fn(|lane| 300.0 * density.at(400.0 + 300.0 * f64::from(x[lane])) as f32)
        }),
        "hero",
    );
}

fn colour_under_d65(reflectance: Spectrum) -> DVec3 {
    xyz_to_rgb() * Observer::Cie1931.xyz(&reflectance.times(builtin::d65().clone()))
}

/// The distance in CIELAB between two linear sRGB colours.
fn delta_e(a: DVec3, b: DVec3) -> f64 {
    let lab = |rgb: DVec3| {
        let f = (rgb_to_xyz() * rgb / (rgb_to_xyz() * DVec3::ONE))
            .map(|t| if t > 0.008_856 { libm::cbrt(t) } else { 7.787 * t + 4.0 / 29.0 });
        DVec3::new(116.0 * f.y, 500.0 * (f.x - f.y), 200.0 * (f.y - f.z))
    };
    lab(a).distance(lab(b))
}

#[test]
fn rgb_colours_survive_upsampling() {
    let mut random = Random::new(1);
    let levels = [0.0, 0.003, 0.2, 0.97, 1.0];
    let corners = (0..125).map(|i| Vec3::new(levels[i % 5], levels[i / 5 % 5], levels[i / 25]));
    for rgb in corners.chain((0..1000).map(|_| Vec3::from(random.draw().map(|u| u[0] * u[0])))) {
        let fitted = delta_e(colour_under_d65(Spectrum::from_rgb(rgb.as_dvec3())), rgb.as_dvec3());
        let looked_up = Sigmoid(SigmoidTable::get().coefficients(Vector::splat(rgb)).lane(0));
        let interpolated = delta_e(colour_under_d65(Spectrum::Sigmoid(looked_up)), rgb.as_dvec3());
        // About 2.3 is just noticeable.
        assert!(
            fitted < 0.2 && interpolated < 1.0,
            "{rgb}: ΔE is {fitted} fitted and {interpolated} from the table"
        );
    }
}

#[test]
fn greys_are_flat() {
    for grey in [0.0, 0.001, 0.18, 0.5, 0.999, 1.0] {
        assert_eq!(Spectrum::from_rgb(DVec3::splat(grey.into())), Spectrum::Constant(grey.into()));
        let texel = Sigmoid(SigmoidTable::get().coefficients(Vector::splat(Vec3::splat(grey))).lane(0));
        for wavelength in [360.0, 550.0, 830.0] {
            assert_near(
                texel.at(Float::splat(wavelength))[0].into(),
                grey.into(),
                1e-6 + 2e-3 * f64::from(grey.min(1.0 - grey)),
                "texel",
            );
        }
    }
}

#[test]
fn white_light_is_d65_of_unit_luminance() {
    let rgb = xyz_to_rgb() * Observer::Cie1931.xyz(&Spectrum::from_rgb_light(DVec3::ONE));
    assert!(rgb.abs_diff_eq(DVec3::ONE, 5e-4), "{rgb}");
    let bright = xyz_to_rgb() * Observer::Cie1931.xyz(&Spectrum::from_rgb_light(DVec3::new(30.0, 10.0, 2.0)));
    assert!(bright.abs_diff_eq(DVec3::new(30.0, 10.0, 2.0), 0.02), "{bright}");
    assert_near(
        Observer::Cie1964.xyz(&Spectrum::Constant(1.0)).x,
        1.0,
        1e-3,
        "equal energy under the 10° observer",
    );
}
