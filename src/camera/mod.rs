//! Cameras. Each makes rays, and accepts connections from the scene.
//!
//! A film position runs from (0, 0) at the image's top left corner to (1, 1) at its bottom right.

mod thin_lens;

pub use thin_lens::ThinLens;

use crate::math::warp::Square;
use crate::math::{Ray, Vector};
use crate::simd::{Float, select_fields};

/// A way from a point of the scene to the film, in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Connection {
    /// It may lie outside the image, within reach of a pixel's filter.
    pub film: [Float; 2],
    /// The ray from the camera, which reaches the point at `t_max`.
    pub ray: Ray,
    /// The density per solid angle of that ray's direction, for a uniform film position. Zero if the
    /// camera cannot see the point. Over the squared distance, it weights the light of the point.
    pub density: Float,
}

select_fields!(Connection: film, ray, density);

/// A model of a camera.
pub trait Camera: Send + Sync {
    /// The ray, with a unit direction, for a film position and a uniform point for the lens.
    fn ray(&self, film: [Float; 2], lens: Square) -> Ray;

    /// Connects a point to the film through a point of the lens.
    fn connect(&self, point: Vector, lens: Square) -> Connection;

    /// Connects what lies beyond the scene, in a unit direction, to the film. The ray ends where the
    /// camera's own rays do.
    fn connect_distant(&self, direction: Vector, lens: Square) -> Connection;

    /// The [`Connection::density`] of one of its own rays.
    fn density(&self, ray: &Ray) -> Float;

    /// Whether the point for the lens matters.
    fn has_aperture(&self) -> bool;
}
