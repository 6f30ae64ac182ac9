//! How the shading normal turns along a surface.

use super::{FIRST_QUADRIC, Geometry, NONE, Quadrics};
use crate::math::Vector;
use crate::simd::Float;

impl Geometry {
    /// The derivative of the unit shading `normal` at a point of one primitive, along a tangent in each lane.
    pub fn normal_change(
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
            Some(
                Quadrics::gather(&self.quadrics, (primitive - FIRST_QUADRIC).into())
                    .normal_field(point, along),
            )
        };
        let Some(field) = field else { return Vector::ZERO };
        let [at, change] = affine.map_or(field, |affine| field.map(|vector| affine.normal(vector)));
        normal.mul_add(-normal.dot(change), change) * (1.0 / normal.dot(at))
    }

    /// A triangle's normal before it is normalised, and its derivative. `None` if it is flat.
    fn interpolated_normal(&self, triangle: u32, point: Vector, along: Vector) -> Option<[Vector; 2]> {
        let corners = self.vertices_of(triangle).map(|vertex| &self.vertices[vertex as usize]);
        if corners.iter().all(|corner| corner[3..6] == [0.0; 3]) {
            return None;
        }
        let [[a, b, c], normals] =
            [0, 3].map(|at| corners.map(|row| Vector::new(row[at], row[at + 1], row[at + 2])));
        let across = (b - a).cross(c - a);
        let per_area: Float = 1.0 / across.length();
        let dual = across * per_area * per_area;
        let change = |step: Vector| {
            let (weight_b, weight_c) = (step.cross(c - a).dot(dual), (b - a).cross(step).dot(dual));
            (normals[1] - normals[0]).mul_add(weight_b, (normals[2] - normals[0]) * weight_c)
        };
        Some([normals[0] + change(point - a), change(along)])
    }
}
