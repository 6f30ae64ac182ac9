use std::f32::consts::TAU;
use std::f64::consts::PI;

use abbe::accel::{Hits, RayBatch};
use abbe::build::Setup;
use abbe::geometry::{Anchor, NONE};
use abbe::light::{Emission, Fixed, Lighting};
use abbe::math::{Frame, Ray, Vector, warp};
use abbe::scene::Scene;
use abbe::simd::{Float, LANES, Mask, Uint};
use abbe::spectrum::{Spectra, Wavelengths};
use abbe::testing::{Random, over_sphere, over_square};
use rayon::prelude::*;

use crate::support::{assert_fits, assert_near, repository, setup};

const SKEW: &str = "transform = [{ scale = [0.9, 0.5, 0.7] }, { rotate = { axis = [1, 2, 3], angle = 50 } }]";

const PORTAL: &str = "\nportals = [{ transform = [{ scale = [0.5, 0.7, 1] }] }]";

fn shape(keys: &str) -> String {
    format!("shapes = [{{ {keys}, emission = 1 }}]")
}

fn sky(keys: &str) -> String {
    let file = repository("tests/conformance/sky.exr");
    format!(
        "lights = [{{ type = 'environment', file = '{}', transform = [{{ rotate = {{ axis = [1, 1, 0], angle = 40 }} }}], {keys} }}]",
        file.display()
    )
}

fn wavelengths(scene: &Scene) -> Wavelengths {
    scene.wavelengths.sample(0.5.into(), 0.5.into())
}

fn lighting(scene: &Scene) -> Lighting<'_> {
    Lighting::new(&scene.lights, std::sync::Arc::new(Fixed::mixed(&scene.lights)))
}

/// The density that the lights claim for the direction of a ray, found by tracing it.
fn density_by_tracing(scene: &Scene) -> impl FnMut(&Ray) -> Float {
    let lighting = lighting(scene);
    let (mut tracer, mut rays, mut hits) = (scene.bvh.tracer(), RayBatch::default(), Hits::default());
    move |ray| {
        let density = |emitter, at: &Anchor| {
            lighting.hit(emitter, ray, at, &wavelengths(scene), &mut Spectra::default())
        };
        rays.clear();
        rays.push(Mask::ALL, ray);
        tracer.closest(&rays, &mut hits);
        let (hit, geometry) = (hits.gather(Uint::lane_index()), scene.bvh.geometry());
        let mut total = scene
            .lights
            .environments()
            .fold(Float::ZERO, |sum, emitter| sum + density(emitter.into(), &Anchor::default()));
        let is_hit = !hit.primitive.equals(NONE);
        if is_hit.any() {
            let emitter = scene
                .lights
                .emitter_of(geometry, hit.primitive, is_hit)
                .min(scene.lights.emitter_count() as u32 - 1);
            total += is_hit.keep(density(emitter, &geometry.surface(ray, &hit, is_hit).anchor));
        }
        total
    }
}

#[test]
fn points_on_lights_match_their_densities() {
    let (outside, inside) = ([0.9, -0.6, 1.1], [0.1, 0.1, 0.2]);
    let mut cases = vec![(sky("scale = 2"), inside), (sky("rows_on_poles = true"), inside)];
    for kind in ["rectangle", "cube", "sphere", "disk"] {
        cases.push((shape(&format!("type = '{kind}', {SKEW}")), outside));
    }
    for kind in ["cube", "sphere", "cylinder"] {
        cases.push((shape(&format!("type = '{kind}', flip = true, {SKEW}")), inside));
    }
    let several = "shapes = [{ type = 'sphere', center = [2, 0, 0], emission = 3 }, { type = 'disk', center = [0, 0, -1], emission = 1 },
        { type = 'rectangle', flip = true, transform = [{ translate = [0, 0, 2] }], emission = 0.2 }]
        lights = [{ type = 'constant', radiance = 0.1 }]";
    cases.push((several.into(), inside));

    cases.par_iter().for_each(|(text, from)| {
        let (Setup { scene, .. }, from) = (setup(text, &[]), Vector::splat((*from).into()));
        let lighting = lighting(&scene);
        let sample = |[u, v, choice, _]: [Float; 4]| {
            let light = lighting.sample(from, [u, v], choice, &wavelengths(&scene), &mut Spectra::default());
            (light.direction, light.density.gt(0.0))
        };
        let mut density = density_by_tracing(&scene);
        assert_fits(over_sphere(sample, |direction| density(&Ray::new(from, direction))), text);
    });
}

/// Per solid angle this density has a pole along the outline, so the test is over the surface.
#[test]
fn points_on_a_cylinder_match_their_density_from_outside() {
    let (Setup { scene, .. }, from) = (setup(&shape("type = 'cylinder'"), &[]), Vector::new(-2.0, 0.7, 1.4));
    let lighting = lighting(&scene);
    let sample = |[u, v, choice, _]: [Float; 4]| {
        let light = lighting.sample(from, [u, v], choice, &wavelengths(&scene), &mut Spectra::default());
        let Vector { x, y, z } = light.anchor.point;
        ([(y.atan2(x) / TAU + 0.5).clamp(0.0, 1.0), z], light.density.gt(0.0))
    };
    let density = |[turn, height]: [Float; 2]| {
        let (sin, cos) = ((turn - 0.5) * TAU).sin_cos();
        let at = Anchor {
            point: Vector::new(cos, sin, height),
            normal: Vector::new(cos, sin, 0.0),
            offset: Float::ZERO,
        };
        let (ray, distance_squared) =
            (Ray::new(from, (at.point - from).normalized()), (at.point - from).length_squared());
        let per_solid_angle =
            lighting.hit(Uint::ZERO, &ray, &at, &wavelengths(&scene), &mut Spectra::default());
        per_solid_angle * ray.direction.dot(at.normal).abs() / distance_squared * TAU
    };
    assert_fits(over_square(sample, density), "cylinder");
}

fn emitter(scene: &Scene) -> impl Fn([Float; 4], Float) -> (Emission, Spectra) {
    let lighting = lighting(scene);
    move |[a, b, c, d], choice| {
        let mut radiance = Spectra::default();
        (lighting.emit([a, b], [c, d], choice, &wavelengths(scene), &mut radiance), radiance)
    }
}

#[test]
fn lights_emit_their_power() {
    let light = |keys: &str| format!("lights = [{{ {keys} }}]");
    let spot = |keys: &str| light(&format!("type = 'spot', direction = [1, 2, 0], intensity = 1, {keys}"));
    let (beam, cutoff) = (20_f64.to_radians(), 50_f64.to_radians());
    for (text, power) in [
        (shape("type = 'rectangle', transform = [{ scale = [1, 3, 1] }]"), PI * 12.0),
        (shape("type = 'sphere', radius = 2"), PI * 16.0 * PI),
        (shape("type = 'disk', transform = [{ scale = [2, 3, 7] }]"), PI * 6.0 * PI),
        (shape("type = 'cylinder', end = [0, 3, 4], radius = 0.5"), PI * 5.0 * PI),
        // A prolate spheroid of eccentricity e has area 2πa²(1 + c asin(e) / (a e)).
        (
            shape("type = 'sphere', transform = [{ scale = [3, 3, 5] }]"),
            PI * 18.0 * PI * (1.0 + 5.0 * libm::asin(0.8) / 2.4),
        ),
        (light("type = 'point', intensity = 2"), 8.0 * PI),
        (
            spot("cutoff = 50, beam = 20"),
            2.0 * PI * (1.0 - (libm::sin(cutoff) - libm::sin(beam)) / (cutoff - beam)),
        ),
        (spot("cutoff = 90, exponent = 3"), 2.0 * PI / 4.0),
        // An empty scene is enclosed by the unit sphere.
        (light("type = 'directional', direction = [1, 0, 1], irradiance = 3"), 3.0 * PI),
        (light("type = 'constant', radiance = 1"), 4.0 * PI * PI),
        // Portals move the samples, and their densities must follow.
        (light("type = 'directional', direction = [1, 0, 1], irradiance = 3") + PORTAL, 3.0 * PI),
        (light("type = 'constant', radiance = 1") + PORTAL, 4.0 * PI * PI),
    ] {
        let (Setup { scene, .. }, mut random, mut sum) = (setup(&text, &[]), Random::new(1), 0.0);
        let emit = emitter(&scene);
        for _ in 0..(1 << 20) / LANES {
            let (emission, radiance) = emit(random.draw(), random.draw::<1>()[0]);
            let weight = emission.density.gt(0.0).keep(1.0 / emission.density);
            sum += (0..LANES).map(|lane| f64::from(radiance[lane].lanes()[5] * weight[lane])).sum::<f64>();
        }
        assert_near(sum / f64::from(1 << 20), power, 5e-3 * power, &text);
    }
}

#[test]
fn emitted_rays_match_their_densities() {
    let Setup { scene, .. } = setup(&shape(&format!("type = 'sphere', {SKEW}")), &[]);
    let emit = emitter(&scene);
    let local = |u| {
        let (emission, _) = emit(u, Float::ZERO);
        (Frame::around(emission.anchor.normal).to_local(emission.direction), Mask::ALL)
    };
    assert_fits(over_sphere(local, |w| warp::cosine_density(w.z)), "area light");

    let Setup { scene, .. } =
        setup("lights = [{ type = 'spot', direction = [1, 0, 0], intensity = 1, cutoff = 60 }]", &[]);
    let emit = emitter(&scene);
    let inside = emit([Float::ZERO; 4], Float::ZERO).0.density;
    assert_fits(
        over_sphere(|u| (emit(u, Float::ZERO).0.direction, Mask::ALL), |w| w.x.gt(0.5).keep(inside)),
        "spot",
    );

    let Setup { scene, .. } = setup(&sky("scale = 1"), &[]);
    let emit = emitter(&scene);
    let mut density = density_by_tracing(&scene);
    assert_fits(
        over_sphere(
            |u| (-emit(u, Float::ZERO).0.direction, Mask::ALL),
            |w| density(&Ray::new(Vector::ZERO, w)),
        ),
        "sky",
    );

    let Setup { scene, .. } =
        setup("lights = [{ type = 'directional', direction = [0, 0, 1], irradiance = 1 }]", &[]);
    let emit = emitter(&scene);
    let across = |u| {
        let point = emit(u, Float::ZERO).0.anchor.point;
        ([point.x, point.y].map(|x| x.mul_add(0.5, 0.5)), Mask::ALL)
    };
    let on_disk = 4.0 * emit([Float::ZERO; 4], Float::ZERO).0.density;
    assert_fits(
        over_square(across, |[x, y]| ((x - 0.5).squared() + (y - 0.5).squared()).lt(0.25).keep(on_disk)),
        "sun",
    );
}
