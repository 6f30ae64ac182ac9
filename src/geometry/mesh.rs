use glam::{DAffine3, DVec3, Vec2, Vec3};

/// An indexed triangle mesh. A triangle's front is the side from which its corners run anticlockwise.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub positions: Vec<Vec3>,
    /// One for each position, or none for flat shading.
    pub normals: Vec<Vec3>,
    /// One for each position, or none.
    pub uvs: Vec<Vec2>,
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// The square from −1 to 1 in x and y, facing +z.
    pub fn rectangle() -> Self {
        let mut mesh = Self::default();
        mesh.add_square(Vec3::ZERO, Vec3::X, Vec3::Y);
        mesh
    }

    /// The cube from −1 to 1, facing out. Each face has the whole of uv space.
    pub fn cube() -> Self {
        let mut mesh = Self::default();
        let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
        for (u, v) in [(x, y), (-x, y), (-z, y), (z, y), (x, -z), (x, z)] {
            mesh.add_square(u.cross(v), u, v);
        }
        mesh
    }

    fn add_square(&mut self, centre: Vec3, u: Vec3, v: Vec3) {
        let first = self.positions.len() as u32;
        for uv in [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y] {
            self.positions.push(centre + u * (2.0 * uv.x - 1.0) + v * (2.0 * uv.y - 1.0));
            self.uvs.push(uv);
        }
        self.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
    }

    /// Moves the mesh. Its outside stays its outside, even through a mirror.
    pub fn transform(&mut self, transform: DAffine3) {
        for position in &mut self.positions {
            *position = transform.transform_point3(position.as_dvec3()).as_vec3();
        }
        let for_normals = transform.matrix3.inverse().transpose();
        for normal in &mut self.normals {
            *normal = (for_normals * normal.as_dvec3()).normalize_or_zero().as_vec3();
        }
        if transform.matrix3.determinant() < 0.0 {
            self.triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
        }
    }

    /// Exchanges front and back.
    pub fn flip(&mut self) {
        self.triangles.iter_mut().for_each(|corners| corners.swap(1, 2));
        self.normals.iter_mut().for_each(|normal| *normal = -*normal);
    }

    /// Winds each triangle so that its front is the side that its vertex normals point to.
    pub fn wind_by_normals(&mut self) {
        if self.normals.is_empty() {
            return;
        }
        for corners in &mut self.triangles {
            let [a, b, c] = corners.map(|i| self.positions[i as usize].as_dvec3());
            let normal: Vec3 = corners.iter().map(|&i| self.normals[i as usize]).sum();
            if (b - a).cross(c - a).dot(normal.as_dvec3()) < 0.0 {
                corners.swap(1, 2);
            }
        }
    }

    /// Gives each vertex the mean normal of its triangles, weighted by their angles at it
    /// (Thürmer and Wüthrich 1998).
    pub fn smooth(&mut self) {
        let mut sums = vec![DVec3::ZERO; self.positions.len()];
        for corners in &self.triangles {
            let p = corners.map(|i| self.positions[i as usize].as_dvec3());
            let across = (p[1] - p[0]).cross(p[2] - p[0]);
            for i in 0..3 {
                let along = (p[(i + 1) % 3] - p[i]).dot(p[(i + 2) % 3] - p[i]);
                sums[corners[i] as usize] += across.normalize_or_zero() * libm::atan2(across.length(), along);
            }
        }
        self.normals = sums.iter().map(|sum| sum.normalize_or_zero().as_vec3()).collect();
    }

    /// The sum of the triangles' areas.
    pub fn area(&self) -> f64 {
        let corners = |triangle: &[u32; 3]| triangle.map(|i| self.positions[i as usize].into());
        self.triangles.iter().map(|triangle| super::triangle::area(corners(triangle))).sum()
    }
}
