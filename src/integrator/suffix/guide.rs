//! Guiding a pixel's first bounce by directions from which it gathered light before.

use glam::Vec3;

use crate::math::warp::{self, Square};
use crate::math::{Frame, Vector};
use crate::simd::{Float, Uint, gather_rows};

/// A guide is so many cones.
pub(super) const CONES: usize = 4;

/// 1 − cos θ at a cone's edge, which is about 20°.
const DEPTH: f32 = 0.06;

/// The share of bounces that a guide draws.
const SHARE: f32 = 0.4;

/// For each cone its axis, and then the guide's share. That is zero for a pixel without a guide.
#[derive(Clone, Copy, Default)]
pub(super) struct Guide([[f32; 4]; CONES]);

impl Guide {
    pub fn new(axes: [Vec3; CONES]) -> Self {
        Self(axes.map(|axis| axis.extend(SHARE).into()))
    }
}

/// A guide in each lane.
pub(super) struct Guides {
    axes: [Vector; CONES],
    pub share: Float,
}

impl Guides {
    #[inline(always)]
    pub fn gather(guides: &[Guide], index: Uint) -> Self {
        let half = |half: usize| {
            gather_rows(|lane| &guides[index[lane] as usize].0.as_flattened().as_chunks().0[half])
        };
        let ([a, b, c, share, d, e, f, _], [g, h, i, _, j, k, l, _]) = (half(0), half(1));
        Self { axes: [[a, b, c], [d, e, f], [g, h, i], [j, k, l]].map(|[x, y, z]| Vector { x, y, z }), share }
    }

    /// A direction in the cone that `choice` draws.
    pub fn sample(&self, choice: Float, u: Square) -> Vector {
        let is_reached = |cone: usize| choice.ge(cone as f32 / CONES as f32);
        let axis = (1..CONES).fold(self.axes[0], |axis, cone| is_reached(cone).select(self.axes[cone], axis));
        // A little inside the edge, so that rounding cannot put it where the density is zero.
        Frame::around(axis).to_world(warp::cone(u, (0.9999 * DEPTH).into()))
    }

    /// The density of a unit direction, which the material alone draws with `own`.
    #[inline(always)]
    pub fn density(&self, direction: Vector, own: Float) -> Float {
        let inside = warp::cone_density(DEPTH.into()) / CONES as f32;
        let cones = self
            .axes
            .iter()
            .fold(Float::ZERO, |sum, axis| sum + axis.dot(direction).ge(1.0 - DEPTH).keep(inside));
        own.lerp(cones, self.share)
    }
}
