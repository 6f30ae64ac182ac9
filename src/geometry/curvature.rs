//! How the shading normal turns along a surface.

use glam::{Vec3, Vec3A};

use super::{FIRST_QUADRIC, Geometry, NONE, Quadrics};
use crate::math::Vector;
use crate::simd::Float;

impl Geometry {
    /// The derivatives of the unit shading `normal` at a point of one primitive, along two tangents. `None`
    /// on a flat triangle.
    #[inline]
    pub fn normal_change(
        &self,
        hit: [u32; 2],
        point: Vec3,
        normal: Vec3A,
        tangents: [Vec3A; 2],
    ) -> Option<[Vec3A; 2]> {
        let has_normal = |vertex: u32| self.vertices[vertex as usize][3..6] != [0.0; 3];
        (hit[0] >= FIRST_QUADRIC || self.vertices_of(hit[0]).into_iter().any(has_normal)).then(|| {
            let along = Vector::from_fn(|lane| tangents[lane % 2].into());
            let change =
                self.normal_change_along(hit, Vector::splat(point), Vector::splat(normal.into()), along);
            [change.lane(0).into(), change.lane(1).into()]
        })
    }

    fn normal_change_along(
        &self,
        [primitive, instance]: [u32; 2],
        point: Vector,
        normal: Vector,
        along: Vector,
    ) -> Vector {
        let affine = (instance != NONE).then(|| self.instances[instance as usize].placement.splat());
        let (point, along) = affine
            .map_or((point, along), |affine| (affine.inverse_point(point), affine.inverse_direction(along)));
        let field = if primitive < FIRST_QUADRIC {
            self.interpolated_normal(primitive, point, along)
        } else {
            Quadrics::gather(&self.quadrics, (primitive - FIRST_QUADRIC).into()).normal_field(point, along)
        };
        let [at, change] = affine.map_or(field, |affine| field.map(|vector| affine.normal(vector)));
        normal.mul_add(-normal.dot(change), change) * (1.0 / normal.dot(at))
    }

    /// A triangle's normal before it is normalised, and its derivative.
    fn interpolated_normal(&self, triangle: u32, point: Vector, along: Vector) -> [Vector; 2] {
        let corners = self.vertices_of(triangle).map(|vertex| &self.vertices[vertex as usize]);
        let [[a, b, c], normals] =
            [0, 3].map(|at| corners.map(|row| Vector::new(row[at], row[at + 1], row[at + 2])));
        let across = (b - a).cross(c - a);
        let per_area: Float = 1.0 / across.length();
        let dual = across * per_area * per_area;
        let change = |step: Vector| {
            let (weight_b, weight_c) = (step.cross(c - a).dot(dual), (b - a).cross(step).dot(dual));
            (normals[1] - normals[0]).mul_add(weight_b, (normals[2] - normals[0]) * weight_c)
        };
        [normals[0] + change(point - a), change(along)]
    }
}
