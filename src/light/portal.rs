//! A parallelogram through which distant light enters.

use glam::{DVec3, Vec3};

use crate::math::Vector;
use crate::math::warp::Square;
use crate::simd::{Float, Mask};

/// Light at a lower cosine than this does not count as entering, nor a point at a lower height for
/// the portal's size as inside. Walls and suns lie exactly in its plane, where rounding would decide.
const GRAZING: f32 = 1e-3;

/// One side of an opening. It guides sampling, and does not change the image.
#[derive(Clone, Copy, Debug)]
pub struct Portal {
    centre: Vec3,
    /// From the centre to the middle of two adjacent sides.
    half_edges: [Vec3; 2],
    /// Their dual basis, which gives a point's coordinates from −1 to 1.
    duals: [Vec3; 2],
    /// The way in.
    pub(super) normal: Vec3,
    pub(super) area: f32,
}

impl Portal {
    /// The most that a scene can mark. Each costs time for every ray towards a distant light.
    pub const MAX_COUNT: usize = 64;

    /// Light enters along the cross product of the two half edges.
    pub fn new(centre: DVec3, [u, v]: [DVec3; 2]) -> Self {
        let across = u.cross(v);
        Self {
            centre: centre.as_vec3(),
            half_edges: [u.as_vec3(), v.as_vec3()],
            duals: [v.cross(across), across.cross(u)].map(|dual| (dual / across.length_squared()).as_vec3()),
            normal: across.normalize().as_vec3(),
            area: (4.0 * across.length()) as f32,
        }
    }

    /// Its corners, in order around it.
    pub fn corners(&self) -> [Vec3; 4] {
        let [u, v] = self.half_edges;
        [u + v, v - u, -u - v, u - v].map(|offset| self.centre + offset)
    }

    /// The same opening, for light that goes the other way.
    pub(super) fn reversed(&self) -> Self {
        Self { normal: -self.normal, ..*self }
    }

    #[inline(always)]
    pub(super) fn point(&self, u: Square) -> Vector {
        let [s, t] = u.map(|u| u.mul_sub(2.0, 1.0));
        let [along_s, along_t] = self.half_edges.map(Vector::splat);
        along_s.mul_add(s, along_t.mul_add(t, Vector::splat(self.centre)))
    }

    #[inline(always)]
    fn height(&self, point: Vector) -> Float {
        (point - Vector::splat(self.centre)).dot(Vector::splat(self.normal))
    }

    /// Whether a point is on its inner side.
    #[inline(always)]
    pub(super) fn faces(&self, point: Vector) -> Mask {
        self.height(point).gt(GRAZING * self.area.sqrt())
    }

    /// The cosine at which light enters from a unit direction, and whether it does.
    #[inline(always)]
    pub(super) fn entry(&self, towards_light: Vector) -> (Float, Mask) {
        let cos = -towards_light.dot(Vector::splat(self.normal));
        (cos, cos.gt(GRAZING))
    }

    /// How far along a line its plane is, and whether the line passes through the opening there.
    #[inline(always)]
    pub(super) fn crossing(&self, point: Vector, towards_light: Vector) -> (Float, Mask) {
        let distance = self.height(point) / self.entry(towards_light).0;
        let offset = towards_light.mul_add(distance, point - Vector::splat(self.centre));
        let [s, t] = self.duals.map(|dual| offset.dot(Vector::splat(dual)).abs());
        (distance, s.le(1.0) & t.le(1.0))
    }
}
