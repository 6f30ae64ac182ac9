//! Connecting light paths to the camera.

use super::mis::Mis;
use super::rays::Shadows;
use super::subpaths::Lit;
use super::wave::{Seated, Wave};
use super::{Job, Paths, Scratch};
use crate::camera::Connection;
use crate::film::{SplatQueue, Splats};
use crate::geometry::Anchor;
use crate::sampler::Group;
use crate::scene::Scene;
use crate::simd::{Float, Mask, Uint};

/// One thread's light on its way to the film.
pub(super) struct Lens<'a> {
    shadows: Shadows<[f32; 3]>,
    pub queue: SplatQueue<'a>,
}

/// A pixel that a connection reaches, where one in the window does, and the filter's weight.
#[inline(always)]
fn land(scene: &Scene, connection: &Connection, u: [Float; 2]) -> (Mask, Uint, Float) {
    let along = |axis: usize| {
        let (pixel, weight) =
            scene.filter.spread(connection.film[axis] * scene.resolution[axis] as f32, u[axis]);
        let (start, len) = (scene.window.corner[axis], scene.window.size[axis]);
        (pixel.ge(start as f32) & pixel.lt((start + len) as f32), pixel.to_uint(), weight)
    };
    let (x, y) = (along(0), along(1));
    (connection.density.gt(0.0) & x.0 & y.0, y.1 << 16 | x.1, x.2 * y.2)
}

/// Where the camera's ray begins.
#[inline(always)]
fn eye(connection: &Connection) -> Anchor {
    Anchor::in_space(connection.ray.at(connection.ray.t_min))
}

impl<'a> Lens<'a> {
    pub fn new(splats: &'a Splats) -> Self {
        Self { shadows: Shadows::default(), queue: splats.queue() }
    }

    /// Connects vertices of light paths.
    #[inline(always)]
    pub fn connect(&mut self, job: &Job, lit: &Lit, paths: &Paths, Scratch { scattering, .. }: &mut Scratch) {
        let (scene, vertex, arrival) = (job.scene, lit.vertex, lit.vertex.arrival);
        let [u, v, s, t] = job.sampler.draw(arrival.id, Group::light(arrival.depth));
        let connection = scene.camera.connect(vertex.anchor.point, [u, v]);
        let ((lands, pixel, filter), direction) =
            (land(scene, &connection, [s, t]), -connection.ray.direction);
        let Some(lobe) = vertex.evaluate(lit.bsdf, lands, direction, scattering) else { return };
        let density = connection.density / connection.ray.t_max.squared();
        let weight =
            lit.mis.map_or(Float::ONE, |mis| mis.weight_of_splat(lit.rivals, &(&lobe).into(), density));
        let factor = density * filter * vertex.adjoint(direction);
        self.shadows.push(lobe.scatters, &vertex.anchor.segment(&eye(&connection)), pixel, weight, |lane| {
            let radiance = paths.beta[arrival.slot[lane]] * scattering.value[lane] * factor[lane];
            scene.sense(radiance, &arrival.wavelengths, lane)
        });
    }

    /// Connects a point of a light for each of a wave's paths. It is drawn as if to light the lens.
    pub fn connect_lights(&mut self, wave: &mut Wave, mis: Option<Mis>) {
        let (Job { scene, sampler, lighting, .. }, in_use) = (wave.job, wave.job.scene.wavelengths.in_use());
        wave.for_each(|wave, Seated { active, origin, wavelengths, .. }| {
            let (id, radiance) = (origin.id.aside(), &mut wave.scratch.radiance);
            let ([u, v, choice, _], [lens_u, lens_v, s, t]) =
                (sampler.draw(id, Group::ORIGIN), sampler.draw(id, Group::LENS));
            let (camera, lens) = (&scene.camera, [lens_u, lens_v]);
            let light = lighting.sample(
                camera.ray([0.5.into(); 2], lens).origin,
                [u, v],
                choice,
                &wavelengths,
                radiance,
            );
            let (near, far) =
                (camera.connect(light.anchor.point, lens), camera.connect_distant(light.direction, lens));
            let connection = light.is_distant.select(far, near);
            let (lands, pixel, filter) = land(scene, &connection, [s, t]);
            let ray = light.is_distant.select(far.ray, eye(&near).segment(&light.anchor));
            let weight =
                mis.map_or(Float::ONE, |mis| mis.weight_of_light_in_view(connection.density, light.density));
            let factor = connection.density * filter / light.density;
            self.shadows.push(
                active & lands & !light.is_delta & light.density.gt(0.0),
                &ray,
                pixel,
                weight,
                |lane| scene.sense(radiance[lane] * in_use * factor[lane], &wavelengths, lane),
            );
        });
    }

    /// Splats the connections that are clear. They also go to a plane, and unweighted to the next.
    pub fn settle(&mut self, wave: &mut Wave, plane: Option<u32>) {
        self.shadows.settle(&mut wave.caster, |splat| {
            if !splat.is_blocked {
                let weighted = splat.gain.map(|value| value * splat.weight);
                self.queue.add(0, splat.label, weighted);
                if let Some(plane) = plane {
                    self.queue.add(plane, splat.label, weighted);
                    self.queue.add(plane + 1, splat.label, *splat.gain);
                }
            }
        });
    }
}
