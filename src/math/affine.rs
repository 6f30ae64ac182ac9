use glam::{DAffine3, Vec3};

use super::{Bounds, Ray, Vector};
use crate::simd::{Float, Uint, gather_rows};

/// An invertible affine map from an object's space to the world, packed to be read into lanes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement([[f32; 8]; 3]);

impl Placement {
    /// Packs a transform, whose determinant must not be zero.
    pub fn new(to_world: DAffine3) -> Self {
        let (linear, inverse) = (to_world.matrix3, to_world.matrix3.inverse());
        Self(std::array::from_fn(|i| {
            let (column, row) = (linear.col(i), inverse.row(i));
            let (origin, determinant) = (to_world.translation[i], linear.determinant().abs());
            [column.x, column.y, column.z, row.x, row.y, row.z, origin, determinant].map(|x| x as f32)
        }))
    }

    /// The same map in every lane.
    #[inline(always)]
    pub fn splat(&self) -> Affine {
        Affine::unpack(|i| self.0[i].map(Float::splat))
    }

    /// A box around the image of a box, with room for the rounding of rays mapped the other way.
    pub fn bounds(&self, object: Bounds) -> Bounds {
        let affine = self.splat();
        let [centre, half] = [object.centre(), object.size() / 2.0].map(|v| Vector::splat(Vec3::from(v)));
        let slack = affine.rounding(centre.abs() + half) * 16.0;
        let (centre, half) = (affine.point(centre), affine.magnify(half) + slack);
        Bounds { min: (centre - half).lane(0).into(), max: (centre + half).lane(0).into() }
    }
}

/// An affine map and its inverse in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Affine {
    columns: [Vector; 3],
    inverse_rows: [Vector; 3],
    /// Where the object's origin lies.
    pub origin: Vector,
    /// The factor by which volumes grow.
    pub volume: Float,
}

impl Affine {
    /// The placement of `items[index]` in each lane. Indices past the end read the last item.
    #[inline(always)]
    pub fn gather<T>(items: &[T], index: Uint, placement: impl Fn(&T) -> &Placement) -> Self {
        let index = index.min(items.len() as u32 - 1);
        Self::unpack(|i| gather_rows(|lane| &placement(&items[index[lane] as usize]).0[i]))
    }

    #[inline(always)]
    fn unpack(row: impl Fn(usize) -> [Float; 8]) -> Self {
        let (a, b, c) = (row(0), row(1), row(2));
        let vector = |row: &[Float; 8], at: usize| Vector::new(row[at], row[at + 1], row[at + 2]);
        Self {
            columns: [vector(&a, 0), vector(&b, 0), vector(&c, 0)],
            inverse_rows: [vector(&a, 3), vector(&b, 3), vector(&c, 3)],
            origin: Vector::new(a[6], b[6], c[6]),
            volume: a[7],
        }
    }

    /// A direction in the world.
    #[inline(always)]
    pub fn direction(&self, v: Vector) -> Vector {
        combine(self.columns, v)
    }

    /// A point in the world.
    #[inline(always)]
    pub fn point(&self, p: Vector) -> Vector {
        self.direction(p) + self.origin
    }

    /// A normal in the world. For a unit normal, its length times [`Self::volume`] is the factor
    /// by which the surface's area grows.
    #[inline(always)]
    pub fn normal(&self, n: Vector) -> Vector {
        combine(self.inverse_rows, n)
    }

    /// A world direction in the object's space.
    #[inline(always)]
    pub fn inverse_direction(&self, v: Vector) -> Vector {
        let [x, y, z] = self.inverse_rows;
        Vector::new(x.dot(v), y.dot(v), z.dot(v))
    }

    /// A world point in the object's space.
    #[inline(always)]
    pub fn inverse_point(&self, p: Vector) -> Vector {
        self.inverse_direction(p - self.origin)
    }

    /// A world ray in the object's space, where its points keep their `t`.
    #[inline(always)]
    pub fn inverse_ray(&self, ray: &Ray) -> Ray {
        Ray {
            origin: self.inverse_point(ray.origin),
            direction: self.inverse_direction(ray.direction),
            ..*ray
        }
    }

    /// The half-size in the world of a box with this half-size.
    #[inline(always)]
    pub fn magnify(&self, half: Vector) -> Vector {
        let [x, y, z] = self.columns;
        combine([x.abs(), y.abs(), z.abs()], half)
    }

    /// How far, along each world axis, one rounding can move a point within `reach` of the object's
    /// origin on its way to the world or back.
    #[inline(always)]
    pub fn rounding(&self, reach: Vector) -> Vector {
        let world = self.magnify(reach);
        let [x, y, z] = self.inverse_rows;
        let back = Vector::new(x.abs().dot(world), y.abs().dot(world), z.abs().dot(world));
        (self.magnify(back) + self.origin.abs()) * super::ROUNDING
    }
}

#[inline(always)]
fn combine([x, y, z]: [Vector; 3], weights: Vector) -> Vector {
    x.mul_add(weights.x, y.mul_add(weights.y, z * weights.z))
}
