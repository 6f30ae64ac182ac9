//! Cutting up triangles that are huge for their distance from the camera.
//!
//! A triangle's rounding error, and so the distance that rays keep from it, grows with its size. On a
//! floor a hundred kilometres wide, they would start above the things that stand on it.

use glam::{DVec3, Vec3};

use super::Mesh;

/// A triangle may be so many times its distance. Rays then start within 0.005% of that distance from it.
const MAX_RATIO: f64 = 32.0;

/// An edge is not cut below this fraction of its coordinates, or of a metre.
const RESOLUTION: f64 = 1e-5;

fn is_too_large(size: f64, distance: f64, viewer: DVec3) -> bool {
    size > MAX_RATIO * distance && size > RESOLUTION * viewer.length().max(1.0)
}

/// An edge's length, if it must be cut. That depends on the edge alone, so triangles that share it
/// agree, and no crack opens.
fn excess(a: Vec3, b: Vec3, viewer: DVec3) -> Option<f64> {
    let (middle, half) = ((a.as_dvec3() + b.as_dvec3()) / 2.0, (b.as_dvec3() - a.as_dvec3()) / 2.0);
    let along = ((viewer - middle).dot(half) / half.length_squared()).clamp(-1.0, 1.0);
    Some(2.0 * half.length())
        .filter(|&length| is_too_large(length, viewer.distance(middle + half * along), viewer))
}

/// Whether the viewer is over the inside of a triangle, and too near it.
fn is_underfoot(corners: [Vec3; 3], viewer: DVec3) -> bool {
    let [a, b, c] = corners.map(|corner| corner.as_dvec3() - viewer);
    let across = (b - a).cross(c - a);
    let is_over = [(a, b), (b, c), (c, a)].iter().all(|(p, q)| p.cross(*q).dot(across) > 0.0);
    is_over
        && is_too_large(
            a.distance(b).max(b.distance(c)).max(c.distance(a)),
            a.dot(across).abs() / across.length(),
            viewer,
        )
}

impl Mesh {
    /// Cuts triangles until none is much larger than its distance from a point. The surface stays
    /// the same, and most meshes are left as they are.
    pub fn refine_around(&mut self, viewer: DVec3) {
        let mut index = 0;
        while let Some(&corners) = self.triangles.get(index) {
            let points = corners.map(|corner| self.positions[corner as usize]);
            let reach = points[0].distance(points[1]).max(points[0].distance(points[2]));
            if points[0].as_dvec3().distance(viewer) > 1.1 * f64::from(reach) {
                index += 1;
                continue;
            }
            let edges = (0..3).filter_map(|i| Some((i, excess(points[i], points[(i + 1) % 3], viewer)?)));
            if let Some((first, _)) = edges.max_by(|a, b| a.1.total_cmp(&b.1)) {
                let [a, b, c] = [0, 1, 2].map(|i| corners[(first + i) % 3]);
                let middle = self.add_mean_of(&[a, b]);
                self.triangles[index] = [a, middle, c];
                self.triangles.push([middle, b, c]);
            } else if is_underfoot(points, viewer) {
                let ([a, b, c], centre) = (corners, self.add_mean_of(&corners));
                self.triangles[index] = [a, b, centre];
                self.triangles.extend([[b, c, centre], [c, a, centre]]);
            } else {
                index += 1;
            }
        }
    }

    fn add_mean_of(&mut self, vertices: &[u32]) -> u32 {
        fn push_mean<T: Copy + std::iter::Sum + std::ops::Div<f32, Output = T>>(
            values: &mut Vec<T>,
            vertices: &[u32],
        ) {
            if !values.is_empty() {
                values.push(
                    vertices.iter().map(|&vertex| values[vertex as usize]).sum::<T>() / vertices.len() as f32,
                );
            }
        }
        push_mean(&mut self.positions, vertices);
        push_mean(&mut self.normals, vertices);
        push_mean(&mut self.uvs, vertices);
        self.positions.len() as u32 - 1
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use glam::DAffine3;

    use super::*;

    #[test]
    fn a_refined_cube_is_still_closed() {
        for viewer in [DVec3::new(3.0, 2.0 - 1e6, 77.0), DVec3::new(4e5, -1e6, 3e5), DVec3::splat(1e6 - 1.0)]
        {
            let mut mesh = Mesh::cube();
            mesh.transform(DAffine3::from_scale(DVec3::splat(1e6)));
            mesh.refine_around(viewer);
            assert!((13..2000).contains(&mesh.triangles.len()), "{}", mesh.triangles.len());
            assert!((mesh.area() / 24e12 - 1.0).abs() < 1e-6);
            let mut edges = HashMap::new();
            for corners in &mesh.triangles {
                let points = corners
                    .map(|corner| mesh.positions[corner as usize].to_array().map(|x| (x + 0.0).to_bits()));
                for (a, b) in [(0, 1), (1, 2), (2, 0)].map(|(a, b)| (points[a], points[b])) {
                    *edges.entry((a.min(b), a.max(b))).or_insert(0) += if a < b { 1 } else { -1 };
                }
            }
            assert!(edges.values().all(|&balance| balance == 0), "each edge has its reverse");
        }
    }
}
