//! All the lights of a scene, and the choice among them.

use std::f64::consts::{PI, TAU};
use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use super::area::{AreaLights, Shapes, Triangles};
use super::directional::Directional;
use super::environment::Environment;
use super::point::PointLights;
use super::{Chosen, Emission, Emitters, Enclosure, EnvironmentMap, Illumination, Spot};
use crate::geometry::{Anchor, FIRST_QUADRIC, Geometry, triangle};
use crate::math::warp::Square;
use crate::math::{Distribution, Ray, Vector};
use crate::simd::{Float, LANES, Mask, Uint};
use crate::spectrum::{Spectra, Table, Wavelengths};

/// Where a light is, and the meaning of its spectrum.
#[derive(Clone)]
pub enum Source {
    /// The primitives of one shape in the world, with a radiance in W/(m² sr nm).
    Area(Range<u32>),
    /// An intensity in W/(sr nm).
    Point { position: Vec3, spot: Option<Spot> },
    /// An irradiance in W/(m² nm) of light that travels in this unit direction.
    Directional(Vec3),
    /// A radiance in W/(m² sr nm), by which a map's colours are multiplied.
    Environment(Option<Arc<EnvironmentMap>>),
}

/// One light.
#[derive(Clone)]
pub struct Light {
    pub source: Source,
    pub spectrum: Table,
    /// The spectrum's Y, which guides the choice among lights.
    pub luminance: f64,
}

struct Set {
    emitters: Range<u32>,
    kind: Box<dyn Emitters>,
    is_environment: bool,
}

/// The lights of a scene. Half of the choices among them are uniform, and half follow their power.
pub struct Lights {
    sets: Vec<Set>,
    /// Over the emitters of all sets.
    choice: Distribution,
    /// For each shape that emits, the number of its first emitter less that of its first primitive.
    emitter_shifts: Vec<u32>,
    can_all_be_hit: bool,
}

/// Emitters that will form one set, each with its light's number and its share of that light.
type Members = Vec<(usize, f64)>;

impl Lights {
    /// The most emitters, of which a mesh has one for each triangle.
    pub const MAX_EMITTERS: usize = Distribution::MAX_LEN;

    /// Groups lights by kind.
    pub fn new(geometry: &Geometry, lights: &[Light]) -> Self {
        let enclosure = Enclosure::around(geometry.bounds());
        let cross_section = f64::from(enclosure.cross_section());
        let mut triangles = (AreaLights { shapes: Triangles::default(), radiances: vec![] }, Members::new());
        let mut quadrics = (AreaLights { shapes: vec![], radiances: vec![] }, Members::new());
        let mut points = (PointLights::default(), Members::new());
        let mut singles: Vec<(Box<dyn Emitters>, Members, bool)> = vec![];

        let mut powers = Vec::new();
        for (number, light) in lights.iter().enumerate() {
            let (spectrum, whole) = (light.spectrum.clone(), (number, 1.0));
            let power_per_luminance = match light.source.clone() {
                Source::Area(primitives) if primitives.start < FIRST_QUADRIC => {
                    let area_of = |primitive| triangle::area(geometry.corners(primitive));
                    let area: f64 = primitives.clone().map(area_of).sum();
                    for primitive in primitives {
                        triangles.0.shapes.push(geometry.corners(primitive));
                        triangles.0.radiances.push(spectrum.clone());
                        triangles.1.push((number, area_of(primitive) / area.max(f64::MIN_POSITIVE)));
                    }
                    PI * area
                }
                Source::Area(primitives) => {
                    let quadric = geometry.quadrics()[(primitives.start - FIRST_QUADRIC) as usize];
                    quadrics.0.shapes.push(quadric);
                    quadrics.0.radiances.push(spectrum);
                    quadrics.1.push(whole);
                    PI / f64::from(vec![quadric].point(Uint::ZERO, [Float::splat(0.3); 2]).1[0])
                }
                Source::Point { position, spot } => {
                    points.0.push(position, spot, spectrum);
                    points.1.push(whole);
                    TAU * spot.map_or(2.0, |spot| spot.depth().into())
                }
                Source::Directional(direction) => {
                    singles.push((
                        Box::new(Directional { direction, irradiance: spectrum, enclosure }),
                        vec![whole],
                        false,
                    ));
                    cross_section
                }
                Source::Environment(map) => {
                    let mean = map.as_ref().map_or(1.0, |map| map.mean());
                    singles.push((
                        Box::new(Environment { radiance: spectrum, map, enclosure }),
                        vec![whole],
                        true,
                    ));
                    4.0 * PI * cross_section * mean
                }
            };
            powers.push(power_per_luminance * light.luminance);
        }

        let total_power = powers.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let (mut sets, mut weights, mut first_emitters) = (vec![], vec![], vec![None; lights.len()]);
        let shared: [(Box<dyn Emitters>, _, _); 3] = [
            (Box::new(triangles.0), triangles.1, false),
            (Box::new(quadrics.0), quadrics.1, false),
            (Box::new(points.0), points.1, false),
        ];
        for (kind, members, is_environment) in
            shared.into_iter().chain(singles).filter(|set| !set.1.is_empty())
        {
            let first = weights.len() as u32;
            for (light, share) in members {
                first_emitters[light].get_or_insert(weights.len() as u32);
                weights.push(share * (1.0 / lights.len() as f64 + powers[light] / total_power));
            }
            sets.push(Set { emitters: first..weights.len() as u32, kind, is_environment });
        }

        let mut emitter_shifts = vec![];
        for (light, first_emitter) in lights.iter().zip(first_emitters) {
            if let (Source::Area(primitives), Some(first_emitter)) = (&light.source, first_emitter) {
                let shape = geometry.shapes_of(primitives.start.into(), Mask::ALL)[0] as usize;
                emitter_shifts.resize(emitter_shifts.len().max(shape + 1), 0);
                emitter_shifts[shape] = first_emitter.wrapping_sub(primitives.start);
            }
        }
        weights.resize(weights.len().max(1), 0.0);
        let can_all_be_hit =
            lights.iter().all(|light| matches!(light.source, Source::Area(_) | Source::Environment(_)));
        Self { sets, choice: Distribution::new(&weights, weights.len()), emitter_shifts, can_all_be_hit }
    }

    /// Whether every light has an extent.
    pub fn can_all_be_hit(&self) -> bool {
        self.can_all_be_hit
    }

    /// Whether the scene has no light.
    pub fn is_empty(&self) -> bool {
        self.sets.is_empty()
    }

    /// The emitters that a ray finds by leaving the scene.
    pub fn environments(&self) -> impl Iterator<Item = u32> {
        self.sets.iter().filter(|set| set.is_environment).map(|set| set.emitters.start)
    }

    /// The emitter of each lane's primitive, which must belong to an area light.
    pub fn emitter_of(&self, geometry: &Geometry, primitive: Uint) -> Uint {
        primitive + Uint::gather(&self.emitter_shifts, geometry.shapes_of(primitive, Mask::ALL))
    }

    /// Lets each set serve the lanes whose emitter is one of its own, and merges what they return.
    #[inline(always)]
    fn dispatch<T: crate::simd::Select + Default>(
        &self,
        emitter: Uint,
        wavelengths: &Wavelengths,
        radiance: &mut Spectra,
        serve: impl Fn(&dyn Emitters, Chosen) -> T,
    ) -> T {
        if let [only] = &self.sets[..] {
            let index = emitter.min(only.emitters.end - 1);
            return serve(&*only.kind, Chosen { index, lanes: Mask::ALL, wavelengths, radiance });
        }
        let mut merged = T::default();
        for set in &self.sets {
            let (index, count) = (emitter - set.emitters.start, set.emitters.len() as u32);
            let lanes = index.lt(count);
            if lanes.any() {
                let chosen = Chosen { index: index.min(count - 1), lanes, wavelengths, radiance };
                merged = lanes.select(serve(&*set.kind, chosen), merged);
            }
        }
        merged
    }

    /// Chooses a light with `choice`, and a point on it for the point `from`.
    #[inline]
    pub fn sample(
        &self,
        from: Vector,
        u: Square,
        choice: Float,
        wavelengths: &Wavelengths,
        radiance: &mut Spectra,
    ) -> Illumination {
        let emitter = self.choice.sample(Uint::ZERO, choice);
        let mut illumination =
            self.dispatch(emitter.index, wavelengths, radiance, |set, chosen| set.sample(chosen, from, u));
        illumination.density *= emitter.probability;
        illumination
    }

    /// Gives the radiance that a ray with a unit direction finds on an emitter at `hit`, and returns
    /// the density with which [`Self::sample`] draws that point from the ray's origin.
    pub fn hit(
        &self,
        emitter: Uint,
        ray: &Ray,
        hit: &Anchor,
        wavelengths: &Wavelengths,
        radiance: &mut Spectra,
    ) -> Float {
        *radiance = [Default::default(); LANES];
        let density = self.dispatch(emitter, wavelengths, radiance, |set, chosen| set.hit(chosen, ray, hit));
        density * self.choice.probability(Uint::ZERO, emitter)
    }

    /// Chooses a light with `choice`, and a ray that leaves it. The choice is part of the position's density.
    pub fn emit(
        &self,
        position: Square,
        direction: Square,
        choice: Float,
        wavelengths: &Wavelengths,
        radiance: &mut Spectra,
    ) -> Emission {
        let emitter = self.choice.sample(Uint::ZERO, choice);
        let mut emission = self.dispatch(emitter.index, wavelengths, radiance, |set, chosen| {
            set.emit(chosen, position, direction)
        });
        emission.position_density *= emitter.probability;
        emission
    }
}
